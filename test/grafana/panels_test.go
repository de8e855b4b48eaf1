package grafana

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// sight is what one view must show. For each panel it has a line of column titles, and then a
// line for each row, with "|" between the cells. A column that the table lacks reads "-".
type sight struct {
	name   string
	view   view
	panels map[string][]string
}

func stat(shown string) []string { return []string{"Value", shown} }

func dashboard(name string) string { return "../../dashboards/celld-" + name + ".json" }

func fleetLink(cluster, namespace, name string) string {
	return fmt.Sprintf("</d/celld-fleet?var-cluster=%s&var-namespace=%s&var-fleet=%s>", cluster, namespace, name)
}

func sights() []sight {
	return []sight{{
		"all fleets of two clusters", view{File: dashboard("fleets"), Job: "clusters"},
		map[string][]string{
			"Fleets": stat("3"), "Nodes": stat("6"), "Resident cells": stat("118"), "Fleets advised up": stat("0 [green]"),
			"Fleets blocked": stat("1 [orange]"), "Fleets dark": stat("1 [red]"), "Nodes shedding": stat("2 [red]"), "Nodes silent": stat("2 [orange]"),
			"Who needs a person": {
				"Fleet|Cluster|Needs a person|Reason|Nodes|Advised|Blocked by|Steps",
				"games " + fleetLink("east", "prod", "games") + "|east|Now: shedding [red]|at maximum|2|2|at maximum|Open <https://east.example/fleet?namespace=prod&fleet=games>",
				"chat " + fleetLink("west", "prod", "chat") + "|west|Now: dark [red]|no data|2|No data|nothing|Open <https://west.example/celld/fleet?namespace=prod&fleet=chat>",
				"chat " + fleetLink("east", "prod", "chat") + "|east|No [green]|steady|2|2|nothing|Open <https://east.example/fleet?namespace=prod&fleet=chat>",
			},
			"Firing alerts": {
				"Severity|Alert|Fleet|Cluster",
				"critical [red]|CelldShedding|games|east",
				"warning [orange]|CelldExporterPollsLate|none|west",
			},
			"Utilization": {"Legend", "east prod chat", "east prod games"},
		},
	}, {
		"no cluster label and no URL", view{File: dashboard("fleets"), Job: "plain"},
		map[string][]string{
			"Fleets dark": stat("0 [green]"), "Nodes silent": stat("0 [green]"),
			"Who needs a person": {
				"Fleet|Namespace|Cluster|Needs a person|Steps",
				"games " + fleetLink("All", "prod", "games") + "|prod|-|Now: shedding [red]|-",
				"a&b " + fleetLink("All", "All", "a%26b") + "|none|-|No [green]|-",
			},
			"Findings": {"Severity|Finding|Finding and remedy", "info [blue]|idle_eviction_unknown|-", "info [blue]|idle_eviction_unknown|-"},
		},
	}, {
		"a healthy fleet", view{dashboard("fleet"), "clusters", "east", "prod", "chat"},
		map[string][]string{
			"Advice now":         {"Advice|Findings", "Keep 2 nodes|0"},
			"Findings":           {"Severity|Fleet", "No findings [green]|-"},
			"Firing alerts":      {"Severity", "None firing [green]"},
			"Advice":             {"Legend|Value", "east prod steady|steady [green]"},
			"Shedding":           {"Legend|Value", "east prod worst node|calm [green]"},
			"Findings over time": {"Value", "none [green]"},
			"Each node":          {"State|Cells|Of cap|Memory|Of threshold", "ok [green]|10|10%|208 MiB|25.4%", "ok [green]|10|10%|208 MiB|25.4%"},
		},
	}, {
		"a shedding fleet at its maximum", view{dashboard("fleet"), "clusters", "east", "prod", "games"},
		map[string][]string{
			"Findings":      {"Finding|Finding and remedy", "-|idle_eviction_unknown <https://east.example/docs/findings#idle_eviction_unknown>"},
			"Firing alerts": {"Alert", "CelldShedding"},
			"Advice":        {"Value", "BLOCKED [red]"},
			"Shedding":      {"Value", "SHEDDING [red]", "SHEDDING [red]", "SHEDDING [red]"},
			"Each node":     {"State|Why|Of threshold", "SHEDDING [red]|memory|102%", "SHEDDING [red]|memory|102%"},
		},
	}, {
		"a dark fleet", view{dashboard("fleet"), "clusters", "west", "prod", "chat"},
		map[string][]string{
			"Advice now": {"Needs a person|Advised", "Now: dark [red]|No data"},
			"Advice":     {"Value", "DARK [red]"},
			"Shedding":   {"Value", "no answer [gray]", "no answer [gray]", "no answer [gray]"},
			"Each node":  {"State|Why|Cells", "silent [red]|reset|No data", "silent [red]|reset|No data"},
		},
	}, {
		"two fleets of one name", view{File: dashboard("fleet"), Job: "clusters", Fleet: "chat"},
		map[string][]string{"Advice": {"Legend|Value", "east prod steady|steady [green]", "west prod no_data|DARK [red]"}},
	}, {
		"the week", view{File: dashboard("week"), Job: "clusters"},
		map[string][]string{
			"Time shedding": stat("3 min [red]"), "Time below the advice": stat("0 min [green]"), "Time above the advice": stat("0 min"), "Node-hours": stat("0.300"),
			"Each fleet": {
				"Cluster|Shedding|Observed|Peak cells|Peak of cap|Size now|Standing size",
				"east|3 min|3 min|98|49%|2|No data",
				"east|0 min|3 min|20|10%|2|No data",
				"west|No data|No data|No data|No data|2|No data",
			},
			"When fleets shed": {"Legend|Value", "all fleets|SHEDDING [red]", "east prod games|SHEDDING [red]", "west prod chat (dark)|no answer [gray]"},
		},
	}, {
		"the exporters of two clusters", view{File: dashboard("exporter"), Job: "clusters"},
		map[string][]string{
			"Replicas up": stat("2 [green]"), "Replicas down": stat("0 [green]"), "Shards": stat("2"), "Shards with no leader": stat("0 [green]"),
			"Fleets polled": stat("3 [green]"), "Nodes polled": stat("6 [green]"), "Fleets with stale discovery": stat("0 [green]"), "Alerts on the exporter": stat("1 [red]"),
			"Replicas":     {"Role|Scrape|Config|History", "leader [green]|ok [green]|ok [green]|ok [green]", "leader [green]|ok [green]|ok [green]|ok [green]"},
			"Silent nodes": {"Cluster|State|Cause", "west|silent [red]|reset", "west|silent [red]|reset"},
		},
	}, {
		"an exporter whose nodes all answer", view{File: dashboard("exporter"), Job: "plain"},
		map[string][]string{"Silent nodes": {"State|Fleet", "All answer [green]|-"}},
	}, {
		"no exporter", view{File: dashboard("fleets"), Job: "clusters", Cluster: "north"},
		map[string][]string{
			"Fleets": stat("No data"), "Fleets dark": stat("No data"), "Nodes shedding": stat("No data"),
			"Who needs a person": {"Fleet"}, "Findings": {"Severity"}, "Firing alerts": {"Severity"},
		},
	}}
}

