replicaCount: 2
extraEnv: [{name: CELLD_MAX_RESIDENT_CELLS, value: "100"}, {name: CELLD_IDLE_EVICT_S, value: "600"}]
