# Alerts about the exporter itself. docs/alerts.md explains them.
#
# None carries a fleet's labels, so no fleet's alert silences one of these.
groups:
  - name: celld-exporter
    rules:
      - alert: CelldExporterAbsent
        expr: |
          absent(up{job="celld-exporter"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape celld-exporter
          description: No replica has been scraped for 5 minutes, so no alert about any celld fleet can fire.
          runbook_url: docs/runbooks.md#celldexporterabsent

      # Counting the shards that are led also finds one whose replicas are all gone.
      - alert: CelldExporterNoLeader
        expr: |
          max(celld_exporter_shards{job="celld-exporter"}) - sum(max by (shard) (celld_exporter_leader{job="celld-exporter"})) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: celld-exporter has a shard with no leader
          description: >-
            No replica exports the fleets of {{ $value }} {{ if eq $value 1.0 }}shard{{ else }}shards{{ end }},
            so no alert about those fleets can fire.
          runbook_url: docs/runbooks.md#celldexporternoleader

      - alert: CelldExporterNoFleets
        expr: |
          max(celld_exporter_fleets{job="celld-exporter"}) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter has found no fleet
          description: The exporter runs and watches nothing, so the silence of the other alerts means nothing.
          runbook_url: docs/runbooks.md#celldexporternofleets

      - alert: CelldExporterReloadFailed
        expr: |
          max by (instance) (max_over_time(celld_exporter_config_last_reload_successful{job="celld-exporter"}[2m])) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter at {{ $labels.instance }} refused its new configuration
          description: It goes on with the last good one, and will not start again until the file is mended.
          runbook_url: docs/runbooks.md#celldexporterreloadfailed

      # A poller that has stopped altogether counts no misses, so the second half looks for that.
      - alert: CelldExporterPollsLate
        expr: |
          max by (instance) (
            rate(celld_exporter_polls_missed_total{job="celld-exporter"}[5m])
              > 0.05 * rate(celld_exporter_polls_total{job="celld-exporter"}[5m])
            or
            rate(celld_exporter_polls_total{job="celld-exporter"}[5m]) == 0
              and celld_exporter_nodes{job="celld-exporter"} > 0
              and celld_exporter_poll_interval_seconds{job="celld-exporter"} < 300
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter at {{ $labels.instance }} is behind with its polls
          description: It skips polls that are due, so its metrics and advice lag and short episodes go unseen.
          runbook_url: docs/runbooks.md#celldexporterpollslate

      # One alert for each replica: a lost API server would otherwise raise one for every fleet.
      # Pods that were never listed leave no fleet to be stale, so the second half looks for those.
      - alert: CelldExporterDiscoveryStale
        expr: |
          count by (instance) (max_over_time(celld_exporter_discovery_stale{job="celld-exporter"}[2m]) == 1)
          or
          max by (instance) (max_over_time(celld_exporter_kubernetes_watch_up{job="celld-exporter", resource="pods"}[2m])) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter at {{ $labels.instance }} cannot refresh its lists of nodes
          description: >-
            {{ if eq $value 0.0 -}}
            It cannot list pods in some or all of its namespaces, so the fleets there are not watched.
            {{- else -}}
            It polls the last known nodes of {{ $value }} {{ if eq $value 1.0 }}fleet{{ else }}fleets{{ end }}.
            New nodes go unseen, and no removal will be advised.
            {{- end }}
          runbook_url: docs/runbooks.md#celldexporterdiscoverystale

      # A write that hangs never fails, so the second half looks for writes that have stopped.
      - alert: CelldExporterHistoryNotWritten
        expr: |
          max by (instance) (
            min_over_time(celld_exporter_history_healthy{job="celld-exporter"}[2m]) == 0
            or
            changes(celld_exporter_history_last_write_timestamp_seconds{job="celld-exporter"}[10m]) == 0
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter at {{ $labels.instance }} is not writing its history
          description: >-
            Metrics and advice go on, but the weekly review will have a gap,
            and a restart would forget open advice and cooldowns.
          runbook_url: docs/runbooks.md#celldexporterhistorynotwritten
