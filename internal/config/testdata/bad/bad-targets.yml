fleets:
  - name: chat
    targets:
      - 10.0.0.1
      - 10.0.0.256:8081
      - 10.0.0.1:80810
      - fd00::1:8081
      - a:1, b:2
      - :8081
      - ${HOST}:8081
    dns: ["10.0.0.1:8081"]
    targetFiles: ["[a.json"]
