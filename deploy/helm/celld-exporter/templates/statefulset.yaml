{{- if include "celld-exporter.stateful" . }}
{{- if .Values.persistence.existingClaim }}
{{- fail "persistence.existingClaim is for a single replica: with shards or standbys, each pod needs a volume of its own" }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
spec:
  # A pod's shard is its ordinal modulo the number of shards.
  replicas: {{ mul .Values.shards .Values.replicasPerShard }}
  podManagementPolicy: Parallel
  serviceName: {{ include "celld-exporter.fullname" . }}-pods
  selector:
    matchLabels:
      {{- include "celld-exporter.selectorLabels" . | nindent 6 }}
  template:
    {{- include "celld-exporter.pod" . | nindent 4 }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        {{- include "celld-exporter.claimSpec" . | nindent 8 }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "celld-exporter.fullname" . }}-pods
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "celld-exporter.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "celld-exporter.selectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: 10810
      targetPort: http
{{- if gt (int .Values.replicasPerShard) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "celld-exporter.selectorLabels" . | nindent 6 }}
{{- end }}
{{- end }}
