fleet:
  - name: chat
default: {}
