# promtool's cases for the rules as the chart renders them in TestTheChartsRulesCarryItsLabelsAndLinks.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'celld_recommendation_blocked{job="celld-exporter", cluster="east", namespace="prod", workerapp="R&D #1", team="games", reason="at_maximum"}', values: 1x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: CelldAtMaximum
        exp_alerts:
          - exp_labels: {cluster: east, namespace: prod, workerapp: 'R&D #1', severity: warning, team: games, note: &note '"quoted" {{ text }}'}
            exp_annotations:
              summary: 'prod/R&D #1 needs more nodes than its maximum'
              description: The fleet cannot grow past maxReplicas.
              page_url: ''
              runbook_url: https://wiki.example/celld?view=1#celldatmaximum
              dashboard_url: https://grafana.example/ops/d/celld-fleet?var-fleet=R%26D+%231&var-namespace=prod&var-cluster=east&var-job=celld-exporter
      - eval_time: 10m
        alertname: CelldExporterAbsent
        exp_alerts:
          - exp_labels: {namespace: monitoring, severity: critical, team: platform, note: *note}
            exp_annotations:
              summary: Prometheus cannot scrape celld-exporter
              description: >-
                No replica has answered for 5 minutes, so no alert about a celld fleet can fire. The fleets may be fine.
                Read the error on Prometheus's targets page, then the exporter's log, and start it or mend the scrape.
                Meanwhile "celld-exporter status", with the exporter's own flags, polls the fleets directly.
              runbook_url: https://wiki.example/celld?view=1#celldexporterabsent
              dashboard_url: https://grafana.example/ops/d/celld-exporter?var-job=celld-exporter
