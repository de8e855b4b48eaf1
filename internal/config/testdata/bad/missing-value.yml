fleets:
  - name: chat
    autoscaling:
      maxReplicas:
