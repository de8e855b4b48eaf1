fleets:
  - targets: ["a:1"]
  - name: ""
  - name: "a\nb"
  -
