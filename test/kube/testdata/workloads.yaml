# A chart: a sidecar first, an init container of the same image, and the listener inside a script.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: charted
  labels: {helm.sh/chart: celld-0.5.1, app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: charted, meta.helm.sh/release-namespace: styles}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/name: celld, app.kubernetes.io/instance: charted}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: celld, app.kubernetes.io/instance: charted}
      annotations: {example.com/listens: "18181"}
    spec:
      initContainers: [{name: deploy, image: celld, args: [deploy]}]
      containers:
        - {name: forward, image: socat}
        - name: celld
          image: celld:v0.6.0
          command:
            - /bin/sh
            - -c
            - |
              set -e
              # --internal-listen 0.0.0.0:8081 is the usual port.
              exec celld --listen 0.0.0.0:8080 \
                --internal-listen \
                  "0.0.0.0:18181"
          envFrom: [{secretRef: {name: credentials}}]
          resources: {limits: {memory: 2Gi}}
---
# The chart's helper service has the same labels, and is no fleet.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: charted-store
spec:
  replicas: 1
  selector: {matchLabels: {app.kubernetes.io/name: celld, app.kubernetes.io/component: store}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: celld, app.kubernetes.io/component: store}
    spec:
      containers: [{name: store, image: store}]
---
# Nor is a Job.
apiVersion: v1
kind: Pod
metadata:
  name: deploy-abcde
  labels: {app: celld}
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: deploy, uid: job-deploy, controller: true}]
spec:
  restartPolicy: Never
  containers: [{name: celld, image: celld, args: [deploy]}]
---
# Plain manifests under Flux, with limits from a ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata: {name: limits}
data: {CELLD_MAX_RESIDENT_CELLS: "120", CELLD_IDLE_EVICT_S: "600", CELLD_MAX_RSS_MB: "1"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fluxed
  labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system}
spec:
  replicas: 2
  selector: {matchLabels: {app: celld}}
  template:
    metadata:
      labels: {app: celld}
      annotations: {example.com/listens: "18182"}
    spec:
      containers:
        - name: celld
          image: celld
          args: [--listen, "0.0.0.0:8080", --internal-listen, "0.0.0.0:18182"]
          envFrom: [{configMapRef: {name: limits}}]
          env: [{name: CELLD_MAX_RSS_MB, value: "768"}]
          resources: {limits: {memory: 1Gi}}
---
# A Deployment under Argo CD.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argo
  annotations: {argocd.argoproj.io/tracking-id: "games:apps/Deployment:styles/argo"}
spec:
  replicas: 2
  selector: {matchLabels: {fleet: argo}}
  template:
    metadata:
      labels: {fleet: argo}
    spec:
      containers: [{name: celld, image: celld}]
---
# Under an HPA that is at its ceiling.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hpa
spec:
  replicas: 2
  selector: {matchLabels: {fleet: hpa}}
  template:
    metadata:
      labels: {fleet: hpa}
    spec:
      containers: [{name: celld, image: celld}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hpa
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hpa}
  minReplicas: 1
  maxReplicas: 2
---
# Under a ScaledObject with no floor of its own, and the HPA that KEDA makes for it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keda
spec:
  replicas: 2
  selector: {matchLabels: {fleet: keda}}
  template:
    metadata:
      labels: {fleet: keda}
    spec:
      containers: [{name: celld, image: celld}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: keda
  labels: {helm.toolkit.fluxcd.io/name: keda, helm.toolkit.fluxcd.io/namespace: styles}
spec:
  scaleTargetRef: {name: keda}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keda-hpa-keda
  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: keda, uid: scaledobject-keda, controller: true}]
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: keda}
  minReplicas: 1
  maxReplicas: 2
---
# Nothing marks this one as celld but its annotations.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: opted-in
  annotations: {celld-exporter/discover: "true", celld-exporter/port: "18183"}
spec:
  replicas: 2
  selector: {matchLabels: {fleet: opted-in}}
  template:
    metadata:
      labels: {fleet: opted-in}
      annotations: {example.com/listens: "18183"}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: opted-out
  annotations: {celld-exporter/discover: "false"}
spec:
  replicas: 1
  selector: {matchLabels: {fleet: opted-out}}
  template:
    metadata:
      labels: {fleet: opted-out}
    spec:
      containers: [{name: celld, image: celld}]
