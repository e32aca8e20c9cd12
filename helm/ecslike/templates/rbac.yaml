apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ecslike.metadata" (list $ "ecslike") | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
# Every pod uses node capacity, so all pods are read, whichever namespaces are watched.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "ecslike.clusterMetadata" (list $ "ecslike-cluster") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [ecslike.io]
    resources: [placementpolicies, spotmarkets]
    verbs: [get, list, watch]
  - apiGroups: [ecslike.io]
    resources: [placementpolicies/status, spotmarkets/status]
    verbs: [update, patch]
  {{- if .Values.webhook.enabled }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [ecslike-evictions]
    verbs: [get, create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "ecslike.clusterMetadata" (list $ "ecslike-cluster") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ecslike-cluster}
{{ include "ecslike.subjects" $ }}
---
# Granted in the watched namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "ecslike.clusterMetadata" (list $ "ecslike-tasks") | nindent 2 }}
rules:
  - apiGroups: [ecslike.io]
    resources: [ecslikeservices]
    verbs: [get, list, watch]
  - apiGroups: [ecslike.io]
    resources: [ecslikeservices/status]
    verbs: [update, patch]
  - apiGroups: [ecslike.io]
    resources: [ecslikeservices/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction, events]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, create, delete]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [create, update, patch, delete]
{{- range .Values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: {{ quote . }}
  {{- include "ecslike.clusterMetadata" (list $ "ecslike-tasks") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ecslike-tasks}
{{ include "ecslike.subjects" $ }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "ecslike.clusterMetadata" (list $ "ecslike-tasks") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ecslike-tasks}
{{ include "ecslike.subjects" $ }}
{{- end }}
---
# The operator creates its own objects by server-side apply, which lets even "create" be limited to one name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "ecslike.metadata" (list $ "ecslike") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ecslike]
    verbs: [get, create, patch, update]
  {{- if .Values.webhook.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [ecslike-webhook]
    verbs: [get, create, patch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "ecslike.metadata" (list $ "ecslike") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ecslike}
{{ include "ecslike.subjects" $ }}
