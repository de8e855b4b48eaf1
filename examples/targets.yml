- targets:
    - localhost:8087
  labels:
    env: staging
