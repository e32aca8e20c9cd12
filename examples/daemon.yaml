# Runs one task on every node, including nodes that join later.
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: daemon
spec:
  schedulingStrategy: DAEMON
  minReadySeconds: 2 # the default is 40 for a task without a health check, as on ECS
  taskDefinition:
    containerDefinitions:
      - name: agent
        image: busybox:1.37
        cpu: 32
        memory: 64
        command: [sleep, infinity]
