{{- if and .Values.persistence.existingClaim (not .Values.persistence.enabled) }}
{{- fail "persistence.existingClaim would go unused, since persistence.enabled is false" }}
{{- end }}
{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) (not (include "celld-exporter.stateful" .)) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  {{- include "celld-exporter.claimSpec" . | nindent 2 }}
{{- end }}
