fleets:
  - name: chat
    autoscaling:
      minReplica: 3
      max_replicas: 10
      min: 2
    websocket: true
    target: ["a:1"]
