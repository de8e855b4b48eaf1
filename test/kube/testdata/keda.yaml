---
# KEDA will resize statefulset busy with nobody's approval.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: busy-advice
  namespace: keda
spec:
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          policies:
          - periodSeconds: 300
            type: Pods
            value: 1
          stabilizationWindowSeconds: 1800
        scaleUp:
          policies:
          - periodSeconds: 180
            type: Percent
            value: 100
          stabilizationWindowSeconds: 0
  maxReplicaCount: 12
  minReplicaCount: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: busy
  triggers:
  - metadata:
      ignoreNullValues: "false"
      query: min_over_time((sum(max by (pod) (celld_resident_cell_utilization{job="celld-exporter",namespace="keda",workerapp="busy"})))[2m:15s])
      serverAddress: http://prometheus.example.com:9090
      threshold: "0.7"
    metricType: AverageValue
    name: cells
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: min_over_time((sum(max by (pod) (celld_pressure_bytes{job="celld-exporter",namespace="keda",workerapp="busy"}
        / celld_pressure_threshold_bytes{job="celld-exporter",namespace="keda",workerapp="busy"})))[2m:15s])
      serverAddress: http://prometheus.example.com:9090
      threshold: "0.6"
    metricType: AverageValue
    name: memory
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: (max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"})
        + clamp_min((sum(max by (pod) (celld_shedding{job="celld-exporter",namespace="keda",workerapp="busy"})))
        > 0, 0.11 * scalar(max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"}))))
        or 0 * max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"})
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: shedding
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: (max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"})
        + clamp_min((min_over_time((max(celld_latency_p95_seconds{job="celld-exporter",namespace="keda",workerapp="busy"})
        > bool 0.25)[2m:15s])) > 0, 0.11 * scalar(max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"}))))
        or 0 * max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"})
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: latency
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: min_over_time((max(celld_utilization_ratio{job="celld-exporter",namespace="keda",workerapp="busy",signal="cpu"})
        * max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="busy"}))[2m:15s])
      serverAddress: http://prometheus.example.com:9090
      threshold: "0.6"
    metricType: AverageValue
    name: cpu
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: max(celld_current_replicas{job="celld-exporter",namespace="keda",workerapp="busy"})
        * (min(celld_headroom{job="celld-exporter",namespace="keda",workerapp="busy"}
        == 0 or celld_state_up{job="celld-exporter",namespace="keda",workerapp="busy"})
        == bool 0)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: hold
    type: prometheus
---
# KEDA will resize statefulset operated-celld with nobody's approval.
# The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount.
# PAUSED, because workerapps.celld-operator.io/operated reverts the StatefulSet's size, and makes a ScaledObject of its own with spec.autoscaling.enabled.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused: "true"
  name: operated-celld-advice
  namespace: keda
spec:
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          policies:
          - periodSeconds: 300
            type: Pods
            value: 1
          stabilizationWindowSeconds: 600
        scaleUp:
          policies:
          - periodSeconds: 180
            type: Percent
            value: 100
          stabilizationWindowSeconds: 0
  maxReplicaCount: 10
  minReplicaCount: 1
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: operated-celld
  triggers:
  - metadata:
      ignoreNullValues: "false"
      query: min_over_time((sum(max by (pod) (celld_resident_cell_utilization{job="celld-exporter",namespace="keda",workerapp="operated"})))[2m:15s])
      serverAddress: http://prometheus.example.com:9090
      threshold: "0.7"
    metricType: AverageValue
    name: cells
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: min_over_time((sum(max by (pod) (celld_pressure_bytes{job="celld-exporter",namespace="keda",workerapp="operated"}
        / celld_pressure_threshold_bytes{job="celld-exporter",namespace="keda",workerapp="operated"})))[2m:15s])
      serverAddress: http://prometheus.example.com:9090
      threshold: "0.6"
    metricType: AverageValue
    name: memory
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: (max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="operated"})
        + clamp_min((sum(max by (pod) (celld_shedding{job="celld-exporter",namespace="keda",workerapp="operated"})))
        > 0, 0.11 * scalar(max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="operated"}))))
        or 0 * max(celld_ready_replicas{job="celld-exporter",namespace="keda",workerapp="operated"})
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: shedding
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: max(celld_current_replicas{job="celld-exporter",namespace="keda",workerapp="operated"})
        * (min(celld_headroom{job="celld-exporter",namespace="keda",workerapp="operated"}
        == 0 or celld_state_up{job="celld-exporter",namespace="keda",workerapp="operated"})
        == bool 0)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: hold
    type: prometheus
