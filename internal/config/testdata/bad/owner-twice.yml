fleets:
  - name: chat
    owner: {resource: statefulsets.apps/chat, path: spec.replicas, command: "true"}
