package main

import (
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// The UIDs are in users' bookmarks, so they never change.
const (
	uidAllFleets = "celld-fleets"
	uidOneFleet  = "celld-fleet"
	uidWeek      = "celld-week"
	uidExporter  = "celld-exporter"
)

const gridWidth = 24

// board is one dashboard.
type board struct {
	uid, title, description string
	from, refresh           string
	// singleFleet makes the fleet variable a choice of one.
	singleFleet bool
	annotations []cog.Builder[dashboard.AnnotationQuery]
	lines       []line
}

// line is panels side by side, of equal width, under an optional heading.
type line struct {
	heading string
	height  uint32
	panels  []panel
}

func (b board) file() string { return b.uid + ".json" }

// encode returns the dashboard as JSON, in the classic schema.
func (b board) encode() ([]byte, error) {
	//nolint:staticcheck // Grafana 11 and older cannot load the schema that replaces it.
	builder := dashboard.NewDashboardBuilder("celld / "+b.title).
		Uid(b.uid).Description(b.description).Tags([]string{"celld"}).
		Time(b.from, "now").Refresh(b.refresh).Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Variables(b.variables()).Annotations(b.annotations).Links(b.links())
	var id uint32
	for _, l := range b.lines {
		if l.heading != "" {
			id++
			builder.WithRow(dashboard.NewRowBuilder(l.heading).Id(id))
		}
		for _, p := range l.panels {
			id++
			builder.WithPanel(placed{p, id, gridWidth / uint32(len(l.panels)), l.height})
		}
	}
	built, err := builder.Build()
	if err != nil {
		return nil, err
	}
	// The SDK's default folds these away into a menu.
	for i := range built.Links {
		built.Links[i].Placement = nil
	}
	for i := range built.Annotations.List {
		built.Annotations.List[i].Placement = nil
	}
	data, err := json.MarshalIndent(built, "", "  ")
	return append(data, '\n'), err
}

// placed gives any kind of panel its identity, size and data source.
type placed struct {
	panel             panel
	id, width, height uint32
}

func (p placed) Build() (dashboard.Panel, error) {
	built, err := p.panel.Build()
	built.Id, built.Datasource = &p.id, new(dataSource())
	built.GridPos = &dashboard.GridPos{W: p.width, H: p.height}
	return built, err
}

func dataSource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// variables default the cluster and the namespace to All, which alone matches fleets that have none.
func (b board) variables() []cog.Builder[dashboard.VariableModel] {
	fleet := labelVariable("fleet", "Fleet", exporters.series("celld_recommendation", `namespace=~"$namespace"`), "workerapp")
	if !b.singleFleet {
		anyOf(fleet).Multi(true)
	}
	return []cog.Builder[dashboard.VariableModel]{
		dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"),
		labelVariable("job", "Job", "celld_exporter_build_info", "job").Current(option("celld-exporter", "celld-exporter")),
		anyOf(labelVariable("cluster", "Cluster", `up{job="$job"}`, "cluster")).Multi(!b.singleFleet),
		anyOf(labelVariable("namespace", "Namespace", exporters.series("celld_recommendation"), "namespace")).Multi(!b.singleFleet),
		fleet,
	}
}

func labelVariable(name, title, series, label string) *dashboard.QueryVariableBuilder {
	query := "label_values(" + series + ", " + label + ")"
	return dashboard.NewQueryVariableBuilder(name).Label(title).Datasource(dataSource()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

func anyOf(variable *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	return variable.IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

// links lead to the other dashboards. Only the week takes a chosen fleet along:
// the others are there to show the rest.
func (b board) links() []cog.Builder[dashboard.DashboardLink] {
	var links []cog.Builder[dashboard.DashboardLink]
	for _, other := range boards() {
		url := "/d/" + other.uid + "?${datasource:queryparam}&${job:queryparam}"
		if other.uid == uidWeek {
			url += "&${cluster:queryparam}&${namespace:queryparam}&${fleet:queryparam}"
		}
		if other.uid != b.uid {
			link := dashboard.NewDashboardLinkBuilder(other.title).Type(dashboard.DashboardLinkTypeLink).Url(url).Tags([]string{})
			links = append(links, link.Icon("dashboard").KeepTime(b.uid != uidWeek && other.uid != uidWeek))
		}
	}
	return links
}
