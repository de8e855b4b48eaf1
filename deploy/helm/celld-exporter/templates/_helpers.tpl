{{- define "celld-exporter.name" -}}
{{ default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* A StatefulSet's name must leave room for the revision hash in its pods' labels. */}}
{{- define "celld-exporter.fullname" -}}
{{- /* As a subchart, the name may be an alias such as celldExporter, which no object can be called. */ -}}
{{- $name := include "celld-exporter.name" . | lower | replace "_" "-" -}}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{ default $full .Values.fullnameOverride | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "celld-exporter.selectorLabels" -}}
app.kubernetes.io/name: {{ include "celld-exporter.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "celld-exporter.labels" -}}
{{ include "celld-exporter.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* The metadata of an object that is named as the release, in its namespace. */}}
{{- define "celld-exporter.metadata" -}}
name: {{ include "celld-exporter.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "celld-exporter.labels" . | nindent 2 }}
{{- end }}

{{- define "celld-exporter.serviceAccountName" -}}
{{- if .Values.serviceAccount.create -}}
{{ default (include "celld-exporter.fullname" .) .Values.serviceAccount.name | quote }}
{{- else -}}
{{ required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name | quote }}
{{- end -}}
{{- end }}

{{/* Not empty when there is more than one pod, which takes a StatefulSet. */}}
{{- define "celld-exporter.stateful" -}}
{{ if gt (mul .Values.shards .Values.replicasPerShard) 1 }}true{{ end }}
{{- end }}

{{/* Where people reach the pages, with no final slash; empty if that is unknown. */}}
{{- define "celld-exporter.externalUrl" -}}
{{- if .Values.externalUrl -}}
{{ regexReplaceAll "/+$" .Values.externalUrl "" }}
{{- else if .Values.ingress.enabled -}}
{{ if .Values.ingress.tls }}https{{ else }}http{{ end }}://{{ required "ingress.enabled needs externalUrl or ingress.host" .Values.ingress.host }}
{{- end -}}
{{- end }}

{{/* A parent chart cannot take a default away with null, so this leaves out what OpenShift would refuse. */}}
{{- define "celld-exporter.podSecurityContext" -}}
{{- $openshift := eq (toString .Values.openshift) "true" -}}
{{- if eq (toString .Values.openshift) "auto" -}}
{{- $openshift = .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{- end -}}
{{- $context := dict -}}
{{- range $field, $value := .Values.podSecurityContext -}}
{{- if not (or (kindIs "invalid" $value) (and $openshift (eq (toString $value) "65532"))) -}}
{{- $_ := set $context $field $value -}}
{{- end -}}
{{- end -}}
{{ toYaml $context }}
{{- end }}

{{- define "celld-exporter.claimSpec" -}}
accessModes: [ReadWriteOnce]
{{- with .Values.persistence.storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests:
    storage: {{ .Values.persistence.size }}
{{- end }}
