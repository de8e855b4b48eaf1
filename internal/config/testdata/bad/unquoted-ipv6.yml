fleets:
  - name: chat
    targets:
      - [::1]:8081
