apiVersion: v1
kind: Service
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
    app.kubernetes.io/component: metrics
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "celld-exporter.selectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
