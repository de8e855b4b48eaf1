package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// trigger asks for ceil(query / threshold) pods. So each query is a total over
// the fleet, or a count of nodes: an average would be divided by the count twice.
type trigger struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	MetricType string `json:"metricType"`
	Metadata   struct {
		ServerAddress string `json:"serverAddress"`
		Query         string `json:"query"`
		Threshold     string `json:"threshold"`
		// IgnoreNullValues is "false", so that no data is an error, on which an HPA does not shrink.
		IgnoreNullValues string `json:"ignoreNullValues"`
	} `json:"metadata"`
}

func triggers(spec fleet.Spec, prometheus Prometheus) []trigger {
	var all []trigger
	add := func(name, threshold, query string) {
		t := trigger{Name: name, Type: "prometheus", MetricType: "AverageValue"}
		t.Metadata.ServerAddress, t.Metadata.Query, t.Metadata.Threshold, t.Metadata.IgnoreNullValues = prometheus.URL, query, threshold, "false"
		all = append(all, t)
	}
	matchers := fmt.Sprintf("job=%q,namespace=%q,workerapp=%q", prometheus.Job, spec.ID.Namespace, spec.ID.Name)
	series := func(name string) string { return name + "{" + matchers + "}" }
	// Two exporters may report one pod.
	total := func(perPod string) string { return "sum(max by (pod) (" + perPod + "))" }
	sustained := func(query string) string {
		return fmt.Sprintf("min_over_time((%s)[%s:15s])", query, model.Duration(max(spec.Settings.ScaleUp.Window, 15*time.Second)))
	}
	ready := "max(" + series("celld_ready_replicas") + ")"
	// more asks for extra nodes, or for none at all when extra is 0. An HPA ignores a change within 10%.
	more := func(extra string) string {
		return fmt.Sprintf("(%s + clamp_min((%s) > 0, 0.11 * scalar(%s))) or 0 * %s", ready, extra, ready, ready)
	}
	targets := spec.Settings.Targets

	// A trigger that never has data would keep the fleet from ever shrinking, as is right only when neither limit is known.
	capped := hasLimit(spec, func(l poller.Limits) bool { return l.MaxResidentCells.Or(0) > 0 })
	thresholded := hasLimit(spec, func(l poller.Limits) bool { return l.Threshold().IsKnown() })
	if capped || !thresholded {
		add("cells", share(targets.Cells), sustained(total(series("celld_resident_cell_utilization"))))
	}
	if thresholded {
		add("memory", share(targets.Memory), sustained(total(series("celld_pressure_bytes")+" / "+series("celld_pressure_threshold_bytes"))))
	}
	add("shedding", "1", more(total(series("celld_shedding"))))
	if targets.Latency > 0 {
		add("latency", "1", more(sustained(fmt.Sprintf("max(%s) > bool %g", series("celld_latency_p95_seconds"), targets.Latency.Seconds()))))
	}
	if targets.CPU > 0 {
		add("cpu", share(targets.CPU), sustained(fmt.Sprintf(`max(celld_utilization_ratio{%s,signal="cpu"}) * %s`, matchers, ready)))
	}
	// A silent node's load is missing from the totals, and one without headroom cannot take a leaver's cells.
	add("hold", "1", fmt.Sprintf("max(%s) * (min(%s or %s) == bool 0)", series("celld_current_replicas"), series("celld_headroom")+" == 0", series("celld_state_up")))
	return all
}

func hasLimit(spec fleet.Spec, known func(poller.Limits) bool) bool {
	return slices.ContainsFunc(spec.Targets, func(t poller.Target) bool { return known(t.Limits) })
}

func share(target recommend.Percent) string {
	return strconv.FormatFloat(float64(target)/100, 'f', -1, 64)
}
