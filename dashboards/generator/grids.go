package main

import "fmt"

// These are the tables that several dashboards share.

// adviceGrid has a row for each fleet, the most pressing first.
func adviceGrid(s scope, title string) panel {
	known := s.fleet("celld_recommendation")
	attention, states := judge([]verdict{
		// A node that is only full latches for seconds, now and then, and needs nobody.
		{"Now: shedding", "red", "min_over_time(" + s.series("celld_shedding") + "[1m]) == 1"},
		{"Now: dark", "red", s.dark()},
		{"Now: critical finding", "red", s.series("celld_finding", `severity="critical"`)},
		{"Now: urgent need", "red", s.series("celld_recommendation_urgent") + " == 1"},
		{"Now: paged", "red", known + " and on (" + fleetLabels + ") " + s.alerts(`severity="critical"`)},
		{"Soon: blocked", "orange", s.series("celld_recommendation_blocked")},
		{"Soon: add nodes", "orange", s.series("celld_recommendation", `action="scale_up"`)},
		{"Soon: silent node", "orange", s.silent()},
		{"At the review", "blue", firstOf(s.series("celld_finding", `severity="warning"`), s.series("celld_recommendation", `action="scale_down"`))},
		{"No", "green", known},
	}, fleetLabels)
	findings := perFleet("count", perFleet("max", s.series("celld_finding", `severity=~"critical|warning"`), "code"))
	return fleetGrid(title,
		"Each fleet's advice, the most pressing first. Age is how long it has pointed that way. Findings counts those that are critical or warnings. "+
			"Steps opens the fleet's page, with the commands to run; that column appears once the exporter has --web.external-url.",
		column{title: "Needs a person", width: 150, expr: attention, states: states},
		column{title: "Advice", width: 220, stretches: true, label: "headline", expr: s.oneOf("celld_recommendation_info", "headline")},
		column{title: "Steps", width: 60, label: "url", expr: s.oneOf("celld_page_info", "url"),
			rewrite: &rewrite{"/^.+$/", "Open"}, link: linkToValue("Open this fleet's page"), blank: " "},
		column{title: "Reason", width: 130, label: "reason", expr: s.oneOf("celld_recommendation", "reason"), rewrite: codeInWords()},
		number("Age", unitSeconds, "time() - "+perFleet("min", s.series("celld_recommendation_since_timestamp_seconds"))),
		number("Nodes", unitCount, s.fleet("celld_current_replicas")),
		number("Advised", unitCount, s.fleet("celld_recommended_replicas")),
		column{title: "Blocked by", width: 110, label: "blocked", rewrite: codeInWords(), expr: fmt.Sprintf(`%s or on (%s) label_replace(%s, "blocked", "nothing", "workerapp", ".*")`,
			perFleet("max", copyLabel(s.oneOf("celld_recommendation_blocked", "reason"), "blocked", "reason"), "blocked"), fleetLabels, known)},
		number("Findings", unitCount, firstOf(findings, "0 * "+known+" unless "+s.dark())),
	)
}

func severityStates() []state {
	return []state{{3, "critical", "red"}, {2, "warning", "orange"}, {1, "info", "blue"}}
}

// bySeverity gives each of the series that open selects the value of its severity.
func bySeverity(open func(matcher string) string, label string) string {
	var cases []string
	for _, severity := range severityStates() {
		cases = append(cases, fmt.Sprintf("%d * %s", severity.value, perFleet("group", open(fmt.Sprintf("severity=%q", severity.word)), label)))
	}
	return "(" + firstOf(cases...) + ")"
}

func openFindings(s scope) string {
	return bySeverity(func(matcher string) string { return s.series("celld_finding", matcher) }, "code")
}

// findingsGrid shows a code in one of two columns: as a link where the exporter has a URL, and else as plain text.
func findingsGrid(s scope) panel {
	address := aggregate("topk", "1, "+aggregate("group", exporters.series("celld_exporter_web_info"), "cluster", "url"), "cluster")
	linked := fmt.Sprintf(`label_join(%s * on (cluster) group_left (url) %s, "remedy", "/docs/findings#", "url", "code")`, openFindings(s), address)
	found := fmt.Sprintf("%s or on (%s) %s", perFleet("max", linked, "remedy"), fleetLabels, openFindings(s))
	return fleetGrid("Findings",
		"Faults that resizing will not mend. Each code links to its remedy once the exporter has --web.external-url; docs/findings.md has them too.",
		column{
			title: "Severity", width: 130, expr: orAllClear(firstOf(found, "4 * "+s.dark()), s.series("celld_recommendation")),
			states: append(severityStates(), state{4, "unknown: dark", "red"}, state{0, "No findings", "green"}),
		},
		column{title: "Finding", width: 220, label: "code", blank: " "},
		column{title: "Finding and remedy", width: 220, label: "remedy", rewrite: &rewrite{"/^.*#/", ""}, link: linkToValue("Read the remedy"), blank: " "},
	)
}

// alertsGrid also has the alerts about no one fleet, since they put every fleet's data in doubt.
func alertsGrid(s scope) panel {
	firing := bySeverity(func(matcher string) string {
		return firstOf(s.alerts(matcher), exporters.alerts(matcher, `workerapp=""`))
	}, "alertname")
	return grid("Firing alerts", "The shipped alerts that are firing. None can fire unless their rules are loaded.",
		append([]column{
			{title: "Severity", width: 130, expr: orAllClear(firing, exporters.series("celld_exporter_build_info")), states: append(severityStates(), state{0, "None firing", "green"})},
			{title: "Alert", width: 280, label: "alertname"},
		}, fleetColumns()...)...)
}

// whyTroubled has the label why: the reason for which a node sheds, or the cause of its silence.
func whyTroubled(s scope) string {
	shedding := copyLabel(s.series("celld_shedding_reason"), "why", "reason")
	silent := fmt.Sprintf("%s and on (%s, pod) %s", copyLabel(s.series("celld_state_failure"), "why", "cause"), fleetLabels, s.silent())
	return perFleet("topk", "1, "+perNode(firstOf(shedding, silent), "why"), "pod")
}

// silentFor is blank for a node that answers, or that never has.
func silentFor(s scope) column {
	c := number("Silent for", unitSeconds, fmt.Sprintf("time() - %s and %s", s.node("celld_state_last_success_timestamp_seconds"), s.silent()))
	c.blank = " "
	return c
}
