package review

import (
	"sort"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Growth is the trend of a fleet's load.
type Growth struct {
	// PerWeek is the change in mean load from the period before, as a share of the present mean.
	PerWeek float64 `json:"perWeek"`
	// Maximum is the fleet's maxReplicas.
	Maximum poller.Optional[int] `json:"maximum"`
	// MaximumAt is when the peak, growing in a straight line, will need more than
	// that. It is unknown without a maximum, and when that is over two years off.
	MaximumAt poller.Optional[time.Time] `json:"maximumAt"`
}

// growth goes by the mean, which one spike hardly moves. It takes two periods
// of a week or more: shorter ones would read the weekend as a trend.
func (e *evidence) growth(f *Fleet, previous *Previous) *Growth {
	const horizon = 104 * 7 * 24 // Hours.
	period := e.to.Sub(e.from)
	if period < week || !f.StandingSize.IsKnown() || f.StandingAtMost || previous == nil || previous.Coverage < leastCoverage {
		return nil
	}
	now := e.meanFill(e.samples)
	before := e.meanFill(history.Between(e.recorded.Samples, e.recordedFrom(), e.from.Truncate(history.SampleWidth)))
	if now == 0 || before == 0 {
		return nil
	}
	rate := (now - before) / now * float64(week) / float64(period)
	g := &Growth{PerWeek: rounded(rate, 4)}
	if e.settings.MaxReplicas == 0 {
		return g
	}
	g.Maximum = poller.Known(e.settings.MaxReplicas)
	z, peak := e.sizer, e.sizer.busiest(e.samples, e.sizer.needs(e.samples).atTarget)
	hours := sort.Search(horizon, func(hours int) bool {
		z.scale = 1 + max(rate, 0)*float64(hours)/week.Hours()
		return z.size(peak, recommend.ToAdd).Nodes().Or(0) > e.settings.MaxReplicas
	})
	if hours < horizon {
		g.MaximumAt = poller.Known(e.to.Add(time.Duration(hours) * time.Hour))
	}
	return g
}

func (e *evidence) meanFill(samples []history.Sample) float64 {
	var sum, hours float64
	for i := range samples {
		sum += e.sizer.fill(&samples[i]) * samples[i].Observed.Hours()
		hours += samples[i].Observed.Hours()
	}
	if hours == 0 {
		return 0
	}
	return sum / hours
}
