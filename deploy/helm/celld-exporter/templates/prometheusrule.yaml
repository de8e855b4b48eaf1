{{- if .Values.prometheusRule.enabled }}
{{- if regexMatch "[\"\\\\`%\\n]" .Values.job }}
{{- fail "job goes into the rules' queries and messages, so it cannot hold a quote, a backslash, a backtick, % or a line break" }}
{{- end }}
{{- $start := toDate "2006" "2000" }}
{{- if and .Values.serviceMonitor.enabled ((dateModify .Values.serviceMonitor.interval $start).After (dateModify "1m" $start)) }}
{{- fail "serviceMonitor.interval must be at most 1m: the rules look back 2 minutes, and would miss a slower scrape" }}
{{- end }}
{{- range $name, $_ := .Values.prometheusRule.alertLabels }}
{{- if eq $name "cluster" }}
{{- fail "prometheusRule.alertLabels cannot set cluster, which the metrics must have too: set the chart's value cluster" }}
{{- else if has $name (list "alertname" "namespace" "workerapp" "pod" "instance" "code" "reason" "severity") }}
{{- fail (printf "prometheusRule.alertLabels cannot set %s, which the rules set" $name) }}
{{- else if not (regexMatch "^[a-zA-Z][a-zA-Z0-9_]*$" $name) }}
{{- fail (printf "prometheusRule.alertLabels: %q cannot name a label: use letters, digits and _, and start with a letter" $name) }}
{{- end }}
{{- end }}
{{- $groups := list }}
{{- range $path, $_ := .Files.Glob "files/alerts/*.yml" }}
{{- $rules := $.Files.Get $path | replace `job="celld-exporter"` (printf `job="%s"` $.Values.job) | fromYaml }}
{{- $groups = concat $groups $rules.groups }}
{{- end }}
{{- range $groups }}
{{- range .rules }}
{{- include "celld-exporter.adaptRule" (dict "rule" . "root" $) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "celld-exporter.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict) .Values.prometheusRule.labels (include "celld-exporter.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
