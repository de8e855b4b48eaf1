fleets:
  - targets: ["a:1"]
  - name: chat
  -
