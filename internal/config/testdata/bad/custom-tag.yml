fleets:
  - name: chat
    bearerTokenFile: !env TOKEN_FILE
