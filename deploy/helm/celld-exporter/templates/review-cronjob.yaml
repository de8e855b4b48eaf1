{{- with .Values.review }}
{{- if .enabled }}
{{- $name := include "celld-exporter.fullname" $ }}
{{- /* Each pod has its own history, so the review asks them all. */}}
{{- $servers := .servers }}
{{- if and (not $servers) (include "celld-exporter.stateful" $) }}
{{- range until (int (mul $.Values.shards $.Values.replicasPerShard)) }}
{{- $servers = append $servers (printf "http://%s-%d.%s-pods.%s.svc:10810" $name . $name $.Release.Namespace) }}
{{- end }}
{{- else if not $servers }}
{{- $servers = list (printf "http://%s.%s.svc:%d" $name $.Release.Namespace (int $.Values.service.port)) }}
{{- end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  # A CronJob's name has at most 52 characters.
  name: {{ $name | trunc 45 | trimSuffix "-" }}-review
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "celld-exporter.labels" $ | nindent 4 }}
spec:
  schedule: {{ quote .schedule }}
  timeZone: {{ quote .timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A run that failed may still have posted, so it is not started again.
      backoffLimit: 0
      activeDeadlineSeconds: 1800
      template:
        metadata:
          # The name is not the exporter's, or its Service would send requests to this pod.
          labels:
            {{- $own := dict "app.kubernetes.io/name" (printf "%s-review" (include "celld-exporter.name" $ | trunc 56)) "app.kubernetes.io/instance" $.Release.Name }}
            {{- merge $own .podLabels | toYaml | nindent 12 }}
          {{- with .podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: {{- include "celld-exporter.podSecurityContext" $ | nindent 12 }}
          containers:
            - name: review
              {{- with $.Values.image }}
              image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ default $.Chart.AppVersion .tag }}{{ end }}"
              imagePullPolicy: {{ .pullPolicy }}
              {{- end }}
              args:
                - review
                - --decisions
                - {{ printf "--timezone=%s" .timeZone | quote }}
                {{- range $servers }}
                - {{ printf "--server=%s" . | quote }}
                {{- end }}
                {{- range .extraArgs }}
                - {{ quote . }}
                {{- end }}
              env:
                - name: CELLD_EXPORTER_POST_TO
                  valueFrom:
                    secretKeyRef:
                      name: {{ required "review.webhookSecret.name is needed: name a Secret that holds the webhook's URL" .webhookSecret.name | quote }}
                      key: {{ quote .webhookSecret.key }}
                {{- with .extraEnv }}
                {{- toYaml . | nindent 16 }}
                {{- end }}
              {{- range $field := list "resources" "securityContext" }}
              {{- with index $.Values $field }}
              {{ $field }}: {{- toYaml . | nindent 16 }}
              {{- end }}
              {{- end }}
          {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
          {{- with index $.Values $field }}
          {{ $field }}: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}
