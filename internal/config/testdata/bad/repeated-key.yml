fleets:
  - name: chat
    websockets: true
    websockets: false
