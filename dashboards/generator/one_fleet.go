package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func oneFleet() board {
	s := chosenFleet
	return board{
		uid: uidOneFleet, title: "One fleet", description: "One celld fleet's size, signals and nodes.",
		from: "now-6h", refresh: "30s", singleFleet: true,
		annotations: []cog.Builder[dashboard.AnnotationQuery]{resizes(s)},
		lines: []line{
			{height: 4, panels: []panel{adviceGrid(s, "Advice now")}},
			{height: 9, panels: []panel{sizes(s), shedding(s)}},
			{height: 7, panels: []panel{advice(s), findingsOverTime(s)}},
			{heading: "Signals", height: 8, panels: []panel{
				againstTarget(s, "cells", "Cells against target", "Resident cells over the cap, on the nodes that answer. No data without a known cap."),
				againstTarget(s, "memory", "Memory against target", "Memory over the shedding threshold, on the nodes that answer. No data without a known threshold."),
				againstTarget(s, "cpu", "CPU against target", "Average CPU as a share of each node's. The target is drawn when cpuPercent is set."),
				latency(s),
			}},
			{height: 8, panels: []panel{needs(s), forecast(s)}},
			{heading: "Nodes", height: 9, panels: []panel{nodeCells(s), nodeMemory(s), nodeCgroup(s)}},
			{height: 8, panels: []panel{waiting(s), churn(s), turnover(s)}},
		},
	}
}

// resizes marks each change of size. An annotation can quote labels but not values, hence count_values.
func resizes(s scope) cog.Builder[dashboard.AnnotationQuery] {
	size := s.series("celld_current_replicas")
	now := perFleet("max", size)
	// The second case finds a change that was made during a restart or a failover.
	before := "(" + firstOf(perFleet("max", size+" offset $__interval"), perFleet("max", "last_over_time("+size+"[10m] offset $__interval)")) + ")"
	return dashboard.NewAnnotationQueryBuilder().Name("Changes of size").Datasource(dataSource()).Enable(true).IconColor("purple").
		Expr(perFleet("count_values", fmt.Sprintf(`"to", %s != %s`, now, before)) +
			" * on (namespace, workerapp) group_left (from) " + perFleet("count_values", `"from", `+before)).
		Step("30s").TitleFormat("{{workerapp}} resized").TextFormat("From {{from}} to {{to}} nodes")
}

func sizes(s scope) panel {
	return sizeChart("Size",
		"Required is the largest need of any signal, before windows, holds and bounds. Recommended has a gap while no node answers.",
		solid("current", s.fleet("celld_current_replicas")),
		dashed("recommended (dashed)", s.fleet("celld_recommended_replicas")),
		dotted("required (dotted)", perFleet("max", peak(s.series("celld_required_replicas")))),
		curve{"ready (dash-dot)", s.fleet("celld_ready_replicas"), []float64{12, 4, 2, 4}},
	)
}

func shedding(s scope) panel {
	return timeline("Shedding",
		"Each node's pressure latch; a step that held any shedding shows as shedding. A shedding node evicts cells and admits none.",
		solid("{{pod}}", firstOf(perNode(peak(s.series("celld_shedding"))), "("+s.node("celld_state_up")+" == 0) - 1")),
		state{1, "SHEDDING", "red"}, state{0, "calm", "green"}, state{-1, "no answer", "gray"})
}

func advice(s scope) panel {
	states := []state{{1, "scale_up", "orange"}, {0, "hold", "green"}, {-1, "scale_down", "blue"}}
	var cases []string
	for _, action := range states {
		open := s.series("celld_recommendation", fmt.Sprintf("action=%q", action.word))
		cases = append(cases, fmt.Sprintf("%d * %s", action.value, perFleet("max", open, "reason")))
	}
	return timeline("Advice", "Which way the advice pointed, with a band for each reason.", solid("{{reason}}", firstOf(cases...)), states...)
}

func findingsOverTime(s scope) panel {
	return timeline("Findings over time",
		"Faults that resizing will not mend; empty when there were none. docs/findings.md gives each code's remedy.",
		solid("{{code}}", severities(s)), severityStates()...)
}

func againstTarget(s scope, signal, title, description string) panel {
	matcher := fmt.Sprintf("signal=%q", signal)
	return chart(title, description, unitRatio,
		solid(signal, perFleet("max", peak(s.series("celld_utilization_ratio", matcher)))),
		dashed("target (dashed)", s.fleet("celld_target_utilization_ratio", matcher)),
	).AxisSoftMax(1)
}

