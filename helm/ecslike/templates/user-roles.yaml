{{- $aggregate := toString .Values.rbac.aggregate -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $aggregationLabel := dict "rbac.authorization.k8s.io/aggregate-to-view" $aggregate }}
  {{- include "ecslike.clusterMetadata" (list $ "ecslike-view" $aggregationLabel) | nindent 2 }}
rules:
  - apiGroups: [ecslike.io]
    resources: [ecslikeservices, ecslikeservices/status, ecslikeservices/scale, placementpolicies, spotmarkets]
    verbs: [get, list, watch]
---
# Only for users who may already create pods. Only cluster administrators may edit PlacementPolicies and SpotMarkets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $aggregationLabel = dict "rbac.authorization.k8s.io/aggregate-to-edit" $aggregate }}
  {{- include "ecslike.clusterMetadata" (list $ "ecslike-edit" $aggregationLabel) | nindent 2 }}
rules:
  - apiGroups: [ecslike.io]
    resources: [ecslikeservices, ecslikeservices/scale]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
