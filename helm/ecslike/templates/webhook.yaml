{{- if .Values.webhook.enabled -}}
apiVersion: v1
kind: Service
metadata: {{- include "ecslike.metadata" (list $ "ecslike-webhook") | nindent 2 }}
spec:
  selector: {{- include "ecslike.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
# The operator populates these two objects. The chart declares no content for them, so that GitOps tools detect no
# drift, but owns them, so that an uninstall deletes them.
apiVersion: v1
kind: Secret
metadata: {{- include "ecslike.metadata" (list $ "ecslike-webhook") | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "ecslike.clusterMetadata" (list $ "ecslike-evictions") | nindent 2 }}
{{- end }}
