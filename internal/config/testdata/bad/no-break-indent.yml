fleets:
  - name: chat
    websockets: true
