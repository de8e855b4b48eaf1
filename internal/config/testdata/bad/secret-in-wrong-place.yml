fleets:
  - name: chat
    bearerToken: hunter2
    http://admin:hunter2@node:8081: x
    websockets: admin:hunter2@node
