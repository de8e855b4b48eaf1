defaults:
  targets: ["a:1"]
