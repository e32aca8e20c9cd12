# Places each task on the feasible node with the least free memory. Scale-in starts on the node with the most.
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: binpack
spec:
  desiredCount: 8
  minReadySeconds: 2 # the default is 40 for a task without a health check, as on ECS
  taskDefinition:
    containerDefinitions:
      - name: worker
        image: busybox:1.37
        cpu: 256
        memory: 1024
        command: [sleep, infinity]
  placementStrategy:
    - type: binpack
      field: memory