func latency(s scope) panel {
	return chart("Latency against target",
		"The p95 that the exporter reads from Prometheus. No data unless p95LatencyMs is set, nor while the fleet is idle or the query fails.", unitSeconds,
		solid("p95", perFleet("max", peak(s.series("celld_latency_p95_seconds")))),
		dashed("target (dashed)", s.fleet("celld_latency_target_seconds")))
}

func needs(s scope) panel {
	return sizeChart("Nodes that each signal needs", "The largest need wins. A signal that abstains has no line.",
		solid("{{signal}}", perFleet("max", peak(s.series("celld_required_replicas")), "signal")),
		dashed("maximum (dashed)", s.fleet("celld_max_replicas")),
		dotted("minimum (dotted)", s.fleet("celld_min_replicas")))
}

func forecast(s scope) panel {
	return chart("Demand against forecast",
		"Load in full nodes, against what was forecast for that moment. Only a fleet with the planned strategy and enough history has a forecast. "+
			"A full fleet hides demand, so there the line is a floor.", unitShort,
		solid("demand", perFleet("max", peak(s.series("celld_demand_nodes")))),
		dashed("forecast (dashed)", s.fleet("celld_forecast_demand_nodes")),
		dotted("forecast with margin (dotted)", s.fleet("celld_forecast_ceiling_nodes")))
}

// eachNode draws a metric for every node.
func eachNode(s scope, metric string) curve { return solid("{{pod}}", perNode(peak(s.series(metric)))) }

// smallest is the limit that binds first, where nodes differ. A cap of 0 is a router's, and binds nothing.
func smallest(s scope, metric string) string { return perFleet("min", s.series(metric)+" > 0") }

func nodeCells(s scope) panel {
	return chart("Cells on each node",
		"At the cap a node evicts an idle cell for each new one. Cells fall while a node sheds, so a low line is not always spare room.", unitShort,
		eachNode(s, "celld_resident_cells"),
		dashed("cap (dashed)", smallest(s, "celld_max_resident_cells")))
}

func nodeMemory(s scope) panel {
	threshold := smallest(s, "celld_pressure_threshold_bytes")
	return chart("Memory on each node",
		"The figure that celld compares with its threshold. Shedding starts at the threshold and stops at 80% of it. "+
			"While any node is above that lower line, a new node stays unready.", unitBytes,
		eachNode(s, "celld_pressure_bytes"),
		dashed("sheds at (dashed)", threshold),
		dotted("clears at (dotted)", "0.8 * "+threshold))
}

func nodeCgroup(s scope) panel {
	limit := smallest(s, "celld_limit_memory_bytes")
	return chart("Memory with page cache",
		"The cgroup's memory, or else the resident set. celld also sheds when this reaches 95% of the node's memory, until it is back at 76%.", unitBytes,
		solid("{{pod}}", firstOf(eachNode(s, "celld_cgroup_current_bytes").expr, eachNode(s, "celld_rss_bytes").expr)),
		dashed("sheds at (dashed)", "0.95 * "+limit),
		dotted("clears at (dotted)", "0.76 * "+limit))
}

func waiting(s scope) panel {
	return chart("Cells waiting for room", "A brief wait is turnover at the cap. A lasting one is the queueing signal.", unitShort,
		eachNode(s, "celld_capacity_waiting")).AxisSoftMax(4)
}

func churn(s scope) panel {
	total := func(metric string) string { return perFleet("sum", s.node(metric)) }
	nodes, share := total("celld_state_up"), "0.05 * "+total("celld_resident_cells")
	return chart("Churn",
		"Cells on their way in or out. Above both one for each node and 5% of resident cells, no removal is advised. Churn never asks for a node.", unitShort,
		solid("restoring and evicting", total("celld_restoring")+" + "+total("celld_evicting")),
		dotted("restoring (dotted)", total("celld_restoring")),
		dashed("churn above (dashed)", firstOf(share+" > "+nodes, nodes+" > 0")))
}

func turnover(s scope) panel {
	rate := func(metric string) string {
		return perFleet("sum", perNode("rate("+s.series(metric)+"[$__rate_interval])"))
	}
	return chart("Turnover", "celld's counters, which also hold what happened between polls.", unitPerSecond,
		solid("activations", rate("celld_publishes_total")),
		dashed("evictions (dashed)", rate("celld_evictions_total")),
		dotted("handoffs (dotted)", rate("celld_handed_off_total")))
}
