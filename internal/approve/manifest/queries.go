package manifest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

// Prometheus says where KEDA will read the exporter's metrics, and which series are this cluster's.
type Prometheus struct {
	URL          serverAddress `name:"prometheus-url" placeholder:"URL" help:"The Prometheus that scrapes the exporter, as KEDA reaches it (default: the one that the exporter's own triggers already ask, else the daemon's)."`
	Job          string        `default:"celld-exporter" help:"The job label of the exporter's metrics (default: ${default})."`
	Cluster      string        `placeholder:"NAME" help:"The cluster whose series the queries read, where one store holds several (default: the daemon's)."`
	ClusterLabel labelName     `default:"cluster" placeholder:"LABEL" help:"The label that tells clusters apart in that store (default: ${default})."`

	// daemonsURL is the Prometheus that the fleet's daemon reads, if any.
	daemonsURL string
}

// ErrNoPrometheus is the refusal to print a ScaledObject that would have nothing to ask.
var ErrNoPrometheus = errors.New("give --prometheus-url: KEDA reads the exporter's judgement from there")

// serverAddress is a Prometheus's URL that holds no secret, since it is printed in a manifest.
type serverAddress string

func (a *serverAddress) UnmarshalText(text []byte) error {
	address, err := promapi.ParseURL(string(text))
	if err != nil {
		return err
	}
	if *a = serverAddress(input.ShowURL(address)); string(*a) != address.String() {
		return errors.New("give it with no password or query: KEDA takes credentials from a TriggerAuthentication")
	}
	return nil
}

// labelName is a label's name that may stand unquoted in a query.
type labelName string

func (l *labelName) UnmarshalText(text []byte) error {
	if *l = labelName(text); !model.LegacyValidation.IsValidLabelName(string(text)) {
		return fmt.Errorf("%q cannot be a label, whose name has only letters, digits and underscores", text)
	}
	return nil
}

const (
	// freshFor is the age at which a sample stops counting. A Prometheus that has
	// restarted marks nothing stale, and would serve a dead exporter's for five minutes.
	freshFor = time.Minute
	// namesakeMemory is how long the exporter may be down before, with no cluster named, another cluster's would be taken for it.
	namesakeMemory = model.Duration(7 * 24 * time.Hour)
)

// The queries only pass on the exporter's judgement, and give "change nothing" whenever that cannot be had.

// additionQuery gives the advised size while that is above the present size, and otherwise 0.
// Where replicas of the exporter disagree, the smallest answer counts.
func (s subject) additionQuery() string {
	advised := s.series("celld_recommended_replicas")
	return s.passOn("min", fmt.Sprintf("%[1]s\n  * (%[1]s\n    > bool %s)", advised, s.sizeSeries()), "", 0)
}

// guardQuery gives 0 while a metric is below the present size, and otherwise 1. It also gives 1
// unless every series has had one and the same size for a while.
func (s subject) guardQuery(metric string, settledFor time.Duration) string {
	settled := fmt.Sprintf("and max(max_over_time(%[1]s[%[2]s]))\n  == min(min_over_time(%[1]s[%[2]s]))\n", s.sizeSeries(), model.Duration(settledFor))
	return s.passOn("max", fmt.Sprintf("(%s\n    or %[2]s)\n  >= bool %[2]s", s.series(metric), s.sizeSeries()), settled, 1)
}

// passOn reduces the fresh samples of a value to one, which counts only if one cluster has the fleet.
func (s subject) passOn(reduce, value, condition string, otherwise int) string {
	var query strings.Builder
	fmt.Fprintf(&query, "%s(\n  %s\n", reduce, value)
	fmt.Fprintf(&query, "  and time() - timestamp(%s) < %g\n", s.sizeSeries(), freshFor.Seconds())
	fmt.Fprintf(&query, "  unless on (instance, %s) up{%s} == 0\n)\n%s", s.prometheus.ClusterLabel, s.prometheus.scope(), condition)
	if s.prometheus.Cluster == "" {
		fmt.Fprintf(&query, "and count(count by (%s) (count_over_time(%s[%s]))) == 1\n", s.prometheus.ClusterLabel, s.sizeSeries(), namesakeMemory)
	}
	fmt.Fprintf(&query, "or vector(%d)", otherwise)
	return query.String()
}

func (s subject) sizeSeries() string { return s.series("celld_current_replicas") }

func (s subject) series(metric string) string {
	return fmt.Sprintf("%s{%s,namespace=%q,workerapp=%q}", metric, s.prometheus.scope(), s.spec.ID.Namespace, s.spec.ID.Name)
}

// scope selects the series of this cluster's exporter.
func (p Prometheus) scope() string {
	if p.Cluster == "" {
		return fmt.Sprintf("job=%q", p.Job)
	}
	return fmt.Sprintf("job=%q,%s=%q", p.Job, p.ClusterLabel, p.Cluster)
}
