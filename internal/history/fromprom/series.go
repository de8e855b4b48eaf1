package fromprom

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

// series says how one fleet's series are labelled, and reads them.
//
// Unless a scrape honours labels, Prometheus renames namespace and pod to
// exported_namespace and exported_pod. One fleet can be scraped both ways at once.
type series struct {
	fleetKey
	api v1.API
	// matchers each select the fleet under one of those spellings, and nodeLabels are the spellings of pod.
	matchers, nodeLabels []string
	// hasExporter is true if this exporter has reported the fleet, and not only the operator.
	hasExporter bool
}

// Every exporter has upMetric and cellsMetric for each node. Only this one has exporterMetric.
const upMetric, cellsMetric, exporterMetric = "celld_state_up", "celld_resident_cells", "celld_recommendation_urgent"

// fleetKey tells a fleet from its namesakes in other clusters. cluster is the value of the cluster label, which may be empty.
type fleetKey struct {
	cluster string
	id      fleet.ID
}

// discover finds the fleets whose nodes have series in the period.
func discover(ctx context.Context, o Options) (map[fleetKey]*series, error) {
	var sets []model.LabelSet // A series may be listed more than once.
	err := inParts(ctx, o.From, o.To, time.Hour, int(longestQuery/time.Hour), func(ctx context.Context, from, to time.Time) (v1.Warnings, error) {
		part, warnings, _, err := o.API.Series(ctx, []string{upMetric + `{workerapp!=""}`, exporterMetric + `{workerapp!=""}`}, from, to)
		sets = append(sets, part...)
		return warnings, err
	})
	if err != nil {
		return nil, fmt.Errorf("looking for fleets: %w", err)
	}
	found := map[fleetKey]*series{}
	for _, labels := range sets {
		k := fleetKey{string(labels[model.LabelName(o.ClusterLabel)]), fleet.ID{
			Namespace: string(cmp.Or(labels["exported_namespace"], labels["namespace"])), Name: string(labels["workerapp"]),
		}}
		if found[k] == nil {
			found[k] = &series{api: o.API, fleetKey: k}
		}
		found[k].add(labels, o.ClusterLabel)
	}
	maps.DeleteFunc(found, func(_ fleetKey, f *series) bool { return len(f.nodeLabels) == 0 })
	return found, nil
}

func (f *series) add(labels model.LabelSet, clusterLabel promapi.LabelName) {
	include := func(list *[]string, item string) {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	namespace := fmt.Sprintf(`namespace=%q,exported_namespace=""`, f.id.Namespace)
	if labels["exported_namespace"] != "" {
		namespace = fmt.Sprintf(`exported_namespace=%q`, f.id.Namespace)
	}
	include(&f.matchers, fmt.Sprintf(`workerapp=%q,%s,%s=%q`, f.id.Name, namespace, clusterLabel, f.cluster))
	switch {
	case labels[model.MetricNameLabel] == exporterMetric:
		f.hasExporter = true
	case labels["exported_pod"] != "":
		include(&f.nodeLabels, "exported_pod")
	default:
		include(&f.nodeLabels, "pod")
	}
}

// A selection is the PromQL for something of each series. It has ofFleet where the fleet's matchers
// go. Selections that are joined by an operator are matched within each job that exports them.
const ofFleet = "$fleet"

// A query at the end of a span must not see a scrape at that very moment, which belongs to the next span.
const justBefore = " offset 1ms"

// latest selects a metric's value at the end of the span, unless its series has ended by then.
func latest(metric string) string { return metric + "{" + ofFleet + "}" + justBefore }

// over applies one of PromQL's functions over time to a metric's scrapes in the span.
func over(function, metric string) string { return within(fleet.SampleWidth, function, metric) }

// last selects a metric's last value in the span.
func last(metric string) string { return over("last", metric) }

func within(window time.Duration, function, metric string) string {
	return fmt.Sprintf("%s_over_time(%s{%s}[%s]%s)", function, metric, ofFleet, model.Duration(window), justBefore)
}

// all returns every series of the selection, with a copy from each job or replica that exports it.
func (f *series) all(selection string) string {
	parts := make([]string, len(f.matchers))
	for i, matchers := range f.matchers {
		parts[i] = strings.ReplaceAll(selection, ofFleet, matchers)
	}
	return strings.Join(parts, " or ")
}

// perNode returns one series for each node, however many export it. Only these may be summed or counted.
func (f *series) perNode(selection string) string { return f.byNode("max", selection) }

func (f *series) byNode(aggregation, selection string) string {
	if len(f.nodeLabels) == 1 {
		return fmt.Sprintf("%s by (%s) (%s)", aggregation, f.nodeLabels[0], f.all(selection))
	}
	return fmt.Sprintf(`%s by (pod) (label_replace(%s, "pod", "$1", "exported_pod", "(.+)"))`, aggregation, f.all(selection))
}
