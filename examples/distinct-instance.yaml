# Runs at most one task per node. Tasks in excess of the node count are unschedulable, and the status gives the reason.
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: distinct-instance
spec:
  desiredCount: 4
  minReadySeconds: 2 # the default is 40 for a task without a health check, as on ECS
  taskDefinition:
    containerDefinitions:
      - name: cache
        image: memcached:1.6
        cpu: 128
        memory: 256
        portMappings:
          - containerPort: 11211
  placementConstraints:
    - type: distinctInstance
