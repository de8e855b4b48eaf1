{{/* Changes one shipped rule, in place, as the values ask. It takes the rule and the chart's root. */}}
{{- define "celld-exporter.adaptRule" -}}
{{- $rule := .rule -}}
{{- $values := .root.Values.prometheusRule -}}
{{- $aboutExporter := hasPrefix "CelldExporter" $rule.alert -}}
{{- $aboutOneFleet := contains "$labels.workerapp" $rule.annotations.summary -}}

{{- /* The Prometheus operator's routes drop an alert that has no namespace. */ -}}
{{- if not $aboutOneFleet -}}
{{- $_ := set $rule.labels "namespace" .root.Release.Namespace -}}
{{- end -}}

{{- range $name, $value := $values.alertLabels -}}
{{- $_ := set $rule.labels $name (printf "{{ or $labels.%s %q }}" $name $value) -}}
{{- end -}}

{{- with $values.runbookUrl -}}
{{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) -}}
{{- end -}}

{{- with $values.grafanaUrl -}}
{{- $board := ternary "celld-exporter?" "celld-fleets?" $aboutExporter -}}
{{- if $aboutOneFleet -}}
{{- $board = "celld-fleet?var-fleet={{ $labels.workerapp | urlquery }}&{{ with $labels.namespace }}var-namespace={{ . | urlquery }}&{{ end }}" -}}
{{- end -}}
{{- $scope := printf "{{ with $labels.cluster }}var-cluster={{ . | urlquery }}&{{ end }}var-job=%s" (urlquery $.root.Values.job) -}}
{{- $_ := set $rule.annotations "dashboard_url" (printf "%s/d/%s%s" (trimSuffix "/" .) $board $scope) -}}
{{- end -}}
{{- end }}
