fleets:
  - name: chat
    autoscaling:
      targets:
        residentCellUtilization: 0
        memoryUtilization: 120
        cpuPercent: 72.5
        peakUtilization: .nan
