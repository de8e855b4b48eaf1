fleets:
  - name: chat
    autoscaling: {minReplicas:3}
