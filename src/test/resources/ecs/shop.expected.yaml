apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata: {name: shop}
spec:
  desiredCount: 3
  taskDefinition:
    cpu: 512
    memory: 1024
    networkMode: awsvpc
    containerDefinitions:
      - name: web
        image: example.com/shop:1.4
        cpu: 256
        memory: 512
        portMappings: [{containerPort: 8080}]
        environment: [{name: WORKERS, value: "4"}]
        stopTimeout: 60
  placementStrategy:
    - {type: spread, field: "attribute:ecs.availability-zone"}
    - {type: binpack, field: memory}
  placementConstraints: [{type: distinctInstance}]
  deploymentConfiguration:
    minimumHealthyPercent: 50
    maximumPercent: 200
    deploymentCircuitBreaker: {enable: true, rollback: true}
  minReadySeconds: 30
  podTemplate:
    spec:
      serviceAccountName: shop
      containers:
        - name: web
          env:
            - name: DB_PASSWORD
              valueFrom: {secretKeyRef: {name: shop-web, key: DB_PASSWORD}}
          readinessProbe:
            httpGet: {path: /healthz, port: 8080, scheme: HTTP}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 2
          lifecycle: {preStop: {sleep: {seconds: 30}}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/shop"}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {ecslike.io/service: shop}
  ports: [{name: tcp-8080, port: 8080, targetPort: 8080, protocol: TCP}]
---
apiVersion: elbv2.k8s.aws/v1beta1
kind: TargetGroupBinding
metadata: {name: shop-8080}
spec:
  serviceRef: {name: shop, port: 8080}
  targetGroupARN: arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/shop/0a1b2c
  targetType: ip
  multiClusterTargetGroup: true
