# Runs on the spot pool with the lowest price x selectionFactor: m5.2xlarge in us-east-1a.
# Raise that pool's price above its maxPrice, and the tasks move to the next-ranked pool, m6i.2xlarge in us-east-1b:
#   kubectl patch spotmarket default --type=json -p '[{op: replace, path: /spec/prices/0/price, value: 0.9}]'
apiVersion: v1
kind: Namespace
metadata:
  name: batch-jobs
---
apiVersion: ecslike.io/v1alpha1
kind: SpotMarket
metadata:
  name: default
spec:
  prices:
    - {instanceType: m5.2xlarge, zone: us-east-1a, price: 0.12}
    - {instanceType: m6i.2xlarge, zone: us-east-1b, price: 0.17}
    - {instanceType: m5.2xlarge, zone: us-east-1c, price: 0.16}
---
# By default a task must be five minutes old before it is moved. This policy removes that minimum in this namespace.
apiVersion: ecslike.io/v1alpha1
kind: PlacementPolicy
metadata:
  name: batch-jobs
spec:
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: batch-jobs
  moves:
    minTaskAgeSeconds: 0
---
apiVersion: ecslike.io/v1alpha1
kind: EcsLikeService
metadata:
  name: spot
  namespace: batch-jobs
spec:
  desiredCount: 4
  minReadySeconds: 2 # the default is 40 for a task without a health check, as on ECS
  taskDefinition:
    containerDefinitions:
      - name: encoder
        image: busybox:1.37
        cpu: 1024
        memory: 2048
        command: [sleep, infinity]
  placementStrategy:
    - type: binpack
      field: cpu
  spot:
    enabled: true
    instanceTypes:
      - {name: m5.2xlarge, maxPrice: 0.30}
      - {name: m6i.2xlarge, selectionFactor: 0.85, maxPrice: 0.35} # faster, so preferred even at a slightly higher price
