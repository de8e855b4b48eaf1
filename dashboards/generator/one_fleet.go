package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// where begins each legend, because under All the chosen name may belong to several fleets.
const where = "{{cluster}} {{namespace}} "

func oneFleet() board {
	s := chosenFleet
	return board{
		uid: uidOneFleet, title: "One fleet", description: "One celld fleet's size, signals and nodes.",
		from: "now-6h", refresh: "30s", singleFleet: true,
		annotations: []cog.Builder[dashboard.AnnotationQuery]{resizes(s)},
		lines: []line{
			{height: 4, panels: []panel{adviceGrid(s, "Advice now")}},
			{height: 5, panels: []panel{findingsGrid(s)}},
			{height: 5, panels: []panel{alertsGrid(s)}},
			{height: 9, panels: []panel{sizes(s), shedding(s)}},
			{height: 7, panels: []panel{advice(s), findingsOverTime(s)}},
			{heading: "Signals", height: 8, panels: signalCharts(s)},
			{height: 8, panels: needCharts(s)},
			{heading: "Nodes", height: 9, panels: []panel{nodesGrid(s)}},
			{height: 9, panels: loadCharts(s)},
			{height: 8, panels: movementCharts(s)},
		},
	}
}

// resizes marks each change of size. An annotation can quote labels but not values, hence count_values.
// Its other form, with by, loses a label on Prometheus 2.42.
func resizes(s scope) cog.Builder[dashboard.AnnotationQuery] {
	size := s.series("celld_current_replicas")
	now := perFleet("max", size)
	// The second case finds a change that was made during a restart or a failover.
	before := "(" + firstOf(perFleet("max", size+" offset $__interval"), perFleet("max", "last_over_time("+size+"[10m] offset $__interval)")) + ")"
	return dashboard.NewAnnotationQueryBuilder().Name("Changes of size").Datasource(dataSource()).Enable(true).IconColor("purple").
		Expr(fmt.Sprintf(`count_values without () ("to", %s != %s) * on (%s) group_left (from) count_values without () ("from", %[2]s)`, now, before, fleetLabels)).
		Step("30s").TitleFormat(fleetLegend + " resized").TextFormat("From {{from}} to {{to}} nodes")
}

func sizes(s scope) panel {
	return sizeChart("Size",
		"Required is the largest need of any signal, before windows, holds and bounds. Recommended has a gap while no node answers.",
		solid(where+"current", s.fleet("celld_current_replicas")),
		dashed(where+"recommended (dashed)", s.fleet("celld_recommended_replicas")),
		dotted(where+"required (dotted)", perFleet("max", peak(s.series("celld_required_replicas")))),
		curve{where + "ready (dash-dot)", s.fleet("celld_ready_replicas"), []float64{12, 4, 2, 4}},
	)
}

func shedding(s scope) panel {
	silent := fmt.Sprintf("%s and on (%s, pod) %s", perNode(s.series("celld_state_failure"), "cause"), fleetLabels, s.silent())
	shed := perFleet("max", peak(s.series("celld_shedding_nodes")))
	return timeline("Shedding",
		"The nodes that shed or did not answer, with the reason, and then the worst of all nodes. A step that held any shedding shows as shedding. "+
			"A shedding node evicts cells and admits none.",
		sheddingStates(),
		solid(where+"{{pod}}: {{reason}}", perNode(peak(s.series("celld_shedding_reason")), "reason")),
		solid(where+"{{pod}}: {{cause}}", "-1 * "+silent),
		solid(where+"worst node", firstOf("("+shed+" > bool 0) > 0", "-1 * "+perFleet("group", s.silent()), shed)))
}

func sheddingStates() []state {
	return []state{{1, "SHEDDING", "red"}, {0, "calm", "green"}, {-1, "no answer", "gray"}}
}

