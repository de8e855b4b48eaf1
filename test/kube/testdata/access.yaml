---
# This adds to NetworkPolicy closed. On pods that no other policy selects, it would cut off all other traffic.
# celld's internal port also allows shutdown, eviction and calls into application code, and no policy can tell those from /state.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: celld-exporter-access-closed
  namespace: access
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
      podSelector:
        matchLabels:
          app.kubernetes.io/name: celld-exporter
    ports:
    - port: 8081
      protocol: TCP
  podSelector:
    matchLabels:
      fleet: closed
  policyTypes:
  - Ingress
---
# This adds to NetworkPolicy games-peers. On pods that no other policy selects, it would cut off all other traffic.
# celld's internal port also allows shutdown, eviction and calls into application code, and no policy can tell those from /state.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: celld-exporter-access-celld-operator.io.workerapp
  namespace: access
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
      podSelector:
        matchLabels:
          app.kubernetes.io/name: celld-exporter
    ports:
    - port: 8081
      protocol: TCP
  podSelector:
    matchExpressions:
    - key: celld-operator.io/workerapp
      operator: Exists
  policyTypes:
  - Ingress
---
# This adds to AuthorizationPolicy lobby-internal. The exporter's pod must be in the mesh.
# celld's internal port also allows shutdown, eviction and calls into application code, and no policy can tell those from /state.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: celld-exporter-access-lobby
  namespace: access
spec:
  action: ALLOW
  rules:
  - from:
    - source:
        principals:
        - cluster.local/ns/monitoring/sa/celld-exporter
    to:
    - operation:
        ports:
        - "8081"
  selector:
    matchLabels:
      celld-operator.io/workerapp: lobby
