fleets:
  - name: chat
    resources:
      maxResidentCells: 1.000
      maxRSSMB: 0x10
      cpus: 0
    autoscaling:
      minReplicas: 0
      maxReplicas: 99999999999999999999
    costPerNodeHour: 0,07
