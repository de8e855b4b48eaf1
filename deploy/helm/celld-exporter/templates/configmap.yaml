apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
