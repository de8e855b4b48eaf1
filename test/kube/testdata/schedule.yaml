---
# KEDA will resize statefulsets.apps/office on this schedule, in Europe/Berlin. It has the weekly entries of the fleet's calendar.
#   - {days: Mon-Sun, nodes: 2}
#   - {days: Mon-Fri, from: "08:30", until: "19:00", nodes: 3}
# The exporter reads the schedule back from this object, so it needs no configuration.
# The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount.
# It reads the series with job="celld-exporter". Unless those are fresh, and of one cluster, it follows no advice and removes no node.
# KEDA before 2.18 refuses the two tolerance lines: delete them there.
#
# If a manifest sets the replica count of statefulsets.apps/office, that count must go.
# Left in, the count undoes KEDA's work at each sync. Deleted too early, it takes the fleet to one pod. So go in this order:
# 1. Keep the next apply from resetting the count. These change no pod:
#      kubectl -n printed patch statefulsets.apps/office --type=json -p '[{"op":"add","path":"/metadata/managedFields/-","value":{"manager":"celld-hand-over","operation":"Apply","apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}}]'
#      kubectl -n printed annotate statefulsets.apps/office kubectl.kubernetes.io/last-applied-configuration-
# 2. The count may go while this prints celld-hand-over and nothing else. Otherwise, do step 1 again:
#      kubectl -n printed get statefulsets.apps/office --show-managed-fields -o 'jsonpath={.metadata.managedFields[?(@.manager=="celld-hand-over")].manager}{.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration}'
# 3. Delete the count from the manifest, change nothing else, and apply that.
# 4. Apply this object.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: office-advice
  namespace: printed
spec:
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          policies:
          - periodSeconds: 90
            type: Pods
            value: 1
          - periodSeconds: 1
            type: Pods
            value: 1
          selectPolicy: Min
          stabilizationWindowSeconds: 0
          tolerance: "0"
        scaleUp:
          policies:
          - periodSeconds: 1
            type: Pods
            value: 10000
          selectPolicy: Max
          stabilizationWindowSeconds: 0
          tolerance: "0"
  maxReplicaCount: 10
  minReplicaCount: 2
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: office
  triggers:
  - metadata:
      desiredReplicas: "2"
      end: 0 12 * * *
      start: 0 0 * * *
      timezone: Europe/Berlin
    name: celld-schedule-1
    type: cron
  - metadata:
      desiredReplicas: "2"
      end: 0 0 * * *
      start: 0 12 * * *
      timezone: Europe/Berlin
    name: celld-schedule-2
    type: cron
  - metadata:
      desiredReplicas: "3"
      end: 0 19 * * 1,2,3,4,5
      start: 30 8 * * 1,2,3,4,5
      timezone: Europe/Berlin
    name: celld-schedule-3
    type: cron
  - metadata:
      ignoreNullValues: "false"
      query: |-
        max(
          (celld_safe_replicas{job="celld-exporter",namespace="printed",workerapp="office"}
            or celld_current_replicas{job="celld-exporter",namespace="printed",workerapp="office"})
          >= bool celld_current_replicas{job="celld-exporter",namespace="printed",workerapp="office"}
          and time() - timestamp(celld_current_replicas{job="celld-exporter",namespace="printed",workerapp="office"}) < 60
          unless on (instance, cluster) up{job="celld-exporter"} == 0
        )
        and max(max_over_time(celld_current_replicas{job="celld-exporter",namespace="printed",workerapp="office"}[5m]))
          == min(min_over_time(celld_current_replicas{job="celld-exporter",namespace="printed",workerapp="office"}[5m]))
        and count(count by (cluster) (count_over_time(celld_current_replicas{job="celld-exporter",namespace="printed",workerapp="office"}[1w]))) == 1
        or vector(1)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: Value
    name: celld-schedule-guard
    type: prometheus
