package review

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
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
func (e *evidence) growth(f *Fleet) *Growth {
	const horizon = 104 // Weeks.
	period := e.to.Sub(e.from)
	if period < week || !f.StandingSize.IsKnown() || f.Previous == nil || f.Previous.Coverage < leastCoverage {
		return nil
	}
	now := e.meanFullness(e.samples)
	before := e.meanFullness(history.Between(e.recorded.Samples, e.recordedFrom(), e.from.Truncate(history.SampleWidth)))
	if now == 0 || before == 0 {
		return nil
	}
	rate := (now - before) / now * float64(week) / float64(period)
	g := &Growth{PerWeek: rounded(rate, 4)}
	if e.settings.MaxReplicas == 0 {
		return g
	}
	g.Maximum = poller.Known(e.settings.MaxReplicas)
	room := float64(e.fleet.Profile.Hosts(e.settings.MaxReplicas))/e.fullness(&e.samples[e.busiest()]) - 1
	if room < 0 {
		g.MaximumAt = poller.Known(e.to)
	} else if room < rate*horizon {
		g.MaximumAt = poller.Known(e.to.Add(time.Duration(room / rate * float64(week))).Truncate(time.Hour))
	}
	return g
}

func (e *evidence) meanFullness(samples []history.Sample) float64 {
	var sum, hours float64
	for i := range samples {
		sum += e.fullness(&samples[i]) * samples[i].Observed.Hours()
		hours += samples[i].Observed.Hours()
	}
	if hours == 0 {
		return 0
	}
	return sum / hours
}
