{{- if .Values.serviceMonitor.enabled }}
{{- range $key := list "port" "interval" "honorLabels" }}
{{- if hasKey $.Values.serviceMonitor.endpoint $key }}
{{- fail (printf "serviceMonitor.endpoint.%s is set by the chart; only the interval can change, as serviceMonitor.interval" $key) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "celld-exporter.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict) .Values.serviceMonitor.labels (include "celld-exporter.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "celld-exporter.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # namespace and pod name a fleet and its node, and must not become exported_namespace and exported_pod.
      honorLabels: true
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ .Values.job | replace "$" "$$" | quote }}
        {{- with .Values.cluster }}
        - action: replace
          targetLabel: cluster
          replacement: {{ replace "$" "$$" . | quote }}
        {{- end }}
        # Nor may the exporter's own fill them in on series that have none.
        - action: labeldrop
          regex: namespace|pod
        {{- with .Values.serviceMonitor.endpoint.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with omit .Values.serviceMonitor.endpoint "relabelings" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
{{- end }}
