apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ecslike.metadata" (list $ "ecslike") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "ecslike.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "ecslike.labels" . | fromYaml) (default dict .Values.podLabels) | toYaml | nindent 8 }}
      {{- /* The emptyDir would otherwise prevent cluster-autoscaler from removing the node. */}}
      {{- $safeToEvictAnnotation := dict "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "tmp" }}
      annotations: {{- merge dict (default dict .Values.podAnnotations) $safeToEvictAnnotation | toYaml | nindent 8 }}
    spec:
      serviceAccountName: ecslike
      # The service link for ecslike-webhook would set ECSLIKE_WEBHOOK_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args: [operator]
          env:
            - {name: ECSLIKE_NAMESPACE, value: {{ quote .Release.Namespace }}}
            - {name: ECSLIKE_LEASE_SECONDS, value: {{ quote .Values.leaseSeconds }}}
            {{- with .Values.watchNamespaces }}
            - {name: ECSLIKE_WATCH_NAMESPACES, value: {{ join "," . | quote }}}
            {{- end }}
            {{- if .Values.webhook.enabled }}
            - {name: ECSLIKE_WEBHOOK_SERVICE, value: ecslike-webhook}
            - {name: ECSLIKE_WEBHOOK_PORT, value: {{ quote .Values.webhook.port }}}
            {{- end }}
            - {name: QUARKUS_HTTP_HOST, value: 0.0.0.0}
            - {name: QUARKUS_LOG_CONSOLE_JSON_ENABLED, value: {{ eq .Values.log.format "json" | quote }}}
            - {name: ECSLIKE_LOG_LEVEL, value: {{ .Values.log.level }}}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if .Values.webhook.enabled }}
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /q/health/live, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /q/health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /q/health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Keep serving until this pod is removed from the Service endpoints; a failed webhook call allows the eviction.
            preStop:
              sleep: {seconds: 3}
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "ecslike.selector" $ | nindent 14 }}
        {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "ecslike.metadata" (list $ "ecslike") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "ecslike.selector" . | nindent 6 }}
{{- end }}
