{{- define "celld-exporter.pod" -}}
{{- $name := include "celld-exporter.fullname" . -}}
{{- $standbys := gt (int .Values.replicasPerShard) 1 -}}
{{- $url := include "celld-exporter.externalUrl" . -}}
{{- $env := .Values.extraEnv -}}
{{- /* A flag would beat the user's own variable, which may keep the port behind a proxy in the pod. */ -}}
{{- $listen := true -}}
{{- range $env -}}
{{- $listen = and $listen (ne .name "CELLD_EXPORTER_WEB_LISTEN_ADDRESS") -}}
{{- end -}}
{{- if and $url (gt (int .Values.shards) 1) -}}
{{- $url = print $url "/$(POD_NAME)" -}}
{{- $env = prepend $env (dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name"))) -}}
{{- end -}}
metadata:
  labels:
    {{- merge (include "celld-exporter.selectorLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "celld-exporter.serviceAccountName" . }}
  # A Service named celld-exporter would set variables that read as the exporter's own flags.
  enableServiceLinks: false
  securityContext: {{- include "celld-exporter.podSecurityContext" . | nindent 4 }}
  containers:
    - name: celld-exporter
      {{- with .Values.image }}
      image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ default $.Chart.AppVersion .tag }}{{ end }}"
      imagePullPolicy: {{ .pullPolicy }}
      {{- end }}
      args:
        - serve
        - --kubernetes
        - --config.file=/etc/celld-exporter/config.yaml
        - --data-dir=/data
        {{- if $listen }}
        - --web.listen-address=:10810
        {{- end }}
        {{- range .Values.namespaces }}
        - --namespace={{ . }}
        {{- end }}
        {{- with .Values.cluster }}
        - {{ printf "--cluster=%s" . | quote }}
        {{- end }}
        {{- with $url }}
        - {{ printf "--web.external-url=%s" . | quote }}
        {{- end }}
        {{- range .Values.workloadLabels }}
        - {{ printf "--workload-label=%s" . | quote }}
        {{- end }}
        {{- with .Values.prometheusUrl }}
        - {{ printf "--prometheus-url=%s" . | quote }}
        {{- end }}
        {{- if gt (int .Values.shards) 1 }}
        - --total-shards={{ .Values.shards }}
        {{- end }}
        {{- if $standbys }}
        - --leader-elect
        - --leader-elect.name={{ $name }}
        - --leader-elect.namespace={{ .Release.Namespace }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
      {{- with $env }}
      env: {{- toYaml . | nindent 8 }}
      {{- end }}
      ports:
        - name: http
          containerPort: 10810
      {{- range $field := list "startupProbe" "livenessProbe" "readinessProbe" "resources" "securityContext" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      volumeMounts:
        - name: config
          mountPath: /etc/celld-exporter
          readOnly: true
        - name: data
          mountPath: /data
        # SQLite spills large sorts here.
        - name: tmp
          mountPath: /tmp
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: config
      configMap:
        name: {{ $name }}
    - name: tmp
      emptyDir: {}
    {{- if not .Values.persistence.enabled }}
    - name: data
      emptyDir: {}
    {{- else if not (include "celld-exporter.stateful" .) }}
    - name: data
      persistentVolumeClaim:
        claimName: {{ default $name .Values.persistence.existingClaim | quote }}
    {{- end }}
    {{- with .Values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
  {{- with index $.Values $field }}
  {{ $field }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- if and $standbys (not .Values.affinity) }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                {{- include "celld-exporter.selectorLabels" . | nindent 16 }}
  {{- end }}
{{- end }}