func advice(s scope) panel {
	open := func(matcher string) string { return s.series("celld_recommendation", matcher) }
	while := func(condition string) string {
		return fmt.Sprintf("%s and on (%s) %s", s.series("celld_recommendation"), fleetLabels, condition)
	}
	expr, states := judge([]verdict{
		{"DARK", "red", open(`reason="no_data"`)},
		{"BLOCKED", "red", while(s.series("celld_recommendation_blocked"))},
		{"URGENT", "red", while(s.series("celld_recommendation_urgent") + " == 1")},
		{"add nodes", "orange", open(`action="scale_up"`)},
		{"remove a node", "blue", open(`action="scale_down"`)},
		{"steady", "green", open(`reason=~"steady|standing"`)},
		{"hold", "gray", open(`action="hold"`)},
	}, fleetLabels, "reason")
	return timeline("Advice", "What the advice was, with a band for each reason. Only a fleet that is steady, or at its standing size, is green.", states, solid(where+"{{reason}}", expr))
}

func findingsOverTime(s scope) panel {
	return timeline("Findings over time", "Faults that resizing will not mend, with a band for each. A gap in every band is a time with no data.",
		append(severityStates(), state{0, "none", "green"}),
		solid(where+"{{code}}", openFindings(s)),
		solid(where+"no findings", fmt.Sprintf("0 * %s unless on (%s) %s", s.fleet("celld_recommendation", `reason!="no_data"`), fleetLabels, s.series("celld_finding"))))
}

func nodesGrid(s scope) panel {
	condition, states := judge([]verdict{
		{"SHEDDING", "red", s.series("celld_shedding") + " == 1"},
		{"silent", "red", s.silent()},
		{"cells waiting", "orange", s.series("celld_capacity_waiting") + " > 0"},
		{"draining", "blue", s.series("celld_draining") + " == 1"},
		{"ok", "green", s.series("celld_state_up")},
	}, fleetLabels, "pod")
	share := func(part, whole string) string { return fmt.Sprintf("%s / (%s > 0)", s.node(part), s.node(whole)) }
	return grid("Each node", "Each node now, those in trouble first. Why is the reason for which it sheds, or the cause of its silence.",
		append([]column{
			{title: "Node", width: 170, stretches: true, label: "pod"},
			{title: "State", width: 110, expr: condition, states: states},
			{title: "Why", width: 110, label: "why", expr: whyTroubled(s), rewrite: codeInWords(), blank: " "},
			silentFor(s),
			number("Cells", unitCount, s.node("celld_resident_cells")),
			number("Of cap", unitRatio, share("celld_resident_cells", "celld_max_resident_cells")),
			number("Memory", unitBytes, s.node("celld_pressure_bytes")),
			number("Of threshold", unitRatio, share("celld_pressure_bytes", "celld_pressure_threshold_bytes")),
			number("Waiting", unitCount, s.node("celld_capacity_waiting")),
		}, fleetColumns()...)...)
}

func signalCharts(s scope) []panel {
	againstTarget := func(signal, title, description string) panel {
		matcher := fmt.Sprintf("signal=%q", signal)
		return chart(title, description, unitRatio,
			solid(where+signal, perFleet("max", peak(s.series("celld_utilization_ratio", matcher)))),
			dashed(where+"target (dashed)", s.fleet("celld_target_utilization_ratio", matcher))).AxisSoftMax(1)
	}
	return []panel{
		againstTarget("cells", "Cells against target", "Resident cells over the cap, on the nodes that answer. No data without a known cap."),
		againstTarget("memory", "Memory against target", "Memory over the shedding threshold, on the nodes that answer. No data without a known threshold."),
		againstTarget("cpu", "CPU against target", "Average CPU as a share of each node's. The target is drawn when cpuPercent is set."),
		chart("Latency against target",
			"The p95 that the exporter reads from Prometheus. No data unless p95LatencyMs is set, nor while the fleet is idle or the query fails.", unitSeconds,
			solid(where+"p95", perFleet("max", peak(s.series("celld_latency_p95_seconds")))),
			dashed(where+"target (dashed)", s.fleet("celld_latency_target_seconds"))),
	}
}

