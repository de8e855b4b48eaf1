# Instances a and b are two replicas. Where one fires, the other is the near miss.
rule_files: [../celld-exporter.yml]
evaluation_interval: 1m

tests:
  - name: absent once both replicas are gone, though the operator is up
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", instance="a"}', values: 0x30}
      - {series: 'up{job="celld-exporter", instance="b"}', values: 1x9 stale}
      - {series: 'up{job="celld-operator", instance="c"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: CelldExporterAbsent, exp_alerts: []}
      - {eval_time: 20m, alertname: CelldExporterNoLeader, exp_alerts: []}
      - eval_time: 15m
        alertname: CelldExporterAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus cannot scrape celld-exporter
              description: >-
                No replica has answered for 5 minutes, so no alert about a celld fleet can fire. The fleets may be fine.
                Read the error on Prometheus's targets page, then the exporter's log, and start it or mend the scrape.
                Meanwhile "celld-exporter status", with the exporter's own flags, polls the fleets directly.

  - name: absent when there has never been a target
    interval: 1m
    promql_expr_test:
      - {eval_time: 5m, expr: &firing 'count by (alertname, instance) (ALERTS{alertstate="firing"})', exp_samples: [{labels: '{alertname="CelldExporterAbsent"}', value: 1}]}

  - name: a standby that is down, and not one that restarts, or the last replica
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", instance="a"}', values: 1x19 0x20}
      - {series: 'up{job="celld-exporter", instance="b"}', values: 0x40}
      - {series: 'up{job="celld-exporter", instance="restarts"}', values: 1 0x12 1x5 0x20}
      - {series: 'celld_exporter_web_info{job="celld-exporter", instance="a", url="https://ops.example/celld"}', values: 1x19 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: CelldExporterReplicaDown, exp_alerts: []}
      - eval_time: 17m
        alertname: CelldExporterReplicaDown
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations:
              summary: celld-exporter at b is down
              description: &no-standby >-
                Another replica still answers, but there may be no standby left to take over from it.
                Look at the missing replica's log, or at its pod's events.
              runbook_url: https://ops.example/celld/docs/runbooks#celldexporterreplicadown
    promql_expr_test:
      - {eval_time: 40m, expr: *firing, exp_samples: [{labels: '{alertname="CelldExporterAbsent"}', value: 1}]}

  - name: a standby whose target has gone, and not one that is replaced with an overlap
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", instance="a"}', values: 1x90}
      - {series: 'up{job="celld-exporter", instance="b"}', values: 1x21 stale}
      - {series: 'up{job="celld-exporter", instance="new-b"}', values: _x18 1x41 stale}
    alert_rule_test:
      - {eval_time: 59m, alertname: CelldExporterReplicaDown, exp_alerts: []}
      - {eval_time: 74m, alertname: CelldExporterReplicaDown, exp_alerts: []}
      - eval_time: 75m
        alertname: CelldExporterReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A replica of celld-exporter has gone, description: *no-standby, runbook_url: ''}

  - name: a replica that was removed on purpose is forgotten within two hours
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", instance="a"}', values: 1x160}
      - {series: 'up{job="celld-exporter", instance="b"}', values: 1x29 stale}
    alert_rule_test:
      - {eval_time: 2h31m, alertname: CelldExporterReplicaDown, exp_alerts: []}

  - name: a cluster that goes while it has nodes pages, and one that was retired does not
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", cluster="stays", instance="a"}', values: 1x30}
      - {series: 'up{job="celld-exporter", cluster="lost", instance="a"}', values: 1x9 stale}
      - {series: 'celld_exporter_nodes{job="celld-exporter", cluster="lost", instance="a"}', values: 3x9 stale}
      - {series: 'up{job="celld-exporter", cluster="retired", instance="a"}', values: 1x9 stale}
      - {series: 'celld_exporter_nodes{job="celld-exporter", cluster="retired", instance="a"}', values: 3x7 0 0 stale}
    promql_expr_test:
      - {eval_time: 30m, expr: 'count by (cluster) (ALERTS{alertname="CelldExporterAbsent"})', exp_samples: [{labels: '{cluster="lost"}', value: 1}]}

  - name: one scrape in five answered, and not one in five missed, or one long outage
    interval: 1m
    input_series:
      - {series: 'up{job="celld-exporter", instance="a"}', values: 1 0x3 1 0x3 1 0x3 1 0x3 1 0x3 1 0x3 1}
      - {series: 'up{job="celld-exporter", instance="b"}', values: 1x3 0 1x3 0 1x3 0 1x3 0 1x3 0 1x3 0 1}
      - {series: 'up{job="celld-exporter", instance="outage"}', values: 1x4 0x8 1x16}
    alert_rule_test:
      - {eval_time: 15m, alertname: CelldExporterScrapesFailing, exp_alerts: []}
      - eval_time: 21m
        alertname: CelldExporterScrapesFailing
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: celld-exporter at a answers only some scrapes
              description: >-
                Fewer than 70% of scrapes succeed, so alerts about celld fleets may be late or missing.
                Read the error on Prometheus's targets page, and see whether the exporter keeps restarting or is short of CPU or memory.
              runbook_url: ''
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, instance) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        exp_samples: [{labels: '{alertname="CelldExporterScrapesFailing", instance="a"}', value: 1}]

  - name: two standbys, and not a failover
    interval: 1m
    input_series:
      - {series: 'celld_exporter_leader{job="celld-exporter", instance="a", shard="0"}', values: 1 1 0x28}
      - {series: 'celld_exporter_leader{job="celld-exporter", instance="b", shard="0"}', values: 0x3 1x5 0x20}
      - {series: 'celld_exporter_shards{job="celld-exporter", instance="a"}', values: 1x30}
      - {series: 'celld_exporter_shards{job="celld-exporter", instance="b"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 8m, alertname: CelldExporterNoLeader, exp_alerts: []}
      - eval_time: 15m
        alertname: CelldExporterNoLeader
        exp_alerts: &no-leader
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: celld-exporter has a shard with no leader
              description: No replica exports the fleets of 1 shard, so no alert about those fleets can fire.
              runbook_url: ''

  - name: a shard that is gone, though another has two leaders
    interval: 1m
    input_series:
      - {series: 'celld_exporter_leader{job="celld-exporter", instance="a", shard="0"}', values: 1x10}
      - {series: 'celld_exporter_leader{job="celld-exporter", instance="b", shard="0"}', values: 1x10}
      - {series: 'celld_exporter_shards{job="celld-exporter", instance="a"}', values: 2x10}
    alert_rule_test:
      - {eval_time: 5m, alertname: CelldExporterNoLeader, exp_alerts: *no-leader}

  - name: no fleet anywhere, and not one empty shard
    interval: 1m
    input_series:
      - {series: 'celld_exporter_fleets{job="celld-exporter", instance="a"}', values: 0x40}
      - {series: 'celld_exporter_fleets{job="celld-exporter", instance="b"}', values: 2x19 0x20}
    alert_rule_test:
      - {eval_time: 34m, alertname: CelldExporterNoFleets, exp_alerts: []}
      - eval_time: 35m
        alertname: CelldExporterNoFleets
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: celld-exporter has found no fleet
              description: The exporter is running but watches nothing, so no alert about a celld fleet can fire.
              runbook_url: ''

  - name: a bad reload, and not one that is soon mended
    interval: 1m
    input_series:
      - {series: 'celld_exporter_config_last_reload_successful{job="celld-exporter", instance="a"}', values: 0x15}
      - {series: 'celld_exporter_config_last_reload_successful{job="celld-exporter", instance="b"}', values: 0x9 1x5}
    alert_rule_test:
      - {eval_time: 9m, alertname: CelldExporterReloadFailed, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldExporterReloadFailed
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: celld-exporter at a refused its new configuration
              description: It goes on with the last good one, and will not start again until the file is mended.
              runbook_url: ''

  - name: polls that are missed or have stopped, and not a few misses, no nodes or a long interval
    interval: 1m
    input_series:
      - {series: 'celld_exporter_polls_total{job="celld-exporter", instance="a"}', values: 0+100x20}
      - {series: 'celld_exporter_polls_missed_total{job="celld-exporter", instance="a"}', values: 0+6x20}
      - {series: 'celld_exporter_polls_total{job="celld-exporter", instance="b"}', values: 0+100x20}
      - {series: 'celld_exporter_polls_missed_total{job="celld-exporter", instance="b"}', values: 0+4x20}
      - {series: 'celld_exporter_polls_total{job="celld-exporter", instance="stopped"}', values: 7x20}
      - {series: 'celld_exporter_nodes{job="celld-exporter", instance="stopped"}', values: 3x20}
      - {series: 'celld_exporter_poll_interval_seconds{job="celld-exporter", instance="stopped"}', values: 15x20}
      - {series: 'celld_exporter_polls_total{job="celld-exporter", instance="empty"}', values: 0x20}
      - {series: 'celld_exporter_nodes{job="celld-exporter", instance="empty"}', values: 0x20}
      - {series: 'celld_exporter_poll_interval_seconds{job="celld-exporter", instance="empty"}', values: 15x20}
      - {series: 'celld_exporter_polls_total{job="celld-exporter", instance="hourly"}', values: 3x20}
      - {series: 'celld_exporter_nodes{job="celld-exporter", instance="hourly"}', values: 3x20}
      - {series: 'celld_exporter_poll_interval_seconds{job="celld-exporter", instance="hourly"}', values: 3600x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: CelldExporterPollsLate, exp_alerts: []}
      - eval_time: 15m
        alertname: CelldExporterPollsLate
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: celld-exporter at a is behind with its polls
              description: &late It skips polls that are due, so its metrics and advice lag and short episodes go unseen.
              runbook_url: ''
          - exp_labels: {instance: stopped, severity: warning}
            exp_annotations:
              summary: celld-exporter at stopped is behind with its polls
              description: *late
              runbook_url: ''

  - name: stale discovery is one alert for all fleets, and a short outage is none
    interval: 1m
    input_series:
      - {series: 'celld_exporter_discovery_stale{job="celld-exporter", instance="a", namespace="prod", workerapp="chat"}', values: 1x15}
      - {series: 'celld_exporter_discovery_stale{job="celld-exporter", instance="a", namespace="prod", workerapp="games"}', values: 1x15}
      - {series: 'celld_exporter_discovery_stale{job="celld-exporter", instance="a", workerapp="listed"}', values: 0x15}
      - {series: 'celld_exporter_discovery_stale{job="celld-exporter", instance="b", namespace="prod", workerapp="chat"}', values: 1x7 0x7}
    alert_rule_test:
      - {eval_time: 9m, alertname: CelldExporterDiscoveryStale, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldExporterDiscoveryStale
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: celld-exporter at a cannot refresh its lists of nodes
              description: It polls the last known nodes of 2 fleets. New nodes go unseen, and no removal will be advised.
              runbook_url: ''

  - name: pods that cannot be listed, though no known fleet is stale, and not another resource
    interval: 1m
    input_series:
      - {series: 'celld_exporter_discovery_stale{job="celld-exporter", instance="a", namespace="prod", workerapp="chat"}', values: 0x15}
      - {series: 'celld_exporter_kubernetes_watch_up{job="celld-exporter", instance="a", resource="pods"}', values: 0x15}
      - {series: 'celld_exporter_kubernetes_watch_up{job="celld-exporter", instance="b", resource="pods"}', values: 1x15}
      - {series: 'celld_exporter_kubernetes_watch_up{job="celld-exporter", instance="b", resource="events"}', values: 0x15}
    alert_rule_test:
      - eval_time: 10m
        alertname: CelldExporterDiscoveryStale
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: celld-exporter at a cannot refresh its lists of nodes
              description: It cannot list pods in some or all of its namespaces, so the fleets there are not watched.
              runbook_url: ''

  - name: history whose writes fail or hang, and not one that recovers
    interval: 1m
    input_series:
      - {series: 'celld_exporter_history_healthy{job="celld-exporter", instance="a"}', values: 0x30}
      - {series: 'celld_exporter_history_healthy{job="celld-exporter", instance="b"}', values: 0x6 1x23}
      - {series: 'celld_exporter_history_last_write_timestamp_seconds{job="celld-exporter", instance="b"}', values: 0x6 420+60x23}
      - {series: 'celld_exporter_history_healthy{job="celld-exporter", instance="hung"}', values: 1x30}
      - {series: 'celld_exporter_history_last_write_timestamp_seconds{job="celld-exporter", instance="hung"}', values: 0 60x29}
    alert_rule_test:
      - {eval_time: 9m, alertname: CelldExporterHistoryNotWritten, exp_alerts: []}
      - eval_time: 10m
        alertname: CelldExporterHistoryNotWritten
        exp_alerts:
          - &failing
            exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: celld-exporter at a is not writing its history
              description: &unwritten Metrics and advice go on, but the weekly review will have a gap, and a restart would forget open advice and cooldowns.
              runbook_url: ''
      - eval_time: 21m
        alertname: CelldExporterHistoryNotWritten
        exp_alerts:
          - *failing
          - exp_labels: {instance: hung, severity: warning}
            exp_annotations:
              summary: celld-exporter at hung is not writing its history
              description: *unwritten
              runbook_url: ''
