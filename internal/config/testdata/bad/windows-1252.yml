fleets:
  - name: café
