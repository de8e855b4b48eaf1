# In each test the fleet chat fires, through two replicas, and the others are near
# misses. The job celld-operator is the operator's copy of the same metric names.
rule_files: [../celld-fleets.yml]
evaluation_interval: 1m

tests:
  - name: lasting queueing, and not brief waits or waits that move between nodes
    interval: 1m
    input_series:
      - {series: 'celld_capacity_waiting{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0"}', values: 4 9 0 2 7 5 0 3 8 1 6 0x10}
      - {series: 'celld_capacity_waiting{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-0"}', values: 4 9 0 2 7 5 0 3 8 1 6 0x10}
      - {series: 'celld_capacity_waiting{job="celld-operator", namespace="prod", workerapp="chat", pod="chat-1"}', values: 5x20}
      - {series: 'celld_capacity_waiting{job="celld-exporter", workerapp="turnover", pod="t-0"}', values: 90 0 0 90 0 0 90 0 0 90 0 0}
      - {series: 'celld_capacity_waiting{job="celld-exporter", workerapp="turnover", pod="t-1"}', values: 0 90 0 0 90 0 0 90 0 0 90 0}
      - {series: 'celld_recommendation_info{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", headline="Add 1 node"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: CelldQueueing, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldQueueing
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: warning}
            exp_annotations:
              summary: Cells are waiting for room in prod/chat
              description: >-
                Advice: Add 1 node. Cells wait at least half the time on 1 node: chat-0.
                By default, celld fails a request that has waited 15 seconds.
              page_url: ''
              runbook_url: ''
      - {eval_time: 16m, alertname: CelldQueueing, exp_alerts: []}

  - name: a dark fleet, and not one that is stopped, flickers or is seen by one replica
    interval: 1m
    input_series:
      - {series: 'celld_state_up{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1 0x19}
      - {series: 'celld_state_up{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1 0x19}
      - {series: 'celld_state_up{job="celld-operator", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1x20}
      - {series: 'celld_state_failure{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0", cause="timeout"}', values: _ 1x19}
      - {series: 'celld_recommendation{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", action="hold", reason="no_data"}', values: _ 1x19}
      - {series: 'celld_recommendation{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", action="hold", reason="no_data"}', values: _ 1x19}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="no-pods", action="hold", reason="no_data"}', values: _ _ 1x18}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="stopped", action="hold", reason="stopped"}', values: 1x20}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="flickers", pod="f-0"}', values: 1 0 1 0 1 0 1 0 1 0 1}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="flickers", action="hold", reason="no_data"}', values: _ 1 stale 1 stale 1 stale 1 stale 1 stale}
      - {series: 'celld_state_up{job="celld-exporter", instance="a", workerapp="half-seen", pod="h-0"}', values: 0x20}
      - {series: 'celld_state_up{job="celld-exporter", instance="b", workerapp="half-seen", pod="h-0"}', values: 1x20}
      - {series: 'celld_recommendation{job="celld-exporter", instance="a", workerapp="half-seen", action="hold", reason="no_data"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: CelldFleetDark, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldFleetDark
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: critical}
            exp_annotations:
              summary: No node of prod/chat answers
              description: 'The fleet is down, or the exporter cannot reach it: chat-0. Most polls fail with the cause "timeout".'
              page_url: ''
              runbook_url: ''
          - exp_labels: {workerapp: no-pods, severity: critical}
            exp_annotations:
              summary: No node of no-pods answers
              description: The fleet is down, or the exporter cannot reach it. No node is being polled.
              page_url: ''
              runbook_url: ''
      - {eval_time: 10m, alertname: CelldNodeSilent, exp_alerts: []}

  - name: a new fleet that takes three minutes to answer, or is deleted before it does, pages nobody
    interval: 1m
    input_series:
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="new", action="hold", reason="no_data"}', values: 1x2 stale}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="new", pod="n-0"}', values: 0x2 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="deleted", action="hold", reason="no_data"}', values: 1 1 stale}
    promql_expr_test:
      - {eval_time: 10m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: a fleet that goes dark and recovers is one page, though its finding comes sooner and stays longer
    interval: 1m
    input_series:
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 1 0x9 1x20}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-1"}', values: 1 0x11 1x18}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-2"}', values: 1 0x12 1x17}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="hold", reason="no_data"}', values: _ 1x9 stale}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="node_unreachable", severity="critical"}', values: _ 1x19 stale}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples: [{labels: '{alertname="CelldFleetDark"}', value: 1}]

  - name: most nodes silent is a page until the fleet is dark, and not when another replica reaches them
    interval: 1m
    input_series:
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 0x20}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-1"}', values: 0x20}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-2"}', values: 1x9 0x10}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="hold", reason="no_data"}', values: _x10 1x10}
      - {series: 'celld_finding{job="celld-exporter", workerapp="chat", code="node_unreachable", severity="critical"}', values: 1x20}
      - {series: 'celld_state_up{job="celld-exporter", instance="a", workerapp="half-seen", pod="h-0"}', values: 0x20}
      - {series: 'celld_state_up{job="celld-exporter", instance="b", workerapp="half-seen", pod="h-0"}', values: 1x20}
      - {series: 'celld_finding{job="celld-exporter", instance="a", workerapp="half-seen", code="node_unreachable", severity="critical"}', values: 1x20}
    promql_expr_test:
      - eval_time: 12m
        expr: &pages count by (alertname, workerapp) (ALERTS{alertstate="firing", severity="critical"})
        exp_samples: [{labels: '{alertname="CelldCriticalFinding", workerapp="chat"}', value: 1}]
      - eval_time: 14m
        expr: *pages
        exp_samples: [{labels: '{alertname="CelldFleetDark", workerapp="chat"}', value: 1}]

  - name: a silent node, and not one that restarts, is still starting, or that only the operator misses
    interval: 1m
    input_series:
      - {series: 'celld_state_up{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1 0x19}
      - {series: 'celld_state_up{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1 0x19}
      - {series: 'celld_state_up{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-1"}', values: 1x20}
      - {series: 'celld_state_up{job="celld-operator", namespace="prod", workerapp="chat", pod="chat-9"}', values: 0x20}
      - {series: 'celld_state_up{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-2"}', values: 1x5 0x4 1x9}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="grown", pod="g-0"}', values: 1x20}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="grown", pod="g-1"}', values: 0x10 1x9}
      - {series: 'celld_finding{job="celld-exporter", workerapp="grown", code="node_unreachable", severity="info"}', values: _x2 1x10 stale}
      - {series: 'celld_state_failure{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0", cause="refused"}', values: _ 1x19}
    alert_rule_test:
      - {eval_time: 6m, alertname: CelldNodeSilent, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldNodeSilent
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, pod: chat-0, severity: warning}
            exp_annotations:
              summary: chat-0 of prod/chat does not answer
              description: Polls of this node fail with the cause "refused", though its peers answer. Its load is unknown, so no removal will be advised.
              page_url: ''
              runbook_url: ''

  - name: a critical finding, and not a warning
    interval: 1m
    input_series:
      - {series: 'celld_finding{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", code="crash_looping", severity="critical"}', values: 1x10}
      - {series: 'celld_finding{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", code="crash_looping", severity="critical"}', values: 1x10}
      - {series: 'celld_finding{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", code="hot_node", severity="warning"}', values: 1x10}
      - {series: 'celld_finding{job="celld-exporter", workerapp="brief", code="nodes_will_not_help", severity="critical"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 2m, alertname: CelldCriticalFinding, exp_alerts: []}
      - eval_time: 3m
        alertname: CelldCriticalFinding
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, code: crash_looping, severity: critical}
            exp_annotations:
              summary: prod/chat has the critical finding crash_looping
              description: Users are being harmed by a fault that resizing will not mend. The fleet's page has the evidence and the remedy.
              page_url: ''
              runbook_url: ''
              finding_url: ''

  - name: the maximum and other blocks are one alert each, and a short rollout is none
    interval: 1m
    input_series:
      - {series: 'celld_recommendation_blocked{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", reason="at_maximum"}', values: 1x20}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", reason="at_maximum"}', values: 1x20}
      - {series: 'celld_max_replicas{job="celld-exporter", instance="a", namespace="prod", workerapp="chat"}', values: 10x20}
      - {series: 'celld_required_replicas{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", signal="cells"}', values: 9x20}
      - {series: 'celld_required_replicas{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", signal="memory"}', values: 12x20}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", instance="a", workerapp="games", reason="quota"}', values: 1x20}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", instance="b", workerapp="games", reason="quota"}', values: 1x20}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", workerapp="rolling", reason="rollout"}', values: 1x7 stale}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", workerapp="peak", reason="at_maximum"}', values: 1x7 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: CelldAtMaximum, exp_alerts: []}
      - {eval_time: 9m, alertname: CelldCapacityBlocked, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldAtMaximum
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: warning}
            exp_annotations:
              summary: prod/chat needs more nodes than its maximum
              description: The fleet cannot grow past maxReplicas, which is 10. The memory signal needs 12.
              page_url: ''
              runbook_url: ''
      - eval_time: 10m
        alertname: CelldCapacityBlocked
        exp_alerts:
          - exp_labels: {workerapp: games, reason: quota, severity: warning}
            exp_annotations:
              summary: 'games cannot get the nodes it needs: quota'
              description: New nodes will not arrive until this block is cleared. The fleet's page says what it is.
              page_url: ''
              runbook_url: ''

  - name: advice up that waits, across a failover and a change of reason, and not advice that was followed
    interval: 1m
    input_series:
      - {series: 'celld_recommendation{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", action="scale_up", reason="memory"}', values: 1x14 stale}
      - {series: 'celld_recommendation{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", action="scale_up", reason="cells"}', values: _x16 1x20}
      - {series: 'celld_current_replicas{job="celld-exporter", instance="b", namespace="prod", workerapp="chat"}', values: 3x35}
      - {series: 'celld_recommended_replicas{job="celld-exporter", instance="b", namespace="prod", workerapp="chat"}', values: 4x35}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="followed", action="scale_up", reason="cells"}', values: 1x20 stale _x3 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="just-in-time", action="scale_up", reason="cells"}', values: 1x29 stale}
      - {series: 'celld_current_replicas{job="celld-exporter", workerapp="just-in-time"}', values: 3x29 4x5}
      - {series: 'celld_recommended_replicas{job="celld-exporter", workerapp="just-in-time"}', values: 4x35}
    alert_rule_test:
      - {eval_time: 29m, alertname: CelldScaleUpUnanswered, exp_alerts: []}
      - eval_time: 30m
        alertname: CelldScaleUpUnanswered
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: warning}
            exp_annotations:
              summary: prod/chat is waiting for someone to add nodes
              description: Nobody has added nodes in 30 minutes. The fleet's page has the command.
              page_url: ''
              runbook_url: ''

  - name: lasting waits page once, across a failover, and not when they are brief, are turnover, or shedding has paged
    interval: 1m
    input_series:
      - {series: 'celld_capacity_waiting{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", pod="chat-0"}', values: 0 7x8 stale}
      - {series: 'celld_capacity_waiting{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-0"}', values: _x11 7x20}
      - {series: 'celld_evicting{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-0"}', values: _x11 4x20}
      - {series: 'celld_capacity_waiting{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", pod="chat-1"}', values: 0x30}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", instance="b", namespace="prod", workerapp="chat", reason="quota"}', values: 1x30}
      - {series: 'celld_capacity_waiting{job="celld-exporter", workerapp="brief", pod="b-0"}', values: 0 9 9 0x5 9 0x2 9 0x19}
      - {series: 'celld_capacity_waiting{job="celld-exporter", workerapp="turnover", pod="t-0"}', values: 2x30}
      - {series: 'celld_evicting{job="celld-exporter", workerapp="turnover", pod="t-0"}', values: 2x30}
      - {series: 'celld_capacity_waiting{job="celld-exporter", workerapp="sheds", pod="s-0"}', values: 9x30}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="sheds", pod="s-0"}', values: 1x30}
    promql_expr_test:
      - eval_time: 30m
        expr: &all-pages count by (alertname, workerapp) (count_over_time(ALERTS{alertstate="firing", severity="critical"}[1h]))
        exp_samples:
          - {labels: '{alertname="CelldUrgentAdvice", workerapp="chat"}', value: 1}
          - {labels: '{alertname="CelldShedding", workerapp="sheds"}', value: 1}
      - {eval_time: 20m, expr: 'sum(count_over_time(ALERTS{alertname="CelldUrgentAdvice"}[1h]))', exp_samples: [{labels: '{}', value: 17}]}
    alert_rule_test:
      - {eval_time: 3m, alertname: CelldUrgentAdvice, exp_alerts: []}
      - eval_time: 4m
        alertname: CelldUrgentAdvice
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: critical}
            exp_annotations:
              summary: prod/chat is short of room, and requests wait
              description: >-
                Cells are waiting for room: chat-0. By default, celld fails a request that has waited 15 seconds.
                Adding nodes is blocked: quota.
              page_url: ''
              runbook_url: ''

  - name: a full node that thrashes, and not one that is only full, has room, latched once, or evicts a handful
    interval: 1m
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", workerapp="chat", pod="chat-0", team="games"}', values: &now-and-then 0 1 0 0 1 0x15}
      - {series: 'celld_headroom{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 0x20}
      - {series: 'celld_resident_cells{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 190x20}
      - {series: 'celld_stops_total{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: 0+80x20}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="hold", reason="declined"}', values: 1x20}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="full", pod="f-0"}', values: *now-and-then}
      - {series: 'celld_resident_cells{job="celld-exporter", workerapp="full", pod="f-0"}', values: 190x20}
      - {series: 'celld_evictions_total{job="celld-exporter", workerapp="full", pod="f-0"}', values: 0+3x20}
      - {series: 'celld_stops_total{job="celld-exporter", workerapp="full", pod="f-0"}', values: 0+80x20}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="roomy", pod="r-0"}', values: *now-and-then}
      - {series: 'celld_headroom{job="celld-exporter", workerapp="roomy", pod="r-0"}', values: 1x20}
      - {series: 'celld_resident_cells{job="celld-exporter", workerapp="roomy", pod="r-0"}', values: 90x20}
      - {series: 'celld_evictions_total{job="celld-exporter", workerapp="roomy", pod="r-0"}', values: 0+80x20}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="once", pod="o-0"}', values: 0 1 0x18}
      - {series: 'celld_resident_cells{job="celld-exporter", workerapp="once", pod="o-0"}', values: 190x20}
      - {series: 'celld_evictions_total{job="celld-exporter", workerapp="once", pod="o-0"}', values: 0+80x20}
      - {series: 'celld_shedding{job="celld-exporter", workerapp="tiny", pod="t-0"}', values: *now-and-then}
      - {series: 'celld_resident_cells{job="celld-exporter", workerapp="tiny", pod="t-0"}', values: 1x20}
      - {series: 'celld_evictions_total{job="celld-exporter", workerapp="tiny", pod="t-0"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 8m, alertname: CelldThrashing, exp_alerts: []}
      - eval_time: 15m
        alertname: CelldThrashing
        exp_alerts:
          - exp_labels: {workerapp: chat, team: games, severity: critical}
            exp_annotations:
              summary: chat is thrashing
              description: >-
                1 full node keeps evicting cells that are in use, so many requests wait for a cold start.
                The calendar's ceiling (atMost) is why no nodes are advised.
              page_url: ''
              runbook_url: ''

  - name: most fleets dark fires before each fleet's own alert and outlasts it, and a stopped fleet does not count
    interval: 1m
    input_series:
      - {series: 'celld_state_up{job="celld-exporter", workerapp="chat", pod="chat-0"}', values: &outage 1 0x9 1x10}
      - {series: 'celld_state_up{job="celld-exporter", workerapp="games", pod="games-0"}', values: *outage}
      - {series: 'celld_state_failure{job="celld-exporter", workerapp="games", pod="games-0", cause="timeout"}', values: &dark _ 1x9 stale}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="chat", action="hold", reason="no_data"}', values: *dark}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="games", action="hold", reason="no_data"}', values: *dark}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="fine", action="hold", reason="steady"}', values: 1x20}
      - {series: 'celld_recommendation{job="celld-exporter", workerapp="stopped", action="hold", reason="stopped"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 4m, expr: *pages, exp_samples: &only-most [{labels: '{alertname="CelldMostFleetsDark"}', value: 1}]}
      - {eval_time: 11m, expr: *pages, exp_samples: *only-most}
      - {eval_time: 12m, expr: *pages, exp_samples: []}
    alert_rule_test:
      - {eval_time: 3m, alertname: CelldMostFleetsDark, exp_alerts: []}
      - eval_time: 4m
        alertname: CelldMostFleetsDark
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Most celld fleets do not answer
              description: >-
                No node answers in 2 fleets. Look first at the network between the exporter and the nodes, and at what they share.
                Most polls fail with the cause "timeout".
              page_url: ''
              runbook_url: ''

  - name: half the fleets dark is not most, nor is the only fleet, nor a fault of three minutes
    interval: 1m
    input_series:
      - {series: 'celld_recommendation{job="celld-exporter", cluster="half", workerapp="a", action="hold", reason="no_data"}', values: 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="half", workerapp="b", action="hold", reason="no_data"}', values: 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="half", workerapp="c", action="hold", reason="steady"}', values: 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="half", workerapp="d", action="hold", reason="steady"}', values: 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="lone", workerapp="e", action="hold", reason="no_data"}', values: 1x10}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="brief", workerapp="f", action="hold", reason="no_data"}', values: _ 1x2 stale}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="brief", workerapp="g", action="hold", reason="no_data"}', values: _ 1x2 stale}
      - {series: 'celld_state_up{job="celld-exporter", cluster="brief", workerapp="f", pod="f-0"}', values: 1 0x2 1x10}
      - {series: 'celld_state_up{job="celld-exporter", cluster="brief", workerapp="g", pod="g-0"}', values: 1 0x2 1x10}
    promql_expr_test:
      - eval_time: 10m
        expr: *all-pages
        exp_samples:
          - {labels: '{alertname="CelldFleetDark", workerapp="a"}', value: 1}
          - {labels: '{alertname="CelldFleetDark", workerapp="b"}', value: 1}
          - {labels: '{alertname="CelldFleetDark", workerapp="e"}', value: 1}

  - name: a fleet that vanishes, and not one that moves to another replica, returns, or goes with its exporter
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", instance="a"}', values: 1x200}
      - {series: 'celld_recommendation{job="celld-exporter", instance="a", namespace="prod", workerapp="chat", action="hold", reason="steady"}', values: 1x9 stale}
      - {series: 'celld_recommendation{job="celld-exporter", instance="a", workerapp="moves", action="hold", reason="steady"}', values: 1x9 stale}
      - {series: 'celld_recommendation{job="celld-exporter", instance="b", workerapp="moves", action="hold", reason="churn"}', values: _x11 1x190}
      - {series: 'celld_recommendation{job="celld-exporter", instance="a", workerapp="returns", action="hold", reason="steady"}', values: 1x9 stale _x13 1x180}
      - {series: 'up{job="celld-exporter", cluster="down", instance="c"}', values: 1x9 0x190}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="down", instance="c", workerapp="chat", action="hold", reason="steady"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 25m, alertname: CelldFleetVanished, exp_alerts: []}
      - eval_time: 27m
        alertname: CelldFleetVanished
        exp_alerts:
          - exp_labels: {namespace: prod, workerapp: chat, severity: warning}
            exp_annotations:
              summary: prod/chat is no longer watched
              description: >-
                The exporter no longer finds this fleet, so no other alert about it can fire.
                If it was removed or renamed on purpose, do nothing: this alert ends 3 hours after it was last seen.
              page_url: ''
              runbook_url: ''
      - {eval_time: 3h10m, alertname: CelldFleetVanished, exp_alerts: []}
