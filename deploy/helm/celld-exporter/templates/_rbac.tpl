{{- define "celld-exporter.namespacedRules" -}}
- apiGroups: [""]
  resources: [pods, configmaps, resourcequotas, events]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [statefulsets, deployments]
  verbs: [list, watch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [list, watch]
- apiGroups: [celld-operator.io, platform.ezghcloud.com]
  resources: [workerapps]
  verbs: [list, watch]
- apiGroups: [celld.eric.dev, celld.example.com, platform.celld.dev]
  resources: [celldfleets]
  verbs: [list, watch]
# These two are for "celld-exporter manifest access".
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [list]
- apiGroups: [security.istio.io]
  resources: [authorizationpolicies]
  verbs: [list]
{{- end }}

{{- define "celld-exporter.clusterScopedRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [celld-operator.io]
  resources: [tenants]
  verbs: [list, watch]
{{- end }}

{{- define "celld-exporter.leaseRules" -}}
# Kubernetes cannot limit create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames:
    {{- range until (int .Values.shards) }}
    - {{ include "celld-exporter.fullname" $ }}-{{ . }}
    {{- end }}
  verbs: [get, update]
{{- end }}

{{/* A role of the given name and rules, bound to the exporter. With no namespace, it is a ClusterRole. */}}
{{- define "celld-exporter.role" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) -}}
{{- range $object := list $kind (printf "%sBinding" $kind) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $object }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "celld-exporter.labels" $.chart | nindent 4 }}
{{- if eq $object $kind }}
rules:
  {{- $.rules | nindent 2 }}
{{- else }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "celld-exporter.serviceAccountName" $.chart }}
    namespace: {{ $.chart.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
