package latency

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const istioHistogram = "istio_request_duration_milliseconds_bucket"

// query is PromQL that gives one p95, in milliseconds.
type query struct {
	text string
	// whenEmpty is the problem if it gives no series.
	whenEmpty string
}

// queryFor returns the fleet's own query, or else one of Istio's histogram.
func queryFor(spec fleet.Spec) query {
	if spec.LatencyQuery != "" {
		return query{spec.LatencyQuery, "the fleet's p95LatencyQuery gave no series"}
	}
	// PromQL's strings are Go's, so %q keeps any name a string.
	workload := cmp.Or(spec.WorkloadName, spec.ID.Name)
	destination := fmt.Sprintf("destination_workload=%q", workload)
	if spec.ID.Namespace != "" {
		destination += fmt.Sprintf(",destination_workload_namespace=%q", spec.ID.Namespace)
	}
	// Either of the gateway and the pods may be outside the mesh, so both reporters
	// are asked, and the worse counts. Calls between the nodes are not users' requests.
	return query{
		text: fmt.Sprintf("max(histogram_quantile(0.95, sum by (le, reporter) (rate(%s{%s,source_workload!=%q}[2m]))))",
			istioHistogram, destination, workload),
		whenEmpty: fmt.Sprintf("Prometheus has no recent %s{%s}", istioHistogram, destination),
	}
}

// interpret tells a fleet with no requests, whose quantile is NaN, from one with no series.
func (q query) interpret(value model.Value) recommend.Latency {
	var sample model.SampleValue
	switch value := value.(type) {
	case *model.Scalar:
		sample = value.Value
	case model.Vector:
		switch {
		case len(value) == 0:
			return recommend.Latency{Problem: q.whenEmpty}
		case len(value) > 1:
			return unreadable("the query gave %d series, and must give one: aggregate them, as with max()", len(value))
		case value[0].Histogram != nil:
			return unreadable("the query gave a histogram, and must give a number: take histogram_quantile(0.95, ...) of it")
		}
		sample = value[0].Value
	default:
		return unreadable("the query did not give an instant vector or a scalar")
	}

	nanoseconds := float64(sample) * float64(time.Millisecond)
	switch {
	case math.IsNaN(nanoseconds):
		return recommend.Latency{Idle: true}
	case nanoseconds < 0 || nanoseconds >= math.MaxInt64:
		return unreadable("the query gave %s, which is not a latency in milliseconds", sample)
	}
	return recommend.Latency{P95: poller.Known(time.Duration(math.Round(nanoseconds)))}
}
