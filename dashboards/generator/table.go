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
type column struct {
	title, label, expr string
	unit               unit
	states             []state
	// blank stands in an empty cell, where that does not mean missing data.
	blank string
}

func number(title string, u unit, expr string) column {
	return column{title: title, unit: u, expr: expr}
}

// grid joins its columns' queries on the labels that they share, and sorts by
// the first column of values, largest first.
func grid(title, description string, columns ...column) *table.PanelBuilder {
	p := table.NewPanelBuilder().Title(title).Description(description).NoValue(noData).ColorScheme(plainColour()).Filterable(true).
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
			p.WithTarget(query(next, c.expr).Instant().Format(prometheus.PromQueryFormatTable))
			value := valueField(next, queries)
			next++
			if c.label != "" {
				hidden[value] = true
			} else if field = value; sortBy == "" {
				sortBy = c.title
			}
		}
		order[field], titles[field] = i, c.title
		if properties := c.properties(); properties != nil {
			p.OverrideByName(c.title, properties)
		}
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

// valueField is the name that Grafana gives to a query's values.
func valueField(index, queries int) string {
	if queries == 1 {
		return "Value"
	}
	return "Value #" + refID(index)
}

func (c column) properties() []dashboard.DynamicConfigValue {
	var properties []dashboard.DynamicConfigValue
	if c.unit != "" {
		properties = append(properties, dashboard.DynamicConfigValue{Id: "unit", Value: c.unit})
	}
	if c.blank != "" {
		properties = append(properties, dashboard.DynamicConfigValue{Id: "noValue", Value: c.blank})
	}
	if c.states != nil {
		properties = append(properties,
			dashboard.DynamicConfigValue{Id: "mappings", Value: words(c.states)},
			dashboard.DynamicConfigValue{Id: "custom.cellOptions", Value: common.NewTableColorTextCellOptions()})
	}
	return properties
}

// fleetGrid is a grid whose rows begin with a fleet's name, as a link to its dashboard.
//
// Grafana makes no field for a label that no series has, and fleets may have no
// namespace. So the join and the link use a hidden label, scope, which holds the
// namespace or else All.
func fleetGrid(title, description string, columns ...column) panel {
	for i, c := range columns {
		if c.expr != "" {
			columns[i].expr = fmt.Sprintf(`label_replace(label_join(%s, "scope", "", "namespace"), "scope", "All", "namespace", "")`, c.expr)
		}
	}
	identity := []column{{title: "Fleet", label: "workerapp"}, {title: "Namespace", label: "namespace", blank: "none"}}
	url := address(uidOneFleet) + "&var-namespace=${__data.fields.scope:percentencode}&var-fleet=${__value.raw:percentencode}&${__url_time_range}"
	return grid(title, description, append(identity, columns...)...).
		OverrideByName("Fleet", []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{{"Open this fleet", url}}}}).
		// Versions of Grafana differ in which of these hides a column.
		OverrideByName("scope", []dashboard.DynamicConfigValue{{Id: "custom.hidden", Value: true}, {Id: "custom.hideFrom.viz", Value: true}})
}

type dataLink struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}
