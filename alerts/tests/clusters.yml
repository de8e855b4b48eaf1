# One store holds two clusters, and both have a fleet prod/chat. Unless a test says
# otherwise, east has the fault, and west has what would hide it if the two were mixed.
rule_files: [../celld-exporter.yml, ../celld-fleets.yml]
evaluation_interval: 1m

tests:
  - name: each cluster's page has its own advice, nodes, links and chosen labels, and none of the scrape's
    interval: 1m
    input_series:
      - {series: 'celld_shedding{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", instance="a", node="m1", container="c", endpoint="http", service="s", prometheus_replica="0", team="games", tier="1", pod="chat-0"}', values: 1x5}
      - {series: 'celld_shedding{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", instance="b", node="m2", container="c", endpoint="http", service="s", prometheus_replica="1", team="games", tier="1", pod="chat-0"}', values: 1x5}
      - {series: 'celld_shedding{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", pod="chat-7"}', values: 1x5}
      - {series: 'celld_finding{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", instance="a", team="games", code="crash_looping", severity="critical"}', values: 1x5}
      - {series: 'celld_finding_node_info{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", code="crash_looping", pod="chat-0"}', values: 1x5}
      - {series: 'celld_finding_node_info{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", code="crash_looping", pod="chat-1"}', values: 1x5}
      - {series: 'celld_finding_node_info{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", code="hot_node", pod="chat-2"}', values: 1x5}
      - {series: 'celld_finding_node_info{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", code="crash_looping", pod="chat-7"}', values: 1x5}
      - {series: 'celld_recommendation_info{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", headline="Add 3 nodes"}', values: 1x5}
      - {series: 'celld_recommendation_info{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", headline="Raise the maximum"}', values: 1x5}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", reason="at_maximum"}', values: 1x5}
      - {series: 'celld_page_info{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", url="https://east.example/fleet?namespace=prod&fleet=chat"}', values: 1x5}
      - {series: 'celld_page_info{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", url="https://west.example/fleet?namespace=prod&fleet=chat"}', values: 1x5}
      - {series: 'celld_exporter_web_info{job="celld-exporter", cluster="east", url="https://east.example"}', values: 1x5}
      - {series: 'celld_exporter_web_info{job="celld-exporter", cluster="west", url="https://west.example"}', values: 1x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: CelldShedding
        exp_alerts:
          - exp_labels: {cluster: east, namespace: prod, workerapp: chat, team: games, tier: '1', severity: critical}
            exp_annotations:
              summary: prod/chat is shedding cells
              description: 'Advice: Add 3 nodes. In the last 10 minutes, 1 node ran short of memory and refused new cells: chat-0.'
              page_url: https://east.example/fleet?namespace=prod&fleet=chat
              runbook_url: https://east.example/docs/runbooks#celldshedding
          - exp_labels: {cluster: west, namespace: prod, workerapp: chat, severity: critical}
            exp_annotations:
              summary: prod/chat is shedding cells
              description: >-
                Advice: Raise the maximum. In the last 10 minutes, 1 node ran short of memory and refused new cells: chat-7.
                Adding nodes is blocked: at_maximum.
              page_url: https://west.example/fleet?namespace=prod&fleet=chat
              runbook_url: https://west.example/docs/runbooks#celldshedding
      - eval_time: 3m
        alertname: CelldCriticalFinding
        exp_alerts:
          - exp_labels: {cluster: east, namespace: prod, workerapp: chat, team: games, code: crash_looping, severity: critical}
            exp_annotations:
              summary: prod/chat has the critical finding crash_looping
              description: >-
                Users are being harmed by a fault that resizing will not mend, on chat-0, chat-1.
                The fleet's page has the evidence and the remedy. Advice on size: Add 3 nodes.
              page_url: https://east.example/fleet?namespace=prod&fleet=chat
              finding_url: https://east.example/docs/findings#crash_looping
              runbook_url: https://east.example/docs/runbooks#celldcriticalfinding

  - name: a dark fleet pages, though its namesake answers
    interval: 1m
    input_series:
      - {series: 'celld_recommendation{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", action="hold", reason="no_data"}', values: 1x20}
      - {series: 'celld_state_up{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", pod="chat-0"}', values: 0x20}
      - {series: 'celld_state_up{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1x20}
    promql_expr_test:
      - eval_time: 15m
        expr: &fleet-alerts count by (alertname, cluster, team) (ALERTS{alertstate="firing", alertname!~"CelldExporter.*"})
        exp_samples: [{labels: '{alertname="CelldFleetDark", cluster="east", team="games"}', value: 1}]

  - name: every other alert about a fleet keeps its cluster and team
    interval: 1m
    input_series:
      - {series: 'celld_state_up{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", pod="chat-0"}', values: 0x30}
      - {series: 'celld_state_up{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", pod="chat-1"}', values: 1x30}
      - {series: 'celld_state_up{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", pod="chat-0"}', values: 1x30}
      - {series: 'celld_finding{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", code="node_unreachable", severity="info"}', values: 1x30}
      - {series: 'celld_recommendation_urgent{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games"}', values: 1x30}
      - {series: 'celld_capacity_waiting{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", pod="chat-1"}', values: 4x30}
      - {series: 'celld_capacity_waiting{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", pod="chat-1"}', values: 0x30}
      - {series: 'celld_shedding{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", pod="chat-1"}', values: 1x30}
      - {series: 'celld_shedding{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", pod="chat-1"}', values: 0x24 1 0x4}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", reason="at_maximum"}', values: 1x30}
      - {series: 'celld_recommendation_blocked{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", reason="quota"}', values: 1x30}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", action="scale_up", reason="queueing"}', values: 1x30}
      - {series: 'celld_recommended_replicas{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat"}', values: 3x30}
      - {series: 'celld_current_replicas{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat"}', values: 3x30}
    promql_expr_test:
      - eval_time: 30m
        expr: *fleet-alerts
        exp_samples:
          - {labels: '{alertname="CelldShedding", cluster="west"}', value: 1}
          - {labels: '{alertname="CelldNodeSilent", cluster="east", team="games"}', value: 1}
          - {labels: '{alertname="CelldUrgentAdvice", cluster="east", team="games"}', value: 1}
          - {labels: '{alertname="CelldQueueing", cluster="east", team="games"}', value: 1}
          - {labels: '{alertname="CelldAtMaximum", cluster="east", team="games"}', value: 1}
          - {labels: '{alertname="CelldCapacityBlocked", cluster="east", team="games"}', value: 1}
          - {labels: '{alertname="CelldScaleUpUnanswered", cluster="east", team="games"}', value: 1}

  - name: a fleet vanishes from east, and not from west, where its whole shard is gone
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", cluster="east"}', values: 1x30}
      - {series: 'up{job="celld-exporter", cluster="west"}', values: 1x30}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="east", namespace="prod", workerapp="chat", team="games", action="hold", reason="steady"}', values: 1 stale}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="west", namespace="prod", workerapp="chat", action="hold", reason="steady"}', values: 1x30}
      - {series: 'celld_recommendation{job="celld-exporter", cluster="west", workerapp="other", action="hold", reason="steady"}', values: 1 stale}
      - {series: 'celld_exporter_shards{job="celld-exporter", cluster="west"}', values: 2x30}
      - {series: 'celld_exporter_leader{job="celld-exporter", cluster="west", shard="0"}', values: 1x30}
    promql_expr_test:
      - {eval_time: 30m, expr: *fleet-alerts, exp_samples: [{labels: '{alertname="CelldFleetVanished", cluster="east", team="games"}', value: 1}]}

  - name: every alert about the exporter keeps its cluster, though both have an instance a
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", cluster="east", instance="a"}', values: 1 0x3 1 0x3 1 0x3 1 0x3 1 0x3 1}
      - {series: 'up{job="celld-exporter", cluster="east", instance="b"}', values: 0x25}
      - {series: 'up{job="celld-exporter", cluster="east", instance="c"}', values: 1x25}
      - {series: 'up{job="celld-exporter", cluster="west", instance="a"}', values: 1x25}
      - {series: 'up{job="celld-exporter", cluster="west", instance="b"}', values: 1x25}
      - {series: 'celld_exporter_shards{job="celld-exporter", cluster="east", instance="a"}', values: 1x25}
      - {series: 'celld_exporter_leader{job="celld-exporter", cluster="east", instance="a", shard="0"}', values: 0x25}
      - {series: 'celld_exporter_leader{job="celld-exporter", cluster="west", instance="a", shard="0"}', values: 1x25}
      - {series: 'celld_exporter_fleets{job="celld-exporter", cluster="east", instance="a"}', values: 0x25}
      - {series: 'celld_exporter_fleets{job="celld-exporter", cluster="west", instance="a"}', values: 2x25}
      - {series: 'celld_exporter_config_last_reload_successful{job="celld-exporter", cluster="east", instance="a"}', values: 0x25}
      - {series: 'celld_exporter_config_last_reload_successful{job="celld-exporter", cluster="west", instance="a"}', values: 1x25}
      - {series: 'celld_exporter_polls_total{job="celld-exporter", cluster="east", instance="a"}', values: 0+10x25}
      - {series: 'celld_exporter_polls_missed_total{job="celld-exporter", cluster="east", instance="a"}', values: 0+10x25}
      - {series: 'celld_exporter_kubernetes_watch_up{job="celld-exporter", cluster="east", instance="a", resource="pods"}', values: 0x25}
      - {series: 'celld_exporter_kubernetes_watch_up{job="celld-exporter", cluster="west", instance="a", resource="pods"}', values: 1x25}
      - {series: 'celld_exporter_history_healthy{job="celld-exporter", cluster="east", instance="a"}', values: 0x25}
    promql_expr_test:
      - eval_time: 25m
        expr: &all-alerts count by (alertname, cluster) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="CelldExporterScrapesFailing", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterReplicaDown", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterNoLeader", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterNoFleets", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterReloadFailed", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterPollsLate", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterDiscoveryStale", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterHistoryNotWritten", cluster="east"}', value: 1}

  - name: an exporter that is down or gone is one page for its cluster, and one that gained the label is none
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", cluster="east", instance="a"}', values: 1 stale}
      - {series: 'up{job="celld-exporter", instance="a"}', values: 1 stale}
      - {series: 'up{job="celld-exporter", cluster="west", instance="a"}', values: _ 1x9 0x10}
    promql_expr_test:
      - {eval_time: 10m, expr: *all-alerts, exp_samples: [{labels: '{alertname="CelldExporterAbsent", cluster="east"}', value: 1}]}
      - eval_time: 20m
        expr: *all-alerts
        exp_samples:
          - {labels: '{alertname="CelldExporterAbsent", cluster="east"}', value: 1}
          - {labels: '{alertname="CelldExporterAbsent", cluster="west"}', value: 1}
