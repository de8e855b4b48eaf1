defaults:
  timezone: Europe/Berln
  currency: 0.07
  labels:
    app.kubernetes.io/team: chat
    severity: page
    team: [a, b]
    tier:
fleets:
  - {name: chat, labels: [team=chat]}
