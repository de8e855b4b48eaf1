package main

import "fmt"

func theExporter() board {
	e, s := exporters, chosenFleets
	perReplica := func(expr string, labels ...string) string {
		return aggregate("max", expr, append([]string{replicaLabels}, labels...)...)
	}
	replica := func(metric string) string { return perReplica(e.series(metric)) }
	rate := func(metric string) string { return "rate(" + e.series(metric) + "[$__rate_interval])" }
	replicaRate := func(metric string) string { return perReplica(rate(metric)) }
	quantile := func(q float64) string {
		return fmt.Sprintf("histogram_quantile(%g, %s)", q, perReplica(rate("celld_exporter_poll_duration_seconds_bucket"), "le"))
	}
	// A standby polls the same nodes as its leader, so each shard counts once.
	overShards := func(metric string) string {
		return fmt.Sprintf("sum(max by (cluster, shard) (%s * on (%s) group_left (shard) %s))",
			replica(metric), replicaLabels, aggregate("group", e.series("celld_exporter_leader"), replicaLabels, "shard"))
	}
	working := []state{{1, "ok", "green"}, {0, "FAILING", "red"}}
	roles := []state{{1, "leader", "green"}, {0, "standby", "blue"}}
	role := perReplica(e.series("celld_exporter_leader"), "shard")
	shards := "sum(" + aggregate("max", e.series("celld_exporter_shards"), "cluster") + ")"
	led := "sum(" + aggregate("max", e.series("celld_exporter_leader"), "cluster", "shard") + ")"
	watches := e.series("celld_exporter_kubernetes_watch_up")

	return board{
		uid: uidExporter, title: "The exporter", description: "Whether celld-exporter itself can be trusted.",
		from: "now-6h", refresh: "30s",
		lines: []line{{height: 4, panels: []panel{
			needed("Replicas up", "Replicas that Prometheus can scrape.", "sum("+replica("up")+")"),
			trouble("Replicas down", "Replicas that Prometheus knows, and cannot scrape.", unitCount, "red", "sum(1 - "+replica("up")+")"),
			figure("Shards", "The number of shards that fleets are split into.", unitCount, shards),
			trouble("Shards with no leader", "The fleets of these shards are not exported.", unitCount, "red", shards+" - "+led),
			needed("Fleets polled", "Fleets, over all shards.", overShards("celld_exporter_fleets")),
			needed("Nodes polled", "Nodes, over all shards.", overShards("celld_exporter_nodes")),
			trouble("Fleets with stale discovery", "Fleets whose list of nodes may be out of date. They get no advice down.", unitCount, "orange", "sum("+s.fleet("celld_exporter_discovery_stale")+")"),
			trouble("Alerts on the exporter", "Firing alerts that are about no one fleet. All fleets lists them.", unitCount, "red",
				countOrZero(e.alerts(`workerapp=""`), e.series("up"))),
		}}, {height: 6, panels: []panel{
			grid("Replicas", "Each replica that Prometheus knows. Config is the last reload, and History the last write.",
				column{title: "Replica", width: 200, stretches: true, label: "instance"},
				clusterColumn(),
				column{title: "Role", width: 90, expr: role, states: roles},
				column{title: "Shard", width: 80, label: "shard"},
				column{title: "Version", width: 180, label: "version", expr: perReplica(e.series("celld_exporter_build_info"), "version")},
				column{title: "Scrape", width: 90, expr: replica("up"), states: working},
				column{title: "Config", width: 90, expr: replica("celld_exporter_config_last_reload_successful"), states: working},
				column{title: "History", width: 90, expr: replica("celld_exporter_history_healthy"), states: working},
				number("Fleets", unitCount, replica("celld_exporter_fleets")),
				number("Nodes", unitCount, replica("celld_exporter_nodes"))),
		}}, {heading: "Polls", height: 8, panels: []panel{
			chart("Poll time", "How long /state takes to answer. celld builds it on its one core thread, so a slow answer is a busy node.", unitSeconds,
				solid("p99 {{cluster}} {{instance}}", quantile(0.99)), dashed("median {{cluster}} {{instance}} (dashed)", quantile(0.5))),
			chart("Polls made and missed", "A missed poll was due and not made, because the exporter ran late.", unitPerSecond,
				solid("made {{cluster}} {{instance}}", replicaRate("celld_exporter_polls_total")),
				dashed("missed {{cluster}} {{instance}} (dashed)", replicaRate("celld_exporter_polls_missed_total"))),
			chart("Failures by cause", "Failed polls. There is no data until one has failed.", unitPerSecond,
				solid("{{cause}} {{cluster}} {{instance}}", perReplica(rate("celld_exporter_poll_failures_total"), "cause"))),
		}}, {height: 8, panels: []panel{
			fleetGrid("Silent nodes", "Nodes of the chosen fleets that failed their last poll. One that never answered has no time.",
				column{title: "State", width: 100, expr: orAllClear(s.silent()+" + 1", s.series("celld_state_up")), states: []state{{1, "silent", "red"}, {0, "All answer", "green"}}},
				column{title: "Node", width: 170, stretches: true, label: "pod"},
				column{title: "Cause", width: 110, label: "why", rewrite: codeInWords(), expr: fmt.Sprintf("%s and on (%s, pod) %s", whyTroubled(s), fleetLabels, s.silent())},
				silentFor(s)),
		}}, {height: 8, panels: []panel{
			chart("Slowest poll of each fleet", "The longest last poll among each chosen fleet's nodes, failed ones included.", unitSeconds,
				solid(fleetLegend, perFleet("max", peak(s.series("celld_state_poll_duration_seconds"))))),
		}}, {heading: "Replicas", height: 7, panels: []panel{
			timeline("Leadership", "Which replica exported each shard's fleets.", roles, solid("shard {{shard}} {{cluster}} {{instance}}", role)),
			timeline("Kubernetes watches", "The watches of the API server that failed, and then all of each replica's. No data outside Kubernetes.", working,
				solid("{{resource}} {{cluster}} {{instance}}", aggregate("min", watches, replicaLabels, "resource")+" == 0"),
				solid("all of {{cluster}} {{instance}}", aggregate("min", watches, replicaLabels))),
		}}, {height: 7, panels: []panel{
			chart("Time since history was written", "It stays under about a minute while writing works.", unitSeconds,
				solid("{{cluster}} {{instance}}", "time() - ("+replica("celld_exporter_history_last_write_timestamp_seconds")+" > 0)")),
			chart("History size", "The history file and its write-ahead log.", unitBytes, solid("{{cluster}} {{instance}}", replica("celld_exporter_history_size_bytes"))),
			chart("Exporter memory", "Each replica's resident set.", unitBytes, solid("{{cluster}} {{instance}}", replica("process_resident_memory_bytes"))),
			chart("Exporter CPU", "Each replica's use, as a share of one core.", unitRatio, solid("{{cluster}} {{instance}}", replicaRate("process_cpu_seconds_total"))),
		}}},
	}
}
