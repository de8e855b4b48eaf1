defaults: [a]
fleets:
  - name: chat
    resources: 8Gi
    websockets: [true]
    targets:
      - host: a
  - feed
