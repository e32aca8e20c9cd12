{{/* Names are fixed so that Helm rejects a second release: two operators would allocate the same node capacity. */}}
{{- define "ecslike.selector" -}}
app.kubernetes.io/name: ecslike
app.kubernetes.io/component: operator
{{- end }}

{{- define "ecslike.labels" -}}
{{ include "ecslike.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes (list $ NAME), and optionally more labels. */}}
{{- define "ecslike.clusterMetadata" -}}
name: {{ index . 1 }}
labels:
  {{- $labels := include "ecslike.labels" (first .) | fromYaml }}
  {{- range slice . 2 }}{{ $labels = merge $labels (default dict .) }}{{ end }}
  {{- toYaml $labels | nindent 2 }}
{{- end }}

{{- define "ecslike.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
{{ include "ecslike.clusterMetadata" . }}
{{- end }}

{{- define "ecslike.subjects" -}}
subjects:
  - {kind: ServiceAccount, name: ecslike, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
