fleets:
  - name: chat
    owner: {command: "{{range 99999999999}}add-node; {{end}}"}
