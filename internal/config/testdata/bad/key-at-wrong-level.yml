fleets:
  - name: chat
    maxResidentCells: 1000
    autoscaling:
      residentCellUtilization: 70
      namespace: prod
    resources.cpus: 2
memory: 8Gi
targets: ["a:1"]
