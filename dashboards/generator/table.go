package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

// column shows a label, or else the value of its query. A label column needs a
// query only if no other column's query has that label.
//
// Grafana makes no column for a label that no series has. So a table has a Cluster
// only where there are clusters, and a link to the exporter only where it has a URL.
type column struct {
	title, label, expr string
	// width is in pixels. A column that stretches is at least that wide, and takes what is left.
	width     int
	stretches bool
	unit      unit
	states    []state
	rewrite   *rewrite
	link      *dataLink
	// blank stands in an empty cell, where that does not mean missing data.
	blank string
}

// rewrite replaces what a JavaScript pattern matches in a label's value.
type rewrite struct{ pattern, with string }

// codeInWords shows at_maximum as "at maximum".
func codeInWords() *rewrite { return &rewrite{"/_/g", " "} }

type dataLink struct {
	Title  string `json:"title"`
	URL    string `json:"url"`
	NewTab bool   `json:"targetBlank"`
}

// linkToValue opens the address that a cell holds, which is already encoded.
func linkToValue(title string) *dataLink { return &dataLink{title, "${__value.raw:raw}", true} }

// headingWidth is what a heading needs in Grafana's font, with the cell's padding.
func headingWidth(title string) int { return 7*len(title) + 24 }

func number(title string, u unit, expr string) column {
	return column{title: title, unit: u, expr: expr, width: max(headingWidth(title), 80)}
}

func clusterColumn() column {
	return column{title: "Cluster", label: "cluster", width: 90, blank: "none"}
}

func fleetColumns() []column {
	return []column{
		{title: "Fleet", label: "workerapp", width: 130, stretches: true, blank: "none"},
		{title: "Namespace", label: "namespace", width: 110, blank: "none"},
		clusterColumn(),
	}
}

// fleetGrid is a grid whose rows begin with a fleet's name, as a link to its dashboard.
func fleetGrid(title, description string, columns ...column) panel {
	identity := fleetColumns()
	identity[0].link = &dataLink{Title: "Open this fleet", URL: "/d/" + uidOneFleet + "?${datasource:queryparam}&${job:queryparam}" +
		"&var-cluster=${__data.fields.site:percentencode}&var-namespace=${__data.fields.scope:percentencode}" +
		"&var-fleet=${__value.raw:percentencode}&${__url_time_range}"}
	return grid(title, description, append(identity, columns...)...)
}

// withStandIns adds two hidden labels, site and scope, which hold the cluster and the namespace or else All.
// Joins and links use them, since they need labels that every series has.
func withStandIns(expr string) string {
	for _, l := range [][2]string{{"site", "cluster"}, {"scope", "namespace"}} {
		expr = fmt.Sprintf(`label_replace(%s, %q, "All", %q, "")`, copyLabel(expr, l[0], l[1]), l[0], l[1])
	}
	return expr
}

// grid joins its columns' queries on the labels that they share, and sorts by
// the first column of values, largest first.
func grid(title, description string, columns ...column) panel {
	p := table.NewPanelBuilder().Title(title).Description(description).NoValue(noData).ColorScheme(plainColour()).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{}))
	var queries int
	for _, c := range columns {
		if c.expr != "" {
			queries++
		}
	}
	hidden, order, titles := map[string]bool{"Time": true}, map[string]int{}, map[string]string{}
	var next int
	var sortBy string
	for i, c := range columns {
		field := c.label
		if c.expr != "" {
			p.WithTarget(query(next, withStandIns(c.expr)).Instant().Format(prometheus.PromQueryFormatTable))
			value := "Value" // Grafana numbers the values only where there are several queries.
			if queries > 1 {
				value += " #" + refID(next)
			}
			next++
			if c.label != "" {
				hidden[value] = true
			} else if field = value; sortBy == "" {
				sortBy = c.title
			}
		}
		order[field], titles[field] = i, c.title
		p.OverrideByName(c.title, c.properties())
	}
	for _, standIn := range []string{"site", "scope"} {
		// Versions of Grafana differ in which of these hides a column.
		p.OverrideByName(standIn, []dashboard.DynamicConfigValue{{Id: "custom.hidden", Value: true}, {Id: "custom.hideFrom.viz", Value: true}})
	}
	return p.
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: organize{hidden, order, titles}}).
		SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(sortBy).Desc(true)})
}

// organize is the options of Grafana's transformation of that name.
type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Index   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

func (c column) properties() []dashboard.DynamicConfigValue {
	properties := []dashboard.DynamicConfigValue{{Id: "custom.width", Value: c.width}}
	add := func(id string, value any) {
		properties = append(properties, dashboard.DynamicConfigValue{Id: id, Value: value})
	}
	if c.stretches {
		properties[0].Id = "custom.minWidth"
		add("custom.wrapText", true)
	}
	if c.label != "" && c.width >= headingWidth(c.title)+20 { // The filter's icon needs room.
		add("custom.filterable", true)
	}
	if c.unit != "" {
		add("unit", c.unit)
	}
	if c.blank != "" {
		add("noValue", c.blank)
	}
	if c.states != nil {
		add("mappings", words(c.states))
		add("custom.cellOptions", common.NewTableColorTextCellOptions())
	}
	if c.rewrite != nil {
		mapping := dashboard.NewRegexMap()
		mapping.Options.Pattern, mapping.Options.Result.Text = c.rewrite.pattern, &c.rewrite.with
		add("mappings", []dashboard.ValueMapping{{RegexMap: mapping}})
	}
	if c.link != nil {
		add("links", []*dataLink{c.link})
	}
	return properties
}
