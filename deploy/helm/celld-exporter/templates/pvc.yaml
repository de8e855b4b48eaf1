{{- if and .Values.persistence.existingClaim (not .Values.persistence.enabled) }}
{{- fail "persistence.existingClaim would go unused, since persistence.enabled is false" }}
{{- end }}
{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) (not (include "celld-exporter.stateful" .)) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "celld-exporter.metadata" . | nindent 2 }}
  # History outlives the claim's place in the manifests. Each tool reads only its own annotation.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  {{- include "celld-exporter.claimSpec" . | nindent 2 }}
{{- end }}
