fleets:
  - name: chat
    mutedFindings: [single_nodes]
