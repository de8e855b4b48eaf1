fleets:
  - name: ""
  - name: "a\nb"
