# Written from the Helm chart by "make kustomize". Change it with an overlay.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "celld-exporter"
  namespace: "celld-exporter"
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: celld-exporter
  namespace: "celld-exporter"
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
data:
  config.yaml: |
    {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: celld-exporter
  namespace: "celld-exporter"
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
  # History outlives the claim's place in the manifests. Each tool reads only its own annotation.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: celld-exporter
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [celld-operator.io]
    resources: [tenants]
    verbs: [list, watch]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: celld-exporter
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: celld-exporter
subjects:
  - kind: ServiceAccount
    name: "celld-exporter"
    namespace: "celld-exporter"
---
apiVersion: v1
kind: Service
metadata:
  name: celld-exporter
  namespace: "celld-exporter"
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
  ports:
    - name: http
      port: 10810
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: celld-exporter
  namespace: "celld-exporter"
  labels:
    app.kubernetes.io/name: "celld-exporter"
    app.kubernetes.io/instance: "celld-exporter"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 1
  # History is one file on one volume, which two pods cannot share.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: "celld-exporter"
      app.kubernetes.io/instance: "celld-exporter"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: celld-exporter
        app.kubernetes.io/name: celld-exporter
    spec:
      serviceAccountName: "celld-exporter"
      # A Service named celld-exporter would set variables that read as the exporter's own flags.
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: celld-exporter
          image: "celld-exporter:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --kubernetes
            - --config.file=/etc/celld-exporter/config.yaml
            - --data-dir=/data
            - --web.listen-address=:10810
          ports:
            - name: http
              containerPort: 10810
          startupProbe:
            failureThreshold: 150
            httpGet:
              path: /-/healthy
              port: http
            periodSeconds: 2
          livenessProbe:
            httpGet:
              path: /-/healthy
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /-/ready
              port: http
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - name: config
              mountPath: /etc/celld-exporter
              readOnly: true
            - name: data
              mountPath: /data
            # SQLite spills large sorts here.
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: config
          configMap:
            name: celld-exporter
        - name: tmp
          emptyDir: {}
        - name: data
          persistentVolumeClaim:
            claimName: "celld-exporter"
