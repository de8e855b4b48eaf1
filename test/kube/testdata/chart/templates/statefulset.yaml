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
      labels: {app.kubernetes.io/name: celld, app.kubernetes.io/instance: {{ .Release.Name }} }
    spec:
      containers:
        - name: celld
          image: celld
          env: [{name: CELLD_MAX_RESIDENT_CELLS, value: "100"}, {name: CELLD_IDLE_EVICT_S, value: "600"}]
