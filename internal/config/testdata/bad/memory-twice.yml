fleets:
  - name: chat
    resources:
      memoryGi: 8
      memory: 4Gi
