apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }} }
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }} }}
  template:
    metadata:
      labels: {app.kubernetes.io/name: celld, app.kubernetes.io/instance: {{ .Release.Name }}, fleet: {{ .Release.Name }} }
    spec:
      containers:
        - name: celld
          image: celld
          env:
            - {name: CELLD_BUCKET, value: "s3://cells"}
            {{- toYaml .Values.extraEnv | nindent 12 }}
