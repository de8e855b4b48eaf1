package latency

import (
	"cmp"
	"math"
	"time"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	partialGap = "Prometheus marked its answer as partial, so slow requests may be missing from it"
	streamsGap = "over 5% of responses last more than a minute, and Istio's labels do not say whether those are streams or slow requests"
)

// reading is what a store said of a fleet's latency.
type reading struct {
	recommend.Latency
	// empty is true when the query gave no series, and several when it gave more than one.
	empty, several bool
	// gap says why the reading may leave out some requests.
	gap string
}

// evidenceFor returns what the reading proves. One with a gap can show that a
// fleet is slow, but never that it is fast or idle.
func (r reading) evidenceFor(spec fleet.Spec) recommend.Latency {
	if r.gap == "" || r.P95.Or(0) > spec.Settings.Targets.Latency {
		return r.Latency
	}
	return recommend.Latency{Problem: cmp.Or(r.Problem, r.gap)}
}

// interpret takes an answer that is not empty. The quantile of no requests is NaN.
func interpret(value model.Value) recommend.Latency {
	var sample model.SampleValue
	switch value := value.(type) {
	case *model.Scalar:
		sample = value.Value
	case model.Vector:
		switch {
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
