# The rules that take hours, in long steps.
rule_files: [../celld-fleets.yml]
evaluation_interval: 10m

tests:
  - name: a warning finding that lasts a day, across a restart, and not one that is mended, is only info, or has its own alert
    interval: 5m
    input_series:
      - {series: 'celld_finding{job="celld-exporter", instance="a", workerapp="chat", code="hot_node", severity="warning"}', values: 1x99 stale}
      - {series: 'celld_finding{job="celld-exporter", instance="b", workerapp="chat", code="hot_node", severity="warning"}', values: _x102 1x190}
      - {series: 'celld_finding_node_info{job="celld-exporter", instance="b", workerapp="chat", code="hot_node", pod="chat-2"}', values: _x102 1x190}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="memory_growth", severity="warning"}', values: 1x276 stale}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="single_node", severity="info"}', values: 1x290}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="node_unreachable", severity="warning"}', values: 1x290}
    alert_rule_test:
      - {eval_time: 23h50m, alertname: CelldWarningFinding, exp_alerts: []}
      - eval_time: 24h
        alertname: CelldWarningFinding
        exp_alerts:
          - exp_labels: {workerapp: chat, code: hot_node, severity: warning}
            exp_annotations:
              summary: chat has had the finding hot_node for a day
              description: There is a fault that will harm users or makes the advice unreliable, on chat-2. The fleet's page has the evidence and the remedy.
              finding_url: ''
              page_url: ''
              runbook_url: ''

  - name: advice down raises nothing, however long it waits
    interval: 1m
    input_series:
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="scale_down", reason="underused"}', values: 1x300}
      - {series: 'celld_current_replicas{job="celld-exporter", workerapp="chat"}', values: 9x300}
      - {series: 'celld_recommended_replicas{job="celld-exporter", workerapp="chat"}', values: 8x300}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 1x300}
    promql_expr_test:
      - {eval_time: 5h, expr: 'count_over_time(ALERTS[5h])', exp_samples: []}

  - name: growth that was declined raises no warning, but another fault of that fleet does
    interval: 1m
    input_series:
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="hold", reason="declined"}', values: 1x1500}
      - {series: 'celld_capacity_waiting{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 1x1500}
      - {series: 'celld_evicting{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 1x1500}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="join_blocked", severity="warning"}', values: 1x1500}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="memory_growth", severity="warning"}', values: 1x1500}
    promql_expr_test:
      - eval_time: 25h
        expr: group by (alertname, code) (count_over_time(ALERTS[25h]))
        exp_samples: [{labels: '{alertname="CelldWarningFinding", code="memory_growth"}', value: 1}]
