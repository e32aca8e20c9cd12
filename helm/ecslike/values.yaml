image:
  # The default is the name of the tarball image from scripts/image. Set it to the repository that you pushed to.
  repository: localhost/ecslike
  # Default: the chart's appVersion.
  tag: ""
  # Takes precedence over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica is the leader. The standbys keep their caches in sync, and all replicas serve the webhook.
replicas: 2

# The namespaces whose services are reconciled, and the only ones where the operator may write pods. Empty means all.
watchNamespaces: []

# The leader election lease duration: how long a standby waits after the leader stops renewing the lease.
leaseSeconds: 15

crds:
  # Set to false if you apply crds/ yourself. An uninstall never deletes the CRDs.
  install: true

rbac:
  # Adds EcsLikeServices to the built-in view, edit and admin roles. Permission to edit one is permission to create pods.
  aggregate: true

serviceAccount:
  # For example eks.amazonaws.com/role-arn, to read spot prices.
  annotations: {}

webhook:
  # Denies an eviction until the task's replacement is healthy.
  enabled: true
  port: 8443

flowSchema:
  # Gives lease renewals a separate API server priority level, so that pod writes do not delay them.
  enabled: true

log:
  format: json
  level: INFO

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  # A ConfigMap for Grafana's sidecar.
  enabled: false
  labels:
    grafana_dashboard: "1"

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 1Gi}
env: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
