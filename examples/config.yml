# To see what this file means: celld-exporter check --config.file examples/config.yml
# docs/configuration.md describes every key.

defaults:
  resources:
    memory: 2Gi
    maxRSSMB: 1500 # CELLD_MAX_RSS_MB. Nodes that share a host, as these do, each need their share.
    idleEviction: true
  autoscaling:
    maxReplicas: 20

fleets:
  # Nodes listed by hand.
  - name: chat
    namespace: prod
    targets: ["127.0.0.1:8081", "127.0.0.1:8082", "127.0.0.1:8083"]
    websockets: true
    resources:
      maxResidentCells: 1000
      memoryGi: 8
      maxRSSMB: 6553
      cpus: 2
    autoscaling:
      minReplicas: 3
      maxReplicas: 10
      targets:
        residentCellUtilization: 70
        memoryUtilization: 60
      scaleUp: {window: 2m, cooldown: 3m}
      scaleDown: {window: 30m, cooldown: 5m}
    owner:
      command: "fly scale count {{.To}}"
    costPerNodeHour: 0.07

  # Nodes from a file that another tool writes. The path starts at this file's folder.
  - name: documents
    targetFiles: [targets.json]
    resources:
      maxResidentCells: 120

  # A fleet of one node, on purpose.
  - name: staging
    targetFiles: [targets.yml]
    autoscaling:
      minReplicas: 1
    mutedFindings: [single_node]
