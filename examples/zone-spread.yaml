# Spreads tasks evenly across zones, and then across the nodes of each zone. Scale-in preserves both spreads.
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: zone-spread
spec:
  desiredCount: 6
  minReadySeconds: 2 # the default is 40 for a task without a health check, as on ECS
  taskDefinition:
    containerDefinitions:
      - name: web
        image: nginx:1.27
        cpu: 256
        memory: 256
        portMappings:
          - containerPort: 80
  placementStrategy:
    - type: spread
      field: attribute:ecs.availability-zone
    - type: spread
      field: instanceId
