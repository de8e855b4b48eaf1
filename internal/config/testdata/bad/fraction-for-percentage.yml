fleets:
  - name: chat
    autoscaling:
      targets:
        residentCellUtilization: 0.7
        memoryUtilization: 1.0
        peakUtilization: 0,85
