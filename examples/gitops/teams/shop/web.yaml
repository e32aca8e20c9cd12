apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: web
spec:
  # No desiredCount: the autoscaler owns it, and a sync must not reset it.
  taskDefinition:
    containerDefinitions:
      - name: web
        image: nginx
        cpu: 256
        memory: 512
        portMappings: [{containerPort: 80}]
  podTemplate:
    spec:
      containers:
        - name: web
          readinessProbe:
            httpGet: {path: /, port: 80}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: ecslike.io/v1alpha1, kind: EcsLikeService, name: web}
  minReplicas: 3
  maxReplicas: 30
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {ecslike.io/service: web}
  ports: [{port: 80}]