func needCharts(s scope) []panel {
	return []panel{
		sizeChart("Nodes that each signal needs", "The largest need wins. A signal that abstains has no line.",
			solid(where+"{{signal}}", perFleet("max", peak(s.series("celld_required_replicas")), "signal")),
			dashed(where+"maximum (dashed)", s.fleet("celld_max_replicas")),
			dotted(where+"minimum (dotted)", s.fleet("celld_min_replicas"))),
		chart("Demand against forecast",
			"Load in full nodes, against what was forecast for that moment. Only a fleet with the planned strategy and enough history has a forecast. "+
				"A full fleet hides demand, so there the line is a floor.", unitShort,
			solid(where+"demand", perFleet("max", peak(s.series("celld_demand_nodes")))),
			dashed(where+"forecast (dashed)", s.fleet("celld_forecast_demand_nodes")),
			dotted(where+"forecast with margin (dotted)", s.fleet("celld_forecast_ceiling_nodes"))),
	}
}

// eachNode draws a metric for every node.
func eachNode(s scope, metric string) curve {
	return solid(where+"{{pod}}", perNode(peak(s.series(metric))))
}

func loadCharts(s scope) []panel {
	// Where nodes differ, the smallest limit binds first. A cap of 0 is a router's, and binds nothing.
	smallest := func(metric string) string { return perFleet("min", s.series(metric)+" > 0") }
	threshold, limit := smallest("celld_pressure_threshold_bytes"), smallest("celld_limit_memory_bytes")
	return []panel{
		chart("Cells on each node",
			"At the cap a node evicts an idle cell for each new one. Cells fall while a node sheds, so a low line is not always spare room.", unitShort,
			eachNode(s, "celld_resident_cells"),
			dashed(where+"cap (dashed)", smallest("celld_max_resident_cells"))),
		chart("Memory on each node",
			"The figure that celld compares with its threshold. Shedding starts at the threshold and stops at 80% of it. "+
				"While any node is above that lower line, a new node stays unready.", unitBytes,
			eachNode(s, "celld_pressure_bytes"),
			dashed(where+"sheds at (dashed)", threshold),
			dotted(where+"clears at (dotted)", "0.8 * "+threshold)),
		chart("Memory with page cache",
			"The cgroup's memory, or else the resident set. celld also sheds when this reaches 95% of the node's memory, until it is back at 76%.", unitBytes,
			solid(where+"{{pod}}", firstOf(eachNode(s, "celld_cgroup_current_bytes").expr, eachNode(s, "celld_rss_bytes").expr)),
			dashed(where+"sheds at (dashed)", "0.95 * "+limit),
			dotted(where+"clears at (dotted)", "0.76 * "+limit)),
	}
}

func movementCharts(s scope) []panel {
	total := func(metric string) string { return perFleet("sum", s.node(metric)) }
	rate := func(metric string) string {
		return perFleet("sum", perNode("rate("+s.series(metric)+"[$__rate_interval])"))
	}
	nodes, share := total("celld_state_up"), "0.05 * "+total("celld_resident_cells")
	return []panel{
		chart("Cells waiting for room", "A brief wait is turnover at the cap. A lasting one is the queueing signal.", unitShort,
			eachNode(s, "celld_capacity_waiting")).AxisSoftMax(4),
		chart("Churn",
			"Cells on their way in or out. Above both one for each node and 5% of resident cells, no removal is advised. Churn never asks for a node.", unitShort,
			solid(where+"restoring and evicting", total("celld_restoring")+" + "+total("celld_evicting")),
			dotted(where+"restoring (dotted)", total("celld_restoring")),
			dashed(where+"churn above (dashed)", firstOf(share+" > "+nodes, nodes+" > 0"))),
		chart("Turnover", "celld's counters, which also hold what happened between polls.", unitPerSecond,
			solid(where+"activations", rate("celld_publishes_total")),
			dashed(where+"evictions (dashed)", rate("celld_evictions_total")),
			dotted(where+"handoffs (dotted)", rate("celld_handed_off_total"))),
	}
}
