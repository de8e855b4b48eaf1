defaults:
  autoscaling: {maxReplicas: 10}
fleets:
  - name: chat
    autoscaling: {minReplicas: 12}
