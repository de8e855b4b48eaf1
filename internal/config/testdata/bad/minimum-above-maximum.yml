fleets:
  - name: chat
    autoscaling:
      minReplicas: 12
      maxReplicas: 10
