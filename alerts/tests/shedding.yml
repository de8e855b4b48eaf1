# Run with: promtool test rules alerts/tests/*.yml
#
# Instances a and b are two replicas of the exporter. The job celld-operator is
# the operator's copy of the same metric names.
rule_files: [../celld-fleets.yml]
evaluation_interval: 15s

tests:
  - name: lasting shedding is one page, whatever the nodes, replicas and copies
    interval: 15s
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0"}', values: 0x3 1x39 0x60}
      - {series: 'celld_shedding{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-0"}', values: 0x3 1x39 0x60}
      - {series: 'celld_shedding{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-1"}', values: 0x7 1x9 0x86}
      - {series: 'celld_shedding{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-1"}', values: 0x7 1x9 0x86}
      - {series: 'celld_shedding{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-2"}', values: 0x104}
      - {series: 'celld_shedding{job="celld-operator", namespace="prod", workerapp="chat", pod="chat-2"}', values: 1x104}
      - {series: 'celld_shedding{job="celld-operator", namespace="prod", workerapp="other", pod="other-0"}', values: 1x104}
      - {series: 'celld_recommendation_info{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", headline="Add 2 nodes"}', values: 1x104}
      - {series: 'celld_recommendation_info{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", headline="Add 2 nodes"}', values: 1x104}
    promql_expr_test:
      - {eval_time: 1m45s, expr: 'ALERTS{alertname="CelldShedding"}', exp_samples: []}
      - eval_time: 2m
        expr: count by (alertstate) (ALERTS{alertname="CelldShedding"})
        exp_samples: [{labels: '{alertstate="pending"}', value: 1}]
      - eval_time: 20m30s
        expr: count by (alertstate) (ALERTS{alertname="CelldShedding"})
        exp_samples: [{labels: '{alertstate="firing"}', value: 1}]
    alert_rule_test:
      - {eval_time: 2m45s, alertname: CelldShedding, exp_alerts: []}
      - eval_time: 3m
        alertname: CelldShedding
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: critical}
            exp_annotations:
              summary: prod/chat is shedding cells
              description: 'Advice: Add 2 nodes. In the last 10 minutes, 2 nodes ran short of memory and refused new cells: chat-0, chat-1.'
              page_url: ''
              runbook_url: ''
      - {eval_time: 21m, alertname: CelldShedding, exp_alerts: []}

  - name: a fleet with no namespace and an awkward name gets its own figures
    interval: 1m
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="a\"b\\(.*", pod="10.0.0.1:8081"}', values: 1x5}
      - {series: 'celld_recommendation_info{job="celld-exporter", namespace="prod", workerapp="a\"b\\(.*", headline="A namesake"}', values: 1x5}
      - {series: 'celld_recommendation_info{job="celld-exporter", workerapp="a\"b\\(.*", headline="Raise the maximum"}', values: 1x5}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", workerapp="a\"b\\(.*", reason="at_maximum"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: CelldShedding
        exp_alerts:
          - exp_labels: {workerapp: 'a"b\(.*', severity: critical}
            exp_annotations:
              summary: 'a"b\(.* is shedding cells'
              description: >-
                Advice: Raise the maximum. In the last 10 minutes, 1 node ran short of memory and refused new cells: 10.0.0.1:8081.
                Adding nodes is blocked: at_maximum.
              page_url: ''
              runbook_url: ''

  - name: a lone blip of half a minute never pages, though two replicas see it
    interval: 15s
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", instance="a", workerapp="chat", pod="chat-0"}', values: 0x3 1 1 0x80}
      - {series: 'celld_shedding{job="celld-exporter", instance="b", workerapp="chat", pod="chat-0"}', values: 0x3 1 1 0x80}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertstate) (count_over_time(ALERTS[20m]))
        exp_samples: []

  - name: the page names five nodes at most
    interval: 1m
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="g"}', values: 1x2}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="f"}', values: 1x2}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="e"}', values: 1x2}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="d"}', values: 1x2}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="c"}', values: 1x2}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="b"}', values: 1x2}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="a"}', values: 1x2}
    alert_rule_test:
      - eval_time: 2m
        alertname: CelldShedding
        exp_alerts:
          - exp_labels: {workerapp: chat, severity: critical}
            exp_annotations:
              summary: chat is shedding cells
              description: 'In the last 10 minutes, 7 nodes ran short of memory and refused new cells: a, b, c, d, e and more.'
              page_url: ''
              runbook_url: ''

  - name: brief latches never page, however often, and though every scrape finds one on some node
    interval: 15s
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 1 0x18 1 0x18 1 0x18 1 0x18 1 0x18}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="games", pod="games-0"}', values: 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="games", pod="games-1"}', values: 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 0}
    promql_expr_test: &never-firing
      - {eval_time: 25m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: nor do they when scrapes are a minute apart
    interval: 1m
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="games", pod="games-0"}', values: 0 1 0 1 0 1 0 1 0 1 0}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="games", pod="games-1"}', values: 0 0 1 0 1 0 1 0 1 0 0}
    promql_expr_test: *never-firing

  - name: a latch that lasts pages within its two minutes among brief ones, which do not prolong the page
    interval: 15s
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 0x19 1x19 0x79}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="chat-2"}', values: 0x13 1 0 1 0 1 0x100}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="chat-1"}', values: 0x12 1 0 1 0 1 0 1 0x18 1 0x19 1 0x15 1 0x19 1 0x19}
    promql_expr_test:
      - {eval_time: 7m, expr: &firing 'count(ALERTS{alertstate="firing"})', exp_samples: [{labels: '{}', value: 1}]}
      - {eval_time: 19m, expr: *firing, exp_samples: [{labels: '{}', value: 1}]}
      - {eval_time: 20m15s, expr: *firing, exp_samples: []}

  - name: a ceiling does not stop the page, which names it
    interval: 1m
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 1x5}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="hold", reason="declined"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: CelldShedding
        exp_alerts:
          - exp_labels: {workerapp: chat, severity: critical}
            exp_annotations:
              summary: chat is shedding cells
              description: >-
                In the last 10 minutes, 1 node ran short of memory and refused new cells: chat-0.
                The calendar's ceiling (atMost) is why no nodes are advised.
              page_url: ''
              runbook_url: ''

  - name: the page outlasts a failover, with its link
    interval: 15s
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", instance="a", workerapp="chat", pod="chat-0"}', values: 1x12 stale}
      - {series: 'celld_shedding{job="celld-exporter", instance="b", workerapp="chat", pod="chat-0"}', values: _x20 1x20}
      - {series: 'celld_page_info{job="celld-exporter", instance="a", workerapp="chat", url="https://a.example/fleet?fleet=chat"}', values: 1x12 stale}
    promql_expr_test:
      - eval_time: 10m
        expr: sum(count_over_time(ALERTS{alertname="CelldShedding", alertstate="firing"}[1h]))
        exp_samples: [{labels: '{}', value: 33}]
    alert_rule_test:
      - eval_time: 4m
        alertname: CelldShedding
        exp_alerts:
          - exp_labels: {workerapp: chat, severity: critical}
            exp_annotations:
              summary: chat is shedding cells
              description: 'In the last 10 minutes, 1 node ran short of memory and refused new cells: chat-0.'
              page_url: https://a.example/fleet?fleet=chat
              runbook_url: ''
