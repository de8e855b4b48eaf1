fleets:
  - name: chat
    targets: !!null [{host: x, port: 1}]
