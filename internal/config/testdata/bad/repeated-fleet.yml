fleets:
  - name: chat
  - name: feed
  - name: chat
