defaults:
  resources: {memory: 8}
fleets:
  - name: chat
    resources: {memory: 512k}
  - name: feed
    resources:
      memory: 1,5Gi
      memoryGi: 512Mi
