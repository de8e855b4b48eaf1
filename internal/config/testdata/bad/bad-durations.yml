fleets:
  - name: chat
    autoscaling:
      scaleUp: {window: 120, cooldown: 0s}
      scaleDown: {window: -5m, cooldown: 5 minutes}
