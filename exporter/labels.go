package exporter

import (
	"fmt"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
)

// reservedLabels already have a meaning in our series or alerts, or are those
// of a scrape's target, which the rules drop.
var reservedLabels = []string{
	"cluster", "namespace", "workerapp", "pod",
	"action", "code", "headline", "reason", "severity", "signal", "url",
	"alertname", "alertstate", "le", "quantile",
	"job", "instance", "container", "endpoint", "node", "service", "prometheus_replica",
}

// CheckLabel says why name cannot be one of [Fleet.Labels], or returns nil.
func CheckLabel(name string) error {
	switch {
	case !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix):
		return fmt.Errorf("%q cannot name a label: use letters, digits and _, and start with a letter", name)
	case slices.Contains(reservedLabels, name):
		return fmt.Errorf("the label %s is set by the exporter or by Prometheus: choose another name, such as fleet_%[1]s", name)
	}
	return nil
}

// chosenLabels leaves out any label that would make Prometheus refuse the whole scrape.
func chosenLabels(labels map[string]string) (pairs []*dto.LabelPair) {
	for name, text := range labels {
		if text != "" && CheckLabel(name) == nil {
			pairs = append(pairs, pair(name, text))
		}
	}
	return pairs
}
