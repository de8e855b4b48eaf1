# Alerts about celld fleets. docs/alerts.md explains them.
#
# - A fleet is its cluster, namespace and workerapp. The first two may be absent.
# - Every selector names our job, because the celld operator exports the same metric names.
# - Each rule starts with "max without" the labels of the scrape. So two replicas raise one
#   alert, and any other label, such as a fleet's team, reaches it.
# - Looking back [2m] carries an alert across a failed scrape or a failover.
# - The links come from --web.external-url, and are empty without it.
groups:
  - name: celld-fleets
    rules:
      # A node that is only full latches for seconds, now and then, and that harms nobody. So the alert
      # is pending once one node has shed throughout a minute, and fires when its latch has lasted two.
      # When it has fired, it lasts until 10 minutes have passed with no lasting latch.
      - alert: CelldShedding
        expr: |
          count without (pod) (
            max without (job, instance, container, endpoint, node, service, prometheus_replica) (
              max_over_time(celld_shedding{job="celld-exporter"}[10m]) == 1
            )
          )
          and on (cluster, namespace, workerapp) (
            (min_over_time(celld_shedding{job="celld-exporter"}[1m]) or celld_shedding{job="celld-exporter"}) == 1
              and on (cluster, namespace, workerapp, pod) last_over_time(celld_shedding{job="celld-exporter"}[2m] offset 1m) == 1
            or
            max_over_time(min_over_time(celld_shedding{job="celld-exporter"}[2m])[10m:15s]) == 1
              and on (cluster, namespace, workerapp) ALERTS{alertname="CelldShedding", alertstate="firing"}
          )
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is shedding cells'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            In the last 10 minutes, {{ $value }} {{ if eq $value 1.0 }}node{{ else }}nodes{{ end }} ran short of memory and refused new cells
            {{- range $i, $node := query (print "max by (pod) (max_over_time(celld_shedding" $fleet "[10m]) == 1)") | sortByLabel "pod" -}}
            {{ if eq $i 0 }}: {{ label "pod" $node }}{{ else if lt $i 5 }}, {{ label "pod" $node }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}.
            {{- with query (print "celld_recommendation_blocked" $fleet) }} Adding nodes is blocked: {{ . | first | label "reason" }}.{{ end }}
            {{- range query (print "max by (reason) (celld_recommendation" $fleet ")") }}{{ if eq (label "reason" .) "declined" }} The calendar's ceiling (atMost) is why no nodes are advised.{{ end }}{{ end }}
          page_url: &page >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_page_info" $fleet " or last_over_time(celld_page_info" $fleet "[5m])") }}{{ . | first | label "url" }}{{ end }}
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldshedding{{ end }}'

      # Requests wait for room, which is what makes advice urgent. The rule reads the nodes, so that
      # no hold or cooldown delays it. A cell that waits only for its own eviction is ordinary turnover.
      # Ten steps of 15 seconds are half of 5 minutes. A fleet that has paged for shedding does not page again.
      - alert: CelldUrgentAdvice
        expr: |
          count without (pod) (
            count_over_time(
              max without (job, instance, container, endpoint, node, service, prometheus_replica) (
                celld_capacity_waiting{job="celld-exporter"} > 0
                unless on (cluster, namespace, workerapp, pod, instance)
                celld_capacity_waiting{job="celld-exporter"} <= on (cluster, namespace, workerapp, pod, instance) celld_evicting{job="celld-exporter"}
              )[5m:15s] offset 1ms
            ) >= 10
          )
          unless on (cluster, namespace, workerapp)
          ALERTS{alertname=~"CelldShedding|CelldFleetDark", alertstate="firing"}
        for: 0s
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is short of room, and requests wait'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            Cells are waiting for room
            {{- range $i, $node := query (print "max by (pod) (max_over_time(celld_capacity_waiting" $fleet "[5m]) > 0)") | sortByLabel "pod" -}}
            {{ if eq $i 0 }}: {{ label "pod" $node }}{{ else if lt $i 5 }}, {{ label "pod" $node }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}.
            By default, celld fails a request that has waited 15 seconds.
            {{- with query (print "celld_recommendation_blocked" $fleet) }} Adding nodes is blocked: {{ . | first | label "reason" }}.{{ end }}
            {{- range query (print "max by (reason) (celld_recommendation" $fleet ")") }}{{ if eq (label "reason" .) "declined" }} The calendar's ceiling (atMost) is why no nodes are advised.{{ end }}{{ end }}
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldurgentadvice{{ end }}'

      # A node thrashes when it is full and evicts, in 10 minutes, over twice the cells that it holds, and over 20.
      # Full means that it keeps latching, or that cells wait at its cap in half the scrapes, and at times
      # outnumber the evictions in flight. A long tail of one-off requests turns cells over too, but never does that.
      # celld before v0.4.1 counts no evictions, so its stops stand in.
      - alert: CelldThrashing
        expr: |
          count without (pod) (
            max without (job, instance, container, endpoint, node, service, prometheus_replica) (
              (
                sum_over_time(celld_shedding{job="celld-exporter"}[30m]) >= 2
                  unless on (cluster, namespace, workerapp, pod) min_over_time(celld_headroom{job="celld-exporter"}[10m]) == 1
                or
                quantile_over_time(0.5, celld_capacity_waiting{job="celld-exporter"}[10m]) > 0
                  and max_over_time((celld_capacity_waiting{job="celld-exporter"} - celld_evicting{job="celld-exporter"})[30m:15s]) > 0
              )
              and on (cluster, namespace, workerapp, pod)
              (increase(celld_evictions_total{job="celld-exporter"}[10m]) or increase(celld_stops_total{job="celld-exporter"}[10m]))
                > 2 * clamp_min(max_over_time(celld_resident_cells{job="celld-exporter"}[10m]), 10)
            )
          )
          unless on (cluster, namespace, workerapp)
          ALERTS{alertname=~"CelldShedding|CelldUrgentAdvice", alertstate="firing"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is thrashing'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            {{ $value }} full {{ if eq $value 1.0 }}node keeps{{ else }}nodes keep{{ end }} evicting cells that are in use, so many requests wait for a cold start.
            {{- with query (print "celld_recommendation_blocked" $fleet) }} Adding nodes is blocked: {{ . | first | label "reason" }}.{{ end }}
            {{- range query (print "max by (reason) (celld_recommendation" $fleet ")") }}{{ if eq (label "reason" .) "declined" }} The calendar's ceiling (atMost) is why no nodes are advised.{{ end }}{{ end }}
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldthrashing{{ end }}'

      # This fires a minute before CelldFleetDark, so that Alertmanager can send it in their place.
      # Once firing, it counts a fleet as dark for a minute more, so that it also ends after them.
      - alert: CelldMostFleetsDark
        expr: |
          count by (cluster) (
            max by (cluster, namespace, workerapp) (max_over_time(celld_recommendation{job="celld-exporter", reason="no_data"}[2m]))
            unless on (cluster, namespace, workerapp) (
              celld_state_up{job="celld-exporter"} == 1
              unless (
                celld_state_up{job="celld-exporter"} offset 1m == 0
                and on (cluster) ALERTS{alertname="CelldMostFleetsDark", alertstate="firing"}
              )
            )
          ) >= 2
          > count by (cluster) (
            max by (cluster, namespace, workerapp) (max_over_time(celld_recommendation{job="celld-exporter", reason!="stopped"}[2m]))
          ) / 2
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Most celld fleets do not answer
          description: >-
            {{ $cluster := printf `{job="celld-exporter", cluster=%q}` $labels.cluster -}}
            No node answers in {{ $value }} fleets. Look first at the network between the exporter and the nodes, and at what they share.
            {{- with query (print "topk(1, count by (cause) (celld_state_failure" $cluster "))") }}
            Most polls fail with the cause "{{ . | first | label "cause" }}".{{ end }}
          page_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/{{ end }}'
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldmostfleetsdark{{ end }}'

      # no_data also covers a fleet with no node left to poll, and leaves out one that is scaled to zero.
      - alert: CelldFleetDark
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod, action, reason) (
            max_over_time(celld_recommendation{job="celld-exporter", reason="no_data"}[2m])
          )
          unless on (cluster, namespace, workerapp)
          celld_state_up{job="celld-exporter"} == 1
        for: 4m
        labels:
          severity: critical
        annotations:
          summary: 'No node of {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} answers'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            The fleet is down, or the exporter cannot reach it
            {{- range $i, $node := query (print "max by (pod) (celld_state_up" $fleet " == 0)") | sortByLabel "pod" -}}
            {{ if eq $i 0 }}: {{ label "pod" $node }}{{ else if lt $i 5 }}, {{ label "pod" $node }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}.
            {{ with query (print "topk(1, count by (cause) (celld_state_failure" $fleet "))") -}}
            Most polls fail with the cause "{{ . | first | label "cause" }}".
            {{- else }}No node is being polled.{{ end }}
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldfleetdark{{ end }}'

      # node_unreachable outlasts the silence, and so would page as a dark fleet recovers.
      # It counts only while most nodes are silent, and until CelldFleetDark takes over.
      - alert: CelldCriticalFinding
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod, severity) (
            max_over_time(celld_finding{job="celld-exporter", severity="critical", code!="node_unreachable"}[2m])
            or
            max_over_time(celld_finding{job="celld-exporter", severity="critical", code="node_unreachable"}[2m])
              and on (cluster, namespace, workerapp) avg by (cluster, namespace, workerapp) (
                max by (cluster, namespace, workerapp, pod) (max_over_time(celld_state_up{job="celld-exporter"}[2m]))
              ) < 0.5
              and on (cluster, namespace, workerapp) max_over_time(celld_state_up{job="celld-exporter"}[4m]) == 1
          )
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} has the critical finding {{ $labels.code }}'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            Users are being harmed by a fault that resizing will not mend
            {{- range $i, $node := query (printf `max by (pod) (celld_finding_node_info{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q, code=%q})` $labels.cluster $labels.namespace $labels.workerapp $labels.code) | sortByLabel "pod" -}}
            {{ if eq $i 0 }}, on {{ label "pod" $node }}{{ else if lt $i 5 }}, {{ label "pod" $node }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}.
            The fleet's page has the evidence and the remedy.
            {{- with query (print "celld_recommendation_info" $fleet) }} Advice on size: {{ . | first | label "headline" }}.{{ end }}
          page_url: *page
          finding_url: &finding '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/findings#{{ $labels.code }}{{ end }}'
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldcriticalfinding{{ end }}'

      # Looking back 15 minutes keeps a restart of the exporter from starting the day again.
      # CelldNodeSilent already tells of node_unreachable. A fleet whose growth was declined is full on purpose.
      - alert: CelldWarningFinding
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod, severity) (
            max_over_time(celld_finding{job="celld-exporter", severity="warning", code!="node_unreachable"}[15m])
            unless (
              max_over_time(celld_finding{job="celld-exporter", code=~"cache_thrashing|drain_unsafe|join_blocked"}[15m])
              and on (cluster, namespace, workerapp) max_over_time(celld_recommendation{job="celld-exporter", reason="declined"}[15m])
            )
          )
        for: 1d
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} has had the finding {{ $labels.code }} for a day'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            There is a fault that will harm users or makes the advice unreliable
            {{- range $i, $node := query (printf `max by (pod) (celld_finding_node_info{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q, code=%q})` $labels.cluster $labels.namespace $labels.workerapp $labels.code) | sortByLabel "pod" -}}
            {{ if eq $i 0 }}, on {{ label "pod" $node }}{{ else if lt $i 5 }}, {{ label "pod" $node }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}.
            The fleet's page has the evidence and the remedy.
            {{- with query (print "celld_recommendation_info" $fleet) }} Advice on size: {{ . | first | label "headline" }}.{{ end }}
          page_url: *page
          finding_url: *finding
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldwarningfinding{{ end }}'

      # A median above 0 is a wait in at least half the scrapes. Less is ordinary turnover at the cap.
      - alert: CelldQueueing
        expr: |
          count without (pod) (
            max without (job, instance, container, endpoint, node, service, prometheus_replica) (
              quantile_over_time(0.5, celld_capacity_waiting{job="celld-exporter"}[5m]) > 0
            )
          )
          unless on (cluster, namespace, workerapp) max_over_time(celld_recommendation{job="celld-exporter", reason="declined"}[2m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Cells are waiting for room in {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }}'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            Cells wait at least half the time on {{ $value }} {{ if eq $value 1.0 }}node{{ else }}nodes{{ end }}
            {{- range $i, $node := query (print "max by (pod) (quantile_over_time(0.5, celld_capacity_waiting" $fleet "[5m]) > 0)") | sortByLabel "pod" -}}
            {{ if eq $i 0 }}: {{ label "pod" $node }}{{ else if lt $i 5 }}, {{ label "pod" $node }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}.
            By default, celld fails a request that has waited 15 seconds.
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldqueueing{{ end }}'

      # The finding is only info while every silent node may still be starting.
      - alert: CelldNodeSilent
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica) (
            max_over_time(celld_state_up{job="celld-exporter"}[2m])
          ) == 0
          and on (cluster, namespace, workerapp)
          max_over_time(celld_state_up{job="celld-exporter"}[2m]) == 1
          unless on (cluster, namespace, workerapp)
          celld_finding{job="celld-exporter", code="node_unreachable", severity="info"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.pod }} of {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} does not answer'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ $node := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q, pod=%q}` $labels.cluster $labels.namespace $labels.workerapp $labels.pod -}}
            Polls of this node fail{{ with query (print "celld_state_failure" $node) }} with the cause "{{ . | first | label "cause" }}"{{ end }},
            though its peers answer. Its load is unknown, so no removal will be advised.
            {{- with query (print "celld_recommendation_info" $fleet) }} Advice on size: {{ . | first | label "headline" }}.{{ end }}
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldnodesilent{{ end }}'

      - alert: CelldAtMaximum
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod, reason) (
            max_over_time(celld_recommendation_blocked{job="celld-exporter", reason="at_maximum"}[2m])
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} needs more nodes than its maximum'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            The fleet cannot grow past maxReplicas{{ with query (print "max(celld_max_replicas" $fleet ")") }}, which is {{ . | first | value }}{{ end }}.
            {{- with query (print "topk(1, celld_required_replicas" $fleet ")") }}
            The {{ . | first | label "signal" }} signal needs {{ . | first | value }}.{{ end }}
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldatmaximum{{ end }}'

      - alert: CelldCapacityBlocked
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod) (
            max_over_time(celld_recommendation_blocked{job="celld-exporter", reason!="at_maximum"}[2m])
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} cannot get the nodes it needs: {{ $labels.reason }}'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            New nodes will not arrive until this block is cleared. The fleet's page says what it is.
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldcapacityblocked{{ end }}'

      # It ends as soon as the advice is followed. Advice down has no alert: it waits for the weekly review.
      - alert: CelldScaleUpUnanswered
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod, action, reason) (
            max_over_time(celld_recommendation{job="celld-exporter", action="scale_up"}[2m])
          )
          unless on (cluster, namespace, workerapp)
          celld_recommended_replicas{job="celld-exporter"} - celld_current_replicas{job="celld-exporter"} <= 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is waiting for someone to add nodes'
          description: >-
            {{ $fleet := printf `{job="celld-exporter", cluster=%q, namespace=%q, workerapp=%q}` $labels.cluster $labels.namespace $labels.workerapp -}}
            {{ with query (print "celld_recommendation_info" $fleet) }}Advice: {{ . | first | label "headline" }}. {{ end -}}
            Nobody has added nodes in 30 minutes. The fleet's page has the command.
          page_url: *page
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldscaleupunanswered{{ end }}'

      # When the exporter or a whole shard is gone, its own alert says so, and this one stays quiet.
      - alert: CelldFleetVanished
        expr: |
          max without (job, instance, container, endpoint, node, service, prometheus_replica, pod, action, reason) (
            max_over_time(celld_recommendation{job="celld-exporter"}[3h])
          )
          unless on (cluster, namespace, workerapp) max_over_time(celld_recommendation{job="celld-exporter"}[2m])
          and on (cluster) max_over_time(up{job="celld-exporter"}[2m]) == 1
          unless on (cluster) ALERTS{alertname="CelldExporterNoLeader", alertstate="firing"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.workerapp }} is no longer watched'
          description: >-
            The exporter no longer finds this fleet, so no other alert about it can fire.
            If it was removed or renamed on purpose, do nothing: this alert ends 3 hours after it was last seen.
          page_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/{{ end }}'
          runbook_url: '{{ with query (printf `last_over_time(celld_exporter_web_info{job="celld-exporter", cluster=%q}[2m])` $labels.cluster) }}{{ . | first | label "url" }}/docs/runbooks#celldfleetvanished{{ end }}'
