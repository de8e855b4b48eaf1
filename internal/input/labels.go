package input

import (
	"fmt"
	"slices"
	"strings"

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

// CheckLabelName says why a user cannot give a fleet a label of that name, or returns nil.
func CheckLabelName(name string) error {
	switch {
	case !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix):
		return fmt.Errorf("%q cannot name a label: use letters, digits and _, and start with a letter", name)
	case slices.Contains(reservedLabels, name):
		return fmt.Errorf("the label %s is set by the exporter or by Prometheus: choose another name, such as fleet_%[1]s", name)
	}
	return nil
}
