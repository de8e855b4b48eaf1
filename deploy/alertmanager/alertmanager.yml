# An example for Alertmanager. It loads as it is, and notifies nobody until you
# fill in the two receivers. Keep celld.tmpl in the same folder.
templates:
  - celld.tmpl

route:
  receiver: ticket
  # One notification for each fleet. A cluster's alerts about the exporter have no workerapp, and share one.
  group_by: [cluster, namespace, workerapp]
  # Long enough for a page to arrive first and silence the warnings that come with it.
  group_wait: 3m
  group_interval: 10m
  repeat_interval: 1d
  routes:
    - receiver: page
      matchers: ['severity="critical"']
      group_wait: 15s
      group_interval: 2m
      repeat_interval: 4h

# A label that both alerts lack counts as equal, so this works with no cluster or namespace.
inhibit_rules:
  - source_matchers: ['alertname=~"CelldFleetDark|CelldShedding|CelldUrgentAdvice|CelldThrashing"']
    target_matchers: ['alertname=~"Celld.+"', 'severity="warning"']
    equal: [cluster, namespace, workerapp]
  # One fault that hits many fleets is one message.
  - source_matchers: ['alertname="CelldMostFleetsDark"']
    target_matchers: ['alertname="CelldFleetDark"']
    equal: [cluster]
  - source_matchers: ['alertname="CelldExporterNoFleets"']
    target_matchers: ['alertname="CelldFleetVanished"']
    equal: [cluster]

receivers:
  - name: page
    # webhook_configs:
    #   - url: https://pager.example/hook
    # pagerduty_configs:
    #   - routing_key: YOUR-KEY
    #     description: '{{ template "celld.title" . }}'
    #     details: {firing: '{{ template "celld.text" . }}'}
  - name: ticket
    # slack_configs:
    #   - api_url: https://chat.example/hook
    #     send_resolved: true
    #     title: '{{ template "celld.slack.title" . }}'
    #     text: '{{ template "celld.slack.text" . }}'
