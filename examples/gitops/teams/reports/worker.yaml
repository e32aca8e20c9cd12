# The PlacementPolicy "batch" sets the placement strategy and the spot settings.
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: worker
spec:
  desiredCount: 4
  taskDefinition:
    containerDefinitions:
      - name: worker
        image: busybox
        command: [sleep, inf]
        cpu: 512
        memory: 1024
