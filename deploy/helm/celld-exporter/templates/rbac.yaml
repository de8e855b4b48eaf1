{{- if .Values.rbac.create }}
{{- $name := include "celld-exporter.fullname" . }}
{{- $namespaced := include "celld-exporter.namespacedRules" . }}
{{- $clusterScoped := include "celld-exporter.clusterScopedRules" . }}

{{- if not .Values.namespaces }}
{{- include "celld-exporter.role" (dict "chart" . "name" $name "rules" (printf "%s\n%s" $clusterScoped $namespaced)) }}
{{- else if .Values.rbac.clusterScopedReads }}
{{- include "celld-exporter.role" (dict "chart" . "name" $name "rules" $clusterScoped) }}
{{- end }}

{{- range .Values.namespaces }}
{{- include "celld-exporter.role" (dict "chart" $ "name" $name "namespace" . "rules" $namespaced) }}
{{- end }}

{{- if gt (int .Values.replicasPerShard) 1 }}
{{- include "celld-exporter.role" (dict "chart" . "name" (printf "%s-lease" $name) "namespace" .Release.Namespace "rules" (include "celld-exporter.leaseRules" .)) }}
{{- end }}
{{- end }}
