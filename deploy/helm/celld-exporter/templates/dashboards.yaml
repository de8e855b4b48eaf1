{{- if .Values.dashboards.enabled }}
{{- $job := toJson .Values.job }}
{{- /* One ConfigMap each keeps them within the annotation that "kubectl apply" copies an object to. */}}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "celld-exporter.fullname" $ }}-dashboard-{{ base $path | trimPrefix "celld-" | trimSuffix ".json" }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- merge (dict) $.Values.dashboards.labels (include "celld-exporter.labels" $ | fromYaml) | toYaml | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ base $path }}: |
    {{- $.Files.Get $path | replace `"text": "celld-exporter"` (print `"text": ` $job) | replace `"value": "celld-exporter"` (print `"value": ` $job) | trim | nindent 4 }}
{{- end }}
{{- end }}
