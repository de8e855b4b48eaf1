package main

import "fmt"

func theExporter() board {
	e, s := exporters, chosenFleets
	replica := func(metric string) string { return "max by (instance) (" + e.series(metric) + ")" }
	rate := func(metric string) string { return "rate(" + e.series(metric) + "[$__rate_interval])" }
	replicaRate := func(metric string) string { return "max by (instance) (" + rate(metric) + ")" }
	quantile := func(q float64) string {
		return fmt.Sprintf("histogram_quantile(%g, max by (instance, le) (%s))", q, rate("celld_exporter_poll_duration_seconds_bucket"))
	}
	// A standby polls the same nodes as its leader, so each shard counts once.
	overShards := func(metric string) string {
		return fmt.Sprintf("sum(max by (shard) (%s * on (instance) group_left (shard) group by (instance, shard) (%s)))", replica(metric), e.series("celld_exporter_leader"))
	}
	working := []state{{1, "ok", "green"}, {0, "FAILING", "red"}}
	roles := []state{{1, "leader", "green"}, {0, "standby", "blue"}}
	role := "max by (instance, shard) (" + e.series("celld_exporter_leader") + ")"
	return board{
		uid: uidExporter, title: "The exporter", description: "Whether celld-exporter itself can be trusted.",
		from: "now-6h", refresh: "30s",
		lines: []line{{height: 4, panels: []panel{
			figure("Replicas up", "Replicas that Prometheus can scrape.", unitCount, "sum("+replica("up")+")"),
			figure("Shards", "The number of shards that fleets are split into.", unitCount, "max("+e.series("celld_exporter_shards")+")"),
			figure("Shards with a leader", "Fewer than Shards means that some fleets are not exported.", unitCount, "sum(max by (shard) ("+e.series("celld_exporter_leader")+"))"),
			figure("Fleets polled", "Fleets, over all shards.", unitCount, overShards("celld_exporter_fleets")),
			figure("Nodes polled", "Nodes, over all shards.", unitCount, overShards("celld_exporter_nodes")),
			figure("Fleets with stale discovery", "Fleets whose list of nodes may be out of date. They get no advice down.", unitCount, "sum("+s.fleet("celld_exporter_discovery_stale")+")"),
		}}, {height: 6, panels: []panel{
			grid("Replicas", "Each replica that Prometheus knows. Config is the last reload, and History the last write.",
				column{title: "Replica", label: "instance"},
				column{title: "Role", expr: role, states: roles},
				column{title: "Shard", label: "shard"},
				column{title: "Version", label: "version", expr: "max by (instance, version) (" + e.series("celld_exporter_build_info") + ")"},
				column{title: "Scrape", expr: replica("up"), states: working},
				column{title: "Config", expr: replica("celld_exporter_config_last_reload_successful"), states: working},
				column{title: "History", expr: replica("celld_exporter_history_healthy"), states: working},
				number("Fleets", unitCount, replica("celld_exporter_fleets")),
				number("Nodes", unitCount, replica("celld_exporter_nodes"))),
		}}, {heading: "Polls", height: 8, panels: []panel{
			chart("Poll time", "How long /state takes to answer. celld builds it on its one core thread, so a slow answer is a busy node.", unitSeconds,
				solid("p99 {{instance}}", quantile(0.99)), dashed("median {{instance}} (dashed)", quantile(0.5))),
			chart("Polls made and missed", "A missed poll was due and not made, because the exporter ran late.", unitPerSecond,
				solid("made {{instance}}", replicaRate("celld_exporter_polls_total")),
				dashed("missed {{instance}} (dashed)", replicaRate("celld_exporter_polls_missed_total"))),
			chart("Failures by cause", "Failed polls. There is no data until one has failed.", unitPerSecond,
				solid("{{cause}} {{instance}}", "max by (instance, cause) ("+rate("celld_exporter_poll_failures_total")+")")),
		}}, {height: 8, panels: []panel{
			fleetGrid("Silent nodes", "Nodes of the chosen fleets that failed their last poll; empty when there are none. One that never answered has no time.",
				column{title: "Node", label: "pod"},
				column{title: "Cause", label: "cause", expr: perFleet("max", s.series("celld_state_failure"), "pod", "cause")},
				number("Silent for", unitSeconds, fmt.Sprintf("time() - %s and %s == 0", s.node("celld_state_last_success_timestamp_seconds"), s.node("celld_state_up")))),
			chart("Slowest poll of each fleet", "The longest last poll among each chosen fleet's nodes, failed ones included.", unitSeconds,
				solid("{{namespace}} {{workerapp}}", perFleet("max", peak(s.series("celld_state_poll_duration_seconds"))))),
		}}, {heading: "Replicas", height: 7, panels: []panel{
			timeline("Leadership", "Which replica exported each shard's fleets.", solid("shard {{shard}} {{instance}}", role), roles...),
			timeline("Kubernetes watches", "Whether each watch of the API server works. No data outside Kubernetes.",
				solid("{{resource}} {{instance}}", "min by (instance, resource) ("+e.series("celld_exporter_kubernetes_watch_up")+")"), working...),
		}}, {height: 7, panels: []panel{
			chart("Time since history was written", "It stays under about a minute while writing works.", unitSeconds,
				solid("{{instance}}", "time() - ("+replica("celld_exporter_history_last_write_timestamp_seconds")+" > 0)")),
			chart("History size", "The history file and its write-ahead log.", unitBytes, solid("{{instance}}", replica("celld_exporter_history_size_bytes"))),
			chart("Exporter memory", "Each replica's resident set.", unitBytes, solid("{{instance}}", replica("process_resident_memory_bytes"))),
			chart("Exporter CPU", "Each replica's use, as a share of one core.", unitRatio, solid("{{instance}}", replicaRate("process_cpu_seconds_total"))),
		}}},
	}
}
