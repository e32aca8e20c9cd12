{{- /* The CRDs are templates, because Helm never upgrades a chart's crds/ directory. They are retained on uninstall, because deleting a CRD deletes every task. */}}
{{- if .Values.crds.install }}
{{- $retentionAnnotations := dict
  "helm.sh/resource-policy" "keep"
  "argocd.argoproj.io/sync-options" "Prune=false,Delete=false"
  "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- range $path, $_ := .Files.Glob "files/crds/*.{yml,yaml}" }}
---
{{ merge ($.Files.Get $path | fromYaml) (dict "metadata" (dict "annotations" $retentionAnnotations)) | toYaml }}
{{- else }}
{{- fail "files/crds must be a symbolic link to the repository's crds/ directory: check out with symbolic links enabled" }}
{{- end }}
{{- end }}
