fleets:
  - name: chat
    targets:
      - https://node:8081
      - http://node:8081/shutdown
      - http://admin:hunter2@node:8081
      - node:8081/state?token=hunter2
      - http://node/state
    dns: [http://admin:hunter2,hunter2@node:8081]
