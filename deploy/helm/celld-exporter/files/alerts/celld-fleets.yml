# Alerts about celld fleets. docs/alerts.md explains them.
#
# Every selector names our job, because the celld operator exports the same
# metric names, and "max by" comes before any count or sum, because two replicas
# may export one fleet. Looking back [2m] carries an alert across a failed scrape
# or a failover, when the series are briefly absent.
groups:
  - name: celld-fleets
    rules:
      # celld's latch comes and goes. Shedding now makes the alert pending, three
      # sightings in an hour keep it so, and once firing it lasts until the fleet has
      # been calm for 10 minutes. So a lone blip never pages, and one that returns pages once.
      - alert: CelldShedding
        expr: |
          count by (namespace, workerapp) (
            max by (namespace, workerapp, pod) (max_over_time(celld_shedding{job="celld-exporter"}[10m])) == 1
          )
          and on (namespace, workerapp) (
            celld_shedding{job="celld-exporter"} == 1
            or
            sum by (namespace, workerapp) (
              max by (namespace, workerapp, pod) (sum_over_time(celld_shedding{job="celld-exporter"}[1h]))
            ) >= 3
            or
            ALERTS{alertname="CelldShedding", alertstate="firing"}
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is shedding cells'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", namespace=%q, workerapp=%q}` $labels.namespace $labels.workerapp -}}
            {{ $value }} {{ if eq $value 1.0 }}node has{{ else }}nodes have{{ end }} shed under memory pressure
            in the last 10 minutes, and a node admits no cells while it sheds.
            {{ with query (print "max(celld_recommended_replicas" $fleet ")") -}}
            The recommended size is {{ . | first | value }}
            {{- else }}No size is recommended{{ end }}
            {{- with query (print "max(celld_current_replicas" $fleet ")") }}; the current size is {{ . | first | value }}{{ end }}.
            {{- with query (print "celld_recommendation" $fleet) }}
            Advice: {{ . | first | label "action" }} ({{ . | first | label "reason" }}).{{ end }}
            {{- with query (print "celld_recommendation_blocked" $fleet) }}
            Blocked: {{ . | first | label "reason" }}.{{ end }}
          runbook_url: docs/runbooks.md#celldshedding

      # no_data also covers a fleet with no node left to poll, and leaves out one that is scaled to zero.
      - alert: CelldFleetDark
        expr: |
          max by (namespace, workerapp) (max_over_time(celld_recommendation{job="celld-exporter", reason="no_data"}[2m]))
          unless on (namespace, workerapp)
          celld_state_up{job="celld-exporter"} == 1
        for: 4m
        labels:
          severity: critical
        annotations:
          summary: 'No node of {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} answers'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", namespace=%q, workerapp=%q}` $labels.namespace $labels.workerapp -}}
            The fleet is down or the exporter cannot reach it, so shedding would go unseen.
            {{ with query (print "topk(1, count by (cause) (celld_state_failure" $fleet "))") -}}
            The commonest cause of its failed polls is {{ . | first | label "cause" }}.
            {{- else }}No node is being polled.{{ end }}
          runbook_url: docs/runbooks.md#celldfleetdark

      # node_unreachable outlasts the silence, and so would page as a dark fleet recovers.
      # It counts only while most nodes are silent, and until CelldFleetDark takes over.
      - alert: CelldCriticalFinding
        expr: |
          max by (namespace, workerapp, code) (
            max_over_time(celld_finding{job="celld-exporter", severity="critical", code!="node_unreachable"}[2m])
            or
            max_over_time(celld_finding{job="celld-exporter", severity="critical", code="node_unreachable"}[2m])
              and on (namespace, workerapp) avg by (namespace, workerapp) (
                max by (namespace, workerapp, pod) (max_over_time(celld_state_up{job="celld-exporter"}[2m]))
              ) < 0.5
              and on (namespace, workerapp) max_over_time(celld_state_up{job="celld-exporter"}[4m]) == 1
          )
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} has the critical finding {{ $labels.code }}'
          description: >-
            The service is being harmed by a fault that resizing will not mend.
            "celld-exporter status --server URL" gives the evidence and the remedy.
          runbook_url: docs/runbooks.md#celldcriticalfinding
          finding_url: 'docs/findings.md#{{ $labels.code }}'

      # A median above 0 is a wait in at least half the scrapes. Less is ordinary turnover at the cap.
      - alert: CelldQueueing
        expr: |
          count by (namespace, workerapp) (
            max by (namespace, workerapp, pod) (quantile_over_time(0.5, celld_capacity_waiting{job="celld-exporter"}[5m])) > 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Cells are waiting for room in {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }}'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", namespace=%q, workerapp=%q}` $labels.namespace $labels.workerapp -}}
            On {{ $value }} {{ if eq $value 1.0 }}node{{ else }}nodes{{ end }}, cells have waited for room at least half
            the time. By default celld fails a request that has waited 15 seconds.
            {{- with query (print "max(celld_recommended_replicas" $fleet ")") }}
            The recommended size is {{ . | first | value }}.{{ end }}
          runbook_url: docs/runbooks.md#celldqueueing

      # The finding is only info while every silent node may still be starting.
      - alert: CelldNodeSilent
        expr: |
          max by (namespace, workerapp, pod) (max_over_time(celld_state_up{job="celld-exporter"}[2m])) == 0
          and on (namespace, workerapp)
          max_over_time(celld_state_up{job="celld-exporter"}[2m]) == 1
          unless on (namespace, workerapp)
          celld_finding{job="celld-exporter", code="node_unreachable", severity="info"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.pod }} of {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} does not answer'
          description: >-
            {{ $node := printf `{job="celld-exporter", namespace=%q, workerapp=%q, pod=%q}` $labels.namespace $labels.workerapp $labels.pod -}}
            Polls of this node fail{{ with query (print "celld_state_failure" $node) }} ({{ . | first | label "cause" }}){{ end }}
            while its peers answer. Its load is unknown, so no removal will be advised.
          runbook_url: docs/runbooks.md#celldnodesilent

      - alert: CelldAtMaximum
        expr: |
          max by (namespace, workerapp) (max_over_time(celld_recommendation_blocked{job="celld-exporter", reason="at_maximum"}[2m]))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} needs more nodes than its maximum'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", namespace=%q, workerapp=%q}` $labels.namespace $labels.workerapp -}}
            Advice stops at maxReplicas{{ with query (print "max(celld_max_replicas" $fleet ")") }}, which is {{ . | first | value }}{{ end }}.
            {{- with query (print "topk(1, celld_required_replicas" $fleet ")") }}
            The {{ . | first | label "signal" }} signal needs {{ . | first | value }}.{{ end }}
          runbook_url: docs/runbooks.md#celldatmaximum

      - alert: CelldCapacityBlocked
        expr: |
          max by (namespace, workerapp, reason) (max_over_time(celld_recommendation_blocked{job="celld-exporter", reason!="at_maximum"}[2m]))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} cannot get the nodes it needs: {{ $labels.reason }}'
          description: >-
            The fleet needs more capacity, and asking for more nodes will not bring it until the block is cleared.
            "celld-exporter status --server URL" gives the detail.
          runbook_url: docs/runbooks.md#celldcapacityblocked

      # It ends as soon as the advice is followed. Advice down has no alert: it waits for the weekly review.
      - alert: CelldScaleUpUnanswered
        expr: |
          max by (namespace, workerapp) (max_over_time(celld_recommendation{job="celld-exporter", action="scale_up"}[2m]))
          unless
          max by (namespace, workerapp) (celld_recommended_replicas{job="celld-exporter"} - celld_current_replicas{job="celld-exporter"}) <= 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is waiting for someone to add nodes'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", namespace=%q, workerapp=%q}` $labels.namespace $labels.workerapp -}}
            Advice to grow{{ with query (print "max(celld_current_replicas" $fleet ")") }} from {{ . | first | value }}{{ end }}
            {{- with query (print "max(celld_recommended_replicas" $fleet ")") }} to {{ . | first | value }}{{ end }}
            {{- with query (print "celld_recommendation" $fleet) }} ({{ . | first | label "reason" }}){{ end }}
            has been open for at least 30 minutes. "celld-exporter status --server URL" prints the command to run.
          runbook_url: docs/runbooks.md#celldscaleupunanswered