// lines writes a panel's rows under the given line of titles. Only a table's are in an order of their own.
func (s screen) lines(panel, titles string) []string {
	lines := []string{titles}
	for _, row := range s[panel].Rows {
		var cells []string
		for title := range strings.SplitSeq(titles, "|") {
			cell, ok := row[title]
			if !ok {
				cell = "-"
			}
			cells = append(cells, cell)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	if s[panel].Type != "table" {
		slices.Sort(lines[1:])
	}
	return lines
}

func TestWhatAUserSees(t *testing.T) {
	render, prometheus := renderer(t), startSite(t)
	var views []view
	for _, s := range sights() {
		views = append(views, s.view)
	}
	// Rendering takes seconds, so it waits until there is enough to render.
	testenv.Eventually(t, func() error {
		const ready = `ALERTS{alertname="CelldShedding"} offset 4s and on () count(celld_recommendation offset 4s) == 5`
		if got, err := prometheus.Query(t, ready); err != nil || len(got) == 0 {
			return errors.Join(errors.New("not every fleet has been scraped"), err)
		}
		return nil
	})
	var screens []screen
	testenv.Eventually(t, func() (err error) {
		screens = render(prometheus.URL, views)
		for i, s := range sights() {
			for panel, want := range s.panels {
				if diff := cmp.Diff(want, screens[i].lines(panel, want[0])); diff != "" {
					err = errors.Join(err, fmt.Errorf("%s, %s (-want +got):\n%s", s.name, panel, diff))
				}
			}
		}
		return err
	})

	checked := map[string]bool{}
	for _, s := range sights() {
		for panel := range s.panels {
			checked[s.view.File+panel] = true
		}
	}
	for i, s := range sights() {
		for _, title := range slices.Sorted(maps.Keys(screens[i])) {
			if kind := screens[i][title].Type; (kind == "table" || kind == "stat") && !checked[s.view.File+title] {
				t.Errorf("nothing checks the %s %q of %s", kind, title, s.view.File)
			}
		}
	}
}
