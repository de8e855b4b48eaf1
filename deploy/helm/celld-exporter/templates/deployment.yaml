{{- if not (include "celld-exporter.stateful" .) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
spec:
  replicas: 1
  # History is one file on one volume, which two pods cannot share.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "celld-exporter.selectorLabels" . | nindent 6 }}
  template:
    {{- include "celld-exporter.pod" . | nindent 4 }}
{{- end }}
