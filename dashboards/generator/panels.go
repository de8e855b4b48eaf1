package main

import (
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

type panel = cog.Builder[dashboard.Panel]

// unit is the ID of one of Grafana's units.
type unit string

const (
	unitCount     unit = "locale"
	unitShort     unit = "short"
	unitRatio     unit = "percentunit"
	unitBytes     unit = "bytes"
	unitSeconds   unit = "s"
	unitMinutes   unit = "m"
	unitPerSecond unit = "ops"
)

const noData = "No data"

func query(index int, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID(index)).Datasource(dataSource()).Expr(expr)
}

func refID(index int) string { return string(rune('A' + index)) }

// curve is one query of a chart.
type curve struct {
	legend, expr string
	// dash is the lengths of stroke and gap, and nil for a solid line.
	dash []float64
}

func solid(legend, expr string) curve  { return curve{legend, expr, nil} }
func dashed(legend, expr string) curve { return curve{legend, expr, []float64{10, 10}} }
func dotted(legend, expr string) curve { return curve{legend, expr, []float64{2, 6}} }

// chart draws curves over time, with gaps left as gaps.
func chart(title, description string, u unit, curves ...curve) *timeseries.PanelBuilder {
	p := timeseries.NewPanelBuilder().Title(title).Description(description).Unit(string(u)).NoValue(noData).
		AxisSoftMin(0).LineWidth(2).FillOpacity(0).SpanNulls(common.BoolOrFloat64{Bool: new(false)}).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(legend()).Tooltip(tooltip(common.TooltipDisplayModeMulti))
	for i, c := range curves {
		p.WithTarget(query(i, c.expr).Range().LegendFormat(c.legend))
		if c.dash != nil {
			style := common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: c.dash}
			p.OverrideByQuery(refID(i), []dashboard.DynamicConfigValue{{Id: "custom.lineStyle", Value: style}})
		}
	}
	return p
}

// sizeChart is a chart of whole numbers of nodes.
func sizeChart(title, description string, curves ...curve) *timeseries.PanelBuilder {
	return chart(title, description, unitShort, curves...).Decimals(0).LineInterpolation(common.LineInterpolationStepAfter)
}

// state gives a value a word, so that colour is never the only sign.
type state struct {
	value        int
	word, colour string
}

func words(states []state) []dashboard.ValueMapping {
	options := map[string]dashboard.ValueMappingResult{}
	for i, s := range states {
		options[strconv.Itoa(s.value)] = dashboard.ValueMappingResult{Text: &s.word, Color: &s.colour, Index: new(int32(i))}
	}
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}}}
}

// timeline draws a band of named states for each series. Grafana shows 20 bands on a page, in the
// order of the curves. So where there can be more, the first curves are those in trouble, and only those.
func timeline(title, description string, states []state, curves ...curve) panel {
	p := statetimeline.NewPanelBuilder().Title(title).Description(description).NoValue(noData).
		Mappings(words(states)).ColorScheme(plainColour()).FillOpacity(70).
		ShowValue(common.VisibilityModeAuto).MergeValues(true).NeverSpanNulls().
		Legend(legend()).Tooltip(tooltip(common.TooltipDisplayModeSingle))
	for i, c := range curves {
		p.WithTarget(query(i, c.expr).Range().LegendFormat(c.legend))
	}
	return p
}

// figure is one number, as it is now. An instant query never shows an old value as the present one.
func figure(title, description string, u unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(string(u)).NoValue(noData).
		WithTarget(query(0, expr).Instant()).ColorScheme(plainColour()).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeNone).Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"last"}))
}

// trouble is a figure that should be 0.
func trouble(title, description string, u unit, colour, expr string) panel {
	return coloured(figure(title, description, u, expr), "green", colour)
}

// needed is a count that should not be 0.
func needed(title, description, expr string) panel {
	return coloured(figure(title, description, unitCount, expr), "red", "green")
}

// coloured keeps the first step plain, because Grafana gives its colour to "No data".
func coloured(p *stat.PanelBuilder, atZero, fromOne string) panel {
	return p.ColorMode(common.BigValueColorModeValue).ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdThresholds)).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
			Steps([]dashboard.Threshold{{Color: "text"}, {Value: new(0.0), Color: atZero}, {Value: new(1.0), Color: fromOne}}))
}

func plainColour() *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor("text")
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom).Calcs([]string{})
}

func tooltip(mode common.TooltipDisplayMode) *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(mode).Sort(common.SortOrderDescending)
}
