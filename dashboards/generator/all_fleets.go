package main

import "fmt"

func allFleets() board {
	s := chosenFleets
	known := s.fleet("celld_recommendation")
	tally := func(title, description, expr string) panel {
		return figure(title, description, unitCount, countOrZero(expr, known))
	}
	return board{
		uid: uidAllFleets, title: "All fleets", description: "Which celld fleet needs a person now.",
		from: "now-6h", refresh: "30s",
		lines: []line{{height: 4, panels: []panel{
			figure("Fleets", "Fleets that the exporter watches.", unitCount, "count("+known+")"),
			figure("Nodes", "The current sizes of those fleets, added up.", unitCount, "sum("+s.fleet("celld_current_replicas")+")"),
			figure("Resident cells", "Resident cells on the nodes that answer.", unitCount, "sum("+s.node("celld_resident_cells")+")"),
			tally("Fleets advised up", "Fleets with open advice to add nodes.", s.fleet("celld_recommendation", `action="scale_up"`)),
			figure("Nodes shedding", "Of the nodes that answer, those that are shedding under memory pressure.", unitCount, "sum("+s.node("celld_shedding")+")"),
			tally("Nodes silent", "Nodes that failed their last poll. Their load is in no total here.", s.node("celld_state_up")+" == 0"),
		}}, {height: 12, panels: []panel{
			adviceGrid(s, "Who needs a person"),
		}}, {height: 9, panels: []panel{
			findingsGrid(s),
			chart("Utilization", "How full each fleet is, by whichever of cells and memory is higher. A fleet with no known limit is absent.", unitRatio,
				solid("{{namespace}} {{workerapp}}", perFleet("max", peak(s.series("celld_utilization_ratio", `signal=~"cells|memory"`))))),
		}}},
	}
}

// adviceGrid has a row for each fleet, the most pressing first.
func adviceGrid(s scope, title string) panel {
	known := s.fleet("celld_recommendation")
	finding := func(severity string) string { return s.series("celld_finding", fmt.Sprintf("severity=%q", severity)) }
	findings := func(severity string) string {
		return firstOf(perFleet("count", perFleet("max", finding(severity), "code")), "0 * "+known)
	}
	ranks := []struct {
		word, colour, when string
	}{
		{"Now: shedding", "red", s.series("celld_shedding") + " == 1"},
		{"Now: dark", "red", s.fleet("celld_recommendation", `reason="no_data"`) + " unless " + s.fleet("celld_state_up") + " == 1"},
		{"Now: critical finding", "red", finding("critical")},
		{"Now: urgent need", "red", s.series("celld_recommendation_urgent") + " == 1"},
		{"Soon: blocked", "orange", s.series("celld_recommendation_blocked")},
		{"Soon: add nodes", "orange", s.series("celld_recommendation", `action="scale_up"`)},
		{"Soon: silent node", "orange", s.node("celld_state_up") + " == 0"},
		{"At the review", "blue", firstOf(finding("warning"), s.series("celld_recommendation", `action="scale_down"`))},
		{"No", "green", s.series("celld_recommendation")},
	}
	attention := column{title: "Needs a person"}
	var cases []string
	for i, r := range ranks {
		rank := len(ranks) - 1 - i
		attention.states = append(attention.states, state{rank, r.word, r.colour})
		cases = append(cases, fmt.Sprintf("%d * %s", rank, perFleet("group", r.when)))
	}
	attention.expr = firstOf(cases...)

	// Two replicas can disagree, and a fleet still gets one row.
	one := func(metric string, labels ...string) string {
		return perFleet("topk", "1, "+perFleet("max", s.series(metric), labels...))
	}
	blocked := perFleet("max", fmt.Sprintf(`label_join(%s, "blocked", "", "reason")`, one("celld_recommendation_blocked", "reason")), "blocked")
	return fleetGrid(title,
		"Each fleet's advice, the most pressing first. Recommended has no data while no node answers. "+
			"`celld-exporter status --server URL` gives the evidence and the command to run.",
		attention,
		column{title: "Advice", label: "action", expr: one("celld_recommendation", "action", "reason")},
		column{title: "Reason", label: "reason"},
		number("Current", unitCount, s.fleet("celld_current_replicas")),
		number("Recommended", unitCount, s.fleet("celld_recommended_replicas")),
		number("Ready", unitCount, s.fleet("celld_ready_replicas")),
		column{title: "Blocked by", label: "blocked", expr: fmt.Sprintf(`%s or on (namespace, workerapp) label_replace(%s, "blocked", "nothing", "workerapp", ".*")`, blocked, known)},
		number("Critical findings", unitCount, findings("critical")),
		number("Warnings", unitCount, findings("warning")),
	)
}

func findingsGrid(s scope) panel {
	return fleetGrid("Findings",
		"Faults that resizing will not mend; the table is empty when there are none. docs/findings.md gives each code's remedy.",
		column{title: "Severity", expr: severities(s), states: severityStates()},
		column{title: "Finding", label: "code"},
	)
}

func severityStates() []state {
	return []state{{3, "critical", "red"}, {2, "warning", "orange"}, {1, "info", "blue"}}
}

// severities gives each open finding the value of its severity.
func severities(s scope) string {
	var cases []string
	for _, severity := range severityStates() {
		open := s.series("celld_finding", fmt.Sprintf("severity=%q", severity.word))
		cases = append(cases, fmt.Sprintf("%d * %s", severity.value, perFleet("max", open, "code")))
	}
	return firstOf(cases...)
}
