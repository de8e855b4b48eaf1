{{- $name := include "celld-exporter.fullname" . }}
{{- $address := include "celld-exporter.externalUrl" . }}
{{- /* A pod shows only its shard's fleets, so with shards each pod has a Service and a path of its own. */}}
{{- $pods := list }}
{{- if and $address (gt (int .Values.shards) 1) }}
{{- range until (int (mul .Values.shards .Values.replicasPerShard)) }}
{{- $pods = append $pods (printf "%s-%d" $name .) }}
{{- end }}
{{- end }}
{{- range $pods }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "celld-exporter.labels" $ | nindent 4 }}
spec:
  selector:
    statefulset.kubernetes.io/pod-name: {{ . }}
  ports:
    - name: http
      port: {{ $.Values.service.port }}
      targetPort: http
{{- end }}
{{- if .Values.ingress.enabled }}
{{- $url := urlParse $address }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tls }}
  tls: {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    - host: {{ default $url.hostname .Values.ingress.host | lower | quote }}
      http:
        paths:
          {{- range default (list $name) $pods }}
          - path: {{ ternary (print $url.path "/" .) (default "/" $url.path) (not (empty $pods)) | quote }}
            pathType: Prefix
            backend:
              service:
                name: {{ . }}
                port:
                  name: http
          {{- end }}
{{- end }}
