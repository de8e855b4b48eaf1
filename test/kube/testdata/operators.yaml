# A WorkerApp, whose autoscaling block gives the settings though it is off.
apiVersion: celld-operator.io/v1alpha1
kind: WorkerApp
metadata:
  name: chat
spec:
  replicas: 3
  websockets: true
  autoscaling: {enabled: false, minReplicas: 3, maxReplicas: 12, targets: {residentCellUtilization: 60}}
status: {phase: Ready}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chat-celld
  ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, name: chat, uid: workerapp-chat, controller: true}]
spec:
  replicas: 3
  selector: {matchLabels: {celld-operator.io/workerapp: chat}}
  template:
    metadata:
      labels: {celld-operator.io/workerapp: chat}
    spec:
      containers:
        - name: celld
          image: celld:v0.6.0
          ports: [{name: public, containerPort: 8080}, {name: internal, containerPort: 8081}]
          envFrom: [{secretRef: {name: credentials}}]
          env:
            - {name: CELLD_INTERNAL_ADDR, value: "0.0.0.0:8081"}
            - {name: CELLD_MAX_RESIDENT_CELLS, value: "1000"}
            - {name: CELLD_MAX_RSS_MB, value: "6553"}
          resources: {limits: {memory: 8Gi}}
---
# A WorkerApp under its own ScaledObject, which is paused and so has no HPA.
apiVersion: celld-operator.io/v1alpha1
kind: WorkerApp
metadata:
  name: scaled
spec:
  replicas: 3
  autoscaling: {enabled: true, minReplicas: 2, maxReplicas: 10}
status: {phase: Ready}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: scaled-celld
  ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, name: scaled, uid: workerapp-scaled, controller: true}]
spec:
  replicas: 2
  selector: {matchLabels: {celld-operator.io/workerapp: scaled}}
  template:
    metadata:
      labels: {celld-operator.io/workerapp: scaled}
    spec:
      containers: [{name: celld, image: celld}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: scaled-celld
  annotations: {autoscaling.keda.sh/paused: "true"}
  ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, name: scaled, uid: workerapp-scaled, controller: true}]
spec:
  scaleTargetRef: {kind: StatefulSet, name: scaled-celld}
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers: [{type: prometheus, metadata: {query: 'max(celld_shedding{workerapp="scaled"})'}}]
---
# A Tenant, which overwrites its WorkerApp.
apiVersion: celld-operator.io/v1alpha1
kind: Tenant
metadata:
  name: acme
spec:
  nodes: 2
status: {phase: Ready}
---
apiVersion: celld-operator.io/v1alpha1
kind: WorkerApp
metadata:
  name: acme
  ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: Tenant, name: acme, uid: tenant-acme, controller: true}]
spec:
  replicas: 2
status: {phase: Ready}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: acme-celld
  ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, name: acme, uid: workerapp-acme, controller: true}]
spec:
  replicas: 2
  selector: {matchLabels: {celld-operator.io/workerapp: acme}}
  template:
    metadata:
      labels: {celld-operator.io/workerapp: acme}
    spec:
      containers: [{name: celld, image: celld}]
---
# A CelldFleet whose workload has its UID in a label, and no owner reference.
apiVersion: celld.eric.dev/v1alpha1
kind: CelldFleet
metadata:
  name: bucket
spec:
  replicas: 2
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bucket
spec:
  replicas: 2
  selector: {matchLabels: {celld.eric.dev/fleet-uid: uid-of-bucket}}
  template:
    metadata:
      labels: {celld.eric.dev/fleet-uid: uid-of-bucket}
    spec:
      containers:
        - {name: proxy, image: proxy, resources: {limits: {memory: 64Mi}}}
        - name: celld
          image: fork@sha256:0000000000000000000000000000000000000000000000000000000000000000
          ports: [{name: application, containerPort: 8080}, {name: peer, containerPort: 8081}]
          env: [{name: CELLD_IDLE_EVICT_S, value: "300"}]
          resources: {limits: {memory: 1Gi, cpu: 1500m}}
---
# The same, sized by the operator's own policy.
apiVersion: celld.eric.dev/v1alpha1
kind: CelldFleet
metadata:
  name: automatic
spec:
  replicas: 5
  capacity: {mode: Automatic, minReplicas: 2, maxReplicas: 10}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: automatic
spec:
  replicas: 2
  selector: {matchLabels: {celld.eric.dev/fleet-uid: uid-of-automatic}}
  template:
    metadata:
      labels: {celld.eric.dev/fleet-uid: uid-of-automatic}
    spec:
      containers: [{name: celld, image: celld}]
---
# The same, sized by an HPA on the CelldFleet.
apiVersion: celld.eric.dev/v1alpha1
kind: CelldFleet
metadata:
  name: external
spec:
  replicas: 2
  capacity: {mode: External}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: external
spec:
  replicas: 2
  selector: {matchLabels: {celld.eric.dev/fleet-uid: uid-of-external}}
  template:
    metadata:
      labels: {celld.eric.dev/fleet-uid: uid-of-external}
    spec:
      containers: [{name: celld, image: celld}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: external
spec:
  scaleTargetRef: {apiVersion: celld.eric.dev/v1alpha1, kind: CelldFleet, name: external}
  minReplicas: 1
  maxReplicas: 2
---
# The other CelldFleet, left at its default size.
apiVersion: platform.celld.dev/v1alpha1
kind: CelldFleet
metadata:
  name: platform
spec:
  image: celld:v0.4.0
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: platform
  ownerReferences: [{apiVersion: platform.celld.dev/v1alpha1, kind: CelldFleet, name: platform, uid: celldfleet-platform, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app.kubernetes.io/name: celld, app.kubernetes.io/instance: platform}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: celld, app.kubernetes.io/instance: platform}
    spec:
      containers: [{name: celld, image: celld, envFrom: [{secretRef: {name: credentials}}]}]
---
# An operator that we do not know, with two pools. The configuration names the field of one.
apiVersion: example.io/v1
kind: Cluster
metadata:
  name: prod
spec:
  nodePools: [{name: hot, replicas: 2}, {name: cold, replicas: 2}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: prod-hot
  ownerReferences: [{apiVersion: example.io/v1, kind: Cluster, name: prod, uid: cluster-prod, controller: true}]
spec:
  replicas: 2
  selector: {matchLabels: {pool: hot}}
  template:
    metadata:
      labels: {pool: hot}
    spec:
      containers: [{name: celld, image: celld}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: prod-cold
  ownerReferences: [{apiVersion: example.io/v1, kind: Cluster, name: prod, uid: cluster-prod, controller: true}]
spec:
  replicas: 2
  selector: {matchLabels: {pool: cold}}
  template:
    metadata:
      labels: {pool: cold}
    spec:
      containers: [{name: celld, image: celld}]
