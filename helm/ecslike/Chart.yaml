apiVersion: v2
name: ecslike
description: Amazon ECS's task placement for Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [placement, scheduling, binpack, spread, spot]
annotations:
  licenses: Apache-2.0
