# The fleets to watch with CELLD_MODE=serve. An edit is picked up without a restart.
# docs/configuration.md describes every key.
fleets:
  - name: default
    # Each node's internal listener. In a container, 127.0.0.1 is the container itself, and
    # host.docker.internal is the machine that runs it.
    targets: ["host.docker.internal:8081"]
    # /state reports no limits. Until you give your own, no fleet is advised to shrink.
    # resources:
    #   maxResidentCells: 1000
    #   memory: 8Gi
    #   idleEviction: true   # only if the nodes have CELLD_IDLE_EVICT_S
