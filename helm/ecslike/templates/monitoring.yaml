apiVersion: v1
kind: Service
metadata: {{- include "ecslike.metadata" (list $ "ecslike-metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "ecslike.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "ecslike.metadata" (list $ "ecslike" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "ecslike.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /q/metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Otherwise the operator's own namespace and Service replace each metric's "namespace" and "service".
      honorLabels: true
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "ecslike.metadata" (list $ "ecslike" .Values.prometheusRule.labels) | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ecslike.metadata" (list $ "ecslike-dashboard" .Values.dashboard.labels) | nindent 2 }}
data: {{- (.Files.Glob "files/dashboard.json").AsConfig | nindent 2 }}
{{- end }}
