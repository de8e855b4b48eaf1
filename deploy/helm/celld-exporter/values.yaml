# A released chart names its own image here. From a checkout, push what "make image" builds to your registry, and name that.
image:
  repository: celld-exporter
  # The default is the chart's appVersion. A digest, if given, is used in its place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""

# The namespaces to find fleets in, each with a Role of its own. With none, the whole cluster is watched.
namespaces: []

# The configuration file. A change is picked up without a restart.
config: {}
#  defaults:
#    autoscaling: {minReplicas: 3}
#  fleets:
#    - {namespace: prod, name: chat, websockets: true}

# The Prometheus to read latency from, for fleets that have a latency target. It shows in the pod's arguments,
# so give a URL that holds a password as CELLD_EXPORTER_PROMETHEUS_URL in extraEnv, from a Secret.
prometheusUrl: ""

# This cluster's name. It becomes the label cluster on the metrics, and is kept in history.
# Leave it empty if Prometheus already adds that label.
cluster: ""

# Where people reach the pages, with any path. Alerts and dashboards link to it, and have no links without it.
# The default is the Ingress's address. With shards, each pod is at URL/POD, since it shows only its own fleets.
externalUrl: ""

# The pages have no login of their own: use an internal class, or add your proxy's through annotations.
ingress:
  enabled: false
  className: ""
  annotations: {}
  # The default is the host of externalUrl. The path is always that of externalUrl.
  host: ""
  # As in an Ingress: [{secretName: celld-tls, hosts: [celld.example]}]
  tls: []

# Kubernetes labels to copy from each fleet's workload to its alerts, as KEY or NAME=KEY: [team, app=app.kubernetes.io/part-of]
workloadLabels: []

# With either above 1, the exporter runs as a StatefulSet of shards × replicasPerShard pods, each with its own volume.
# Those start empty, and the single replica's claim is kept. To fill them, set prometheusUrl and extraArgs: [--history.backfill=28d].
shards: 1
# At 2 or more, a Lease decides which replica exports, and the others stand by.
replicasPerShard: 1

# The volume for history. Without it, history lasts only as long as the pod.
persistence:
  enabled: true
  size: 2Gi
  # The default is the cluster's default class.
  storageClass: ""
  # A claim of your own, for a single replica.
  existingClaim: ""

# The job label that the ServiceMonitor gives the metrics, and that the rules and dashboards select.
job: celld-exporter

serviceMonitor:
  enabled: false
  # Many Prometheus servers pick up only the monitors that have a certain label, such as release.
  labels: {}
  # The rules need at most 1m.
  interval: 15s
  # More settings for the endpoint, such as scheme, tlsConfig or basicAuth.
  endpoint: {}

prometheusRule:
  enabled: false
  labels: {}
  # More labels for every alert. A fleet's own label of the same name wins.
  alertLabels: {}
  # Your own page of runbooks, in place of the exporter's. Each alert adds # and its name in lower case.
  runbookUrl: ""
  # Grafana's address. With it, each alert also links to a dashboard.
  grafanaUrl: ""

dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

rbac:
  create: true
  # With namespaces set: also read nodes, for the capacity guard, and Tenants. That takes a ClusterRole.
  clusterScopedReads: false

serviceAccount:
  create: true
  name: ""
  annotations: {}

service:
  port: 10810
  annotations: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

# With TLS from --web.config.file, give all three probes scheme: HTTPS; with basic auth, httpHeaders.
livenessProbe:
  httpGet: {path: /-/healthy, port: http}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /-/ready, port: http}
  timeoutSeconds: 5
# The port opens at once, but nothing answers until the exporter has had its first look at the cluster.
startupProbe:
  httpGet: {path: /-/healthy, port: http}
  periodSeconds: 2
  failureThreshold: 150

# OpenShift chooses the user and groups itself, so there the chart leaves out those below that are 65532.
# "auto" asks the cluster. Say true where Helm cannot, as in "helm template".
openshift: auto
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# With standbys, the default keeps replicas on different machines where it can.
affinity: {}
topologySpreadConstraints: []

# A CronJob that posts the review's decisions to a Slack-style webhook.
review:
  enabled: false
  schedule: "0 9 * * 1"
  timeZone: Etc/UTC
  # A Secret of your own, in the release's namespace, that holds the webhook's URL.
  webhookSecret:
    name: ""
    key: url
  # The daemons to ask. The default is every pod of this release, over plain HTTP. For basic
  # auth, write https://user:$(PASSWORD)@host, and set PASSWORD from a Secret in extraEnv.
  servers: []
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
