# For a repository with the layout of the parent directory. Flux reads the services' conditions without a custom health check.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: platform, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./platform
  interval: 10m
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  # Ensures that no task is placed before the policies exist.
  dependsOn: [{name: platform}]
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./teams/shop
  interval: 10m
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: reports, namespace: flux-system}
spec:
  dependsOn: [{name: platform}]
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./teams/reports
  interval: 10m
  prune: true
  wait: true
