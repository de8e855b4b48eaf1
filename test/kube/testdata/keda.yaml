---
# KEDA will follow each advice for statefulsets.apps/office at once, with nobody's approval.
# The fleet's strategy is reactive. Under standing it keeps one size, for the week's peak; under reactive it follows the load.
# It reads the series with job="celld-exporter",cluster="east". Unless those are fresh, and of one cluster, it follows no advice and removes no node.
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
  maxReplicaCount: 12
  minReplicaCount: 3
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: office
  triggers:
  - metadata:
      ignoreNullValues: "false"
      query: |-
        min(
          celld_recommended_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}
          * (celld_recommended_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}
            > bool celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"})
          and time() - timestamp(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}) < 60
          unless on (instance, cluster) up{job="celld-exporter",cluster="east"} == 0
        )
        or vector(0)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: celld-advice-add
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: |-
        max(
          (celld_recommended_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}
            or celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"})
          >= bool celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}
          and time() - timestamp(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}) < 60
          unless on (instance, cluster) up{job="celld-exporter",cluster="east"} == 0
        )
        and max(max_over_time(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}[5m]))
          == min(min_over_time(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="office"}[5m]))
        or vector(1)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: Value
    name: celld-advice-guard
    type: prometheus
---
# KEDA will follow each advice for statefulsets.apps/operated-celld at once, with nobody's approval.
# The fleet's strategy is reactive. Under standing it keeps one size, for the week's peak; under reactive it follows the load.
# PAUSED, because workerapps.celld-operator.io/operated reverts the StatefulSet's size, and makes a ScaledObject of its own with spec.autoscaling.enabled.
# The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount.
# It reads the series with job="celld-exporter",cluster="east". Unless those are fresh, and of one cluster, it follows no advice and removes no node.
# KEDA before 2.18 refuses the two tolerance lines: delete them there.
#
# If a manifest sets the replica count of statefulsets.apps/operated-celld, that count must go.
# Left in, the count undoes KEDA's work at each sync. Deleted too early, it takes the fleet to one pod. So go in this order:
# 1. Keep the next apply from resetting the count. These change no pod:
#      kubectl -n printed patch statefulsets.apps/operated-celld --type=json -p '[{"op":"add","path":"/metadata/managedFields/-","value":{"manager":"celld-hand-over","operation":"Apply","apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}}]'
#      kubectl -n printed annotate statefulsets.apps/operated-celld kubectl.kubernetes.io/last-applied-configuration-
# 2. The count may go while this prints celld-hand-over and nothing else. Otherwise, do step 1 again:
#      kubectl -n printed get statefulsets.apps/operated-celld --show-managed-fields -o 'jsonpath={.metadata.managedFields[?(@.manager=="celld-hand-over")].manager}{.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration}'
# 3. Delete the count from the manifest, change nothing else, and apply that.
# 4. Apply this object.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  annotations:
    autoscaling.keda.sh/paused: "true"
  name: operated-celld-advice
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
  minReplicaCount: 1
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: operated-celld
  triggers:
  - metadata:
      ignoreNullValues: "false"
      query: |-
        min(
          celld_recommended_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}
          * (celld_recommended_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}
            > bool celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"})
          and time() - timestamp(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}) < 60
          unless on (instance, cluster) up{job="celld-exporter",cluster="east"} == 0
        )
        or vector(0)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: AverageValue
    name: celld-advice-add
    type: prometheus
  - metadata:
      ignoreNullValues: "false"
      query: |-
        max(
          (celld_recommended_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}
            or celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"})
          >= bool celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}
          and time() - timestamp(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}) < 60
          unless on (instance, cluster) up{job="celld-exporter",cluster="east"} == 0
        )
        and max(max_over_time(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}[5m]))
          == min(min_over_time(celld_current_replicas{job="celld-exporter",cluster="east",namespace="printed",workerapp="operated"}[5m]))
        or vector(1)
      serverAddress: http://prometheus.example.com:9090
      threshold: "1"
    metricType: Value
    name: celld-advice-guard
    type: prometheus
