# Runs only on nodes that match an expression in ECS's cluster query language.
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: member-of
spec:
  desiredCount: 2
  minReadySeconds: 2 # the default is 40 for a task without a health check, as on ECS
  taskDefinition:
    containerDefinitions:
      - name: admin
        image: nginx:1.27
        cpu: 128
        memory: 128
        portMappings:
          - containerPort: 80
  placementConstraints:
    - type: memberOf
      expression: attribute:ecs.instance-type =~ t2.* and attribute:ecs.availability-zone != us-east-1c
