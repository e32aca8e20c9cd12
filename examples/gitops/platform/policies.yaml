apiVersion: ecslike.io/v1alpha1
kind: PlacementPolicy
metadata:
  name: cluster
spec:
  defaults:
    placementStrategy:
      - {type: spread, field: "attribute:ecs.availability-zone"}
      - {type: binpack, field: memory}
    deploymentConfiguration:
      deploymentCircuitBreaker: {enable: true, rollback: true}
  moves: {maxConcurrent: 5, minTaskAgeSeconds: 300}
---
apiVersion: ecslike.io/v1alpha1
kind: PlacementPolicy
metadata:
  name: production
spec:
  namespaceSelector:
    matchLabels: {tier: production}
  requiredConstraints:
    - {type: memberOf, expression: "attribute:ecslike.capacity-type == on-demand"}
---
apiVersion: ecslike.io/v1alpha1
kind: PlacementPolicy
metadata:
  name: batch
spec:
  namespaceSelector:
    matchLabels: {tier: batch}
  priority: 10
  defaults:
    placementStrategy:
      - {type: binpack, field: cpu}
    strategyRebalancing: ENABLED
    spot:
      enabled: true
      instanceTypes:
        - {name: m6i.xlarge, maxPrice: 0.12}
        - {name: m7i.xlarge, maxPrice: 0.12, selectionFactor: 0.9}
