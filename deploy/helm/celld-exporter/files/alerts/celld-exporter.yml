# Alerts about the exporter itself. docs/alerts.md explains them.
#
# Each is about one cluster, if the series have that label. None carries workerapp, so no
# fleet's alert silences one of these. A runbook is linked only while a replica can serve it.
groups:
  - name: celld-exporter
    rules:
      # absent() cannot name a cluster, so the first half remembers each one for a day.
      # It forgets a cluster that was retired: one whose nodes had all gone before its exporter did.
      - alert: CelldExporterAbsent
        expr: |
          group by (cluster) (
            up{job="celld-exporter"}
            or
            last_over_time(up{job="celld-exporter", cluster!=""}[1d])
              unless on (cluster) last_over_time(max by (cluster) (celld_exporter_nodes{job="celld-exporter"})[1d:1m]) == 0
          )
            unless on (cluster) up{job="celld-exporter"} == 1
          or on ()
          absent(up{job="celld-exporter"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape celld-exporter
          description: >-
            No replica has answered for 5 minutes, so no alert about a celld fleet can fire. The fleets may be fine.
            Read the error on Prometheus's targets page, then the exporter's log, and start it or mend the scrape.
            Meanwhile "celld-exporter status", with the exporter's own flags, polls the fleets directly.

      # The first half is a target that is down. The second is one that has gone, such as a pod that
      # cannot be scheduled: there are fewer than there were, for 10 minutes on end, in the last 2 hours.
      # That is long enough to tell someone, and it ends by itself if the replica was removed on purpose.
      - alert: CelldExporterReplicaDown
        expr: |
          (
            max by (cluster, instance) (up{job="celld-exporter"}) == 0
            or
            count by (cluster) (up{job="celld-exporter"})
              < max_over_time(min_over_time(count by (cluster) (up{job="celld-exporter"})[10m:1m])[2h:5m])
          )
          and on (cluster) max_over_time(up{job="celld-exporter"}[2m]) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.instance }}celld-exporter at {{ . }} is down{{ else }}A replica of celld-exporter has gone{{ end }}'
          description: >-
            Another replica still answers, but there may be no standby left to take over from it.
            Look at the missing replica's log, or at its pod's events.
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporterreplicadown{{ end }}'

      # Each scrape that succeeds starts the wait of CelldExporterAbsent again. One outage is two changes, and is left to it.
      - alert: CelldExporterScrapesFailing
        expr: |
          min by (cluster, instance) (
            avg_over_time(up{job="celld-exporter"}[15m]) < 0.7 and changes(up{job="celld-exporter"}[15m]) > 2
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter at {{ $labels.instance }} answers only some scrapes
          description: >-
            Fewer than 70% of scrapes succeed, so alerts about celld fleets may be late or missing.
            Read the error on Prometheus's targets page, and see whether the exporter keeps restarting or is short of CPU or memory.
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporterscrapesfailing{{ end }}'

      # Counting the shards that are led also finds one whose replicas are all gone.
      - alert: CelldExporterNoLeader
        expr: |
          max by (cluster) (celld_exporter_shards{job="celld-exporter"})
            - sum by (cluster) (max by (cluster, shard) (celld_exporter_leader{job="celld-exporter"})) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: celld-exporter has a shard with no leader
          description: >-
            No replica exports the fleets of {{ $value }} {{ if eq $value 1.0 }}shard{{ else }}shards{{ end }},
            so no alert about those fleets can fire.
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporternoleader{{ end }}'

      - alert: CelldExporterNoFleets
        expr: |
          max by (cluster) (celld_exporter_fleets{job="celld-exporter"}) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter has found no fleet
          description: The exporter is running but watches nothing, so no alert about a celld fleet can fire.
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporternofleets{{ end }}'

      - alert: CelldExporterReloadFailed
        expr: |
          max by (cluster, instance) (max_over_time(celld_exporter_config_last_reload_successful{job="celld-exporter"}[2m])) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: celld-exporter at {{ $labels.instance }} refused its new configuration
          description: It goes on with the last good one, and will not start again until the file is mended.
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporterreloadfailed{{ end }}'

      # A poller that has stopped altogether counts no misses, so the second half looks for that.
      - alert: CelldExporterPollsLate
        expr: |
          max by (cluster, instance) (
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
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporterpollslate{{ end }}'

      # One alert for each replica: a lost API server would otherwise raise one for every fleet.
      # Pods that were never listed leave no fleet to be stale, so the second half looks for those.
      - alert: CelldExporterDiscoveryStale
        expr: |
          count by (cluster, instance) (max_over_time(celld_exporter_discovery_stale{job="celld-exporter"}[2m]) == 1)
          or
          max by (cluster, instance) (max_over_time(celld_exporter_kubernetes_watch_up{job="celld-exporter", resource="pods"}[2m])) == 0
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
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporterdiscoverystale{{ end }}'

      # A write that hangs never fails, so the second half looks for writes that have stopped.
      - alert: CelldExporterHistoryNotWritten
        expr: |
          max by (cluster, instance) (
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
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldexporterhistorynotwritten{{ end }}'
