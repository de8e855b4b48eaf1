---
# KEDA will resize statefulset office on this schedule. It has the weekly entries of the fleet's calendar.
# The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount.
# The exporter reads the schedule back from this object, so it needs no configuration. As configuration, it is:
# timezone: Europe/Berlin
# autoscaling: {strategy: scheduled}
# calendar:
# - {days: Mon-Sun, nodes: 2}
# - {days: Mon-Fri, from: "08:30", until: "19:00", nodes: 3}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: office-advice
  namespace: schedule
spec:
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          policies:
          - periodSeconds: 300
            type: Pods
            value: 1
          selectPolicy: Max
          stabilizationWindowSeconds: 0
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
      query: max(celld_safe_replicas{job="celld-exporter",namespace="schedule",workerapp="office"}
        >= bool celld_current_replicas{job="celld-exporter",namespace="schedule",workerapp="office"})
        or vector(1)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: Value
    name: celld-schedule-guard
    type: prometheus
