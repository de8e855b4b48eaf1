fleets:
  - name: chat
---
fleets:
  - name: chat
