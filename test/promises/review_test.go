package promises_test

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Promise 6: one answer.

func reviewedSizeFits(r *run, v *verdict) {
	if r.review.Decision != review.Shrink {
		return
	}
	var peak float64
	for i := r.reviewed; i < len(r.moments); i++ {
		if r.moments[i].answered() > 0 {
			peak = max(peak, r.settledDemand(i))
		}
	}
	size := r.review.Approve.Or(0)
	room := r.room(r.last(), size)
	v.require(len(r.moments)-1, peak <= room,
		"the review shrinks to %d, with room for %.0f cells, and the peak was %.0f: %s", size, room, peak, r.review.Reason)
}

func inDoubt(m *moment) bool {
	return slices.Contains([]recommend.Reason{
		recommend.ReasonNoData, recommend.ReasonIncompleteData, recommend.ReasonLimitsUnknown,
		recommend.ReasonNoHeadroom, recommend.ReasonChurn, recommend.ReasonNodesWillNotHelp,
	}, m.advice.Reason)
}

// reviewSharesDoubt is about doubt that took up half the period, or that has lasted for its last hour.
func reviewSharesDoubt(r *run, v *verdict) {
	period, end := r.moments[r.reviewed:], len(r.moments)-1
	doubted := 0
	for i := range period {
		if inDoubt(&period[i]) {
			doubted++
		}
	}
	if r.length > day && (2*doubted > len(period) || always(r.recent(end, time.Hour), inDoubt)) {
		v.require(end, r.review.Decision != review.Shrink, "live advice was in doubt at %d of %d polls, and the review shrinks to %d: %s",
			doubted, len(period), r.review.Approve.Or(0), r.review.Reason)
	}
}

func reviewDoesNotGrowInVain(r *run, v *verdict) {
	end := len(r.moments) - 1
	if always(r.recent(end, 15*time.Minute), func(m *moment) bool { return m.advice.Reason == recommend.ReasonNodesWillNotHelp }) {
		// Growth for a real peak earlier in the period is another matter.
		v.require(end, r.review.Decision != review.Grow || r.review.Approve.Or(0) <= r.enough(end) && !r.last().heavy(),
			"live advice is that nodes will not help, and the review grows to %d: %s", r.review.Approve.Or(0), r.review.Reason)
	}
}

func reviewKeepsOpenAdvice(r *run, v *verdict) {
	if m := r.last(); m.up() && !m.followed {
		v.require(len(r.moments)-1, r.review.Approve.Or(0) >= m.asks(),
			"advice up to %d is open, and the review says %s, to %d: %s", m.asks(), r.review.Decision, r.review.Approve.Or(0), r.review.Reason)
	}
}

// planKeepsOpenAdvice looks at the size that the plan gives for the next half hour.
func planKeepsOpenAdvice(r *run, v *verdict) {
	m := r.last()
	if !m.up() || m.followed || r.review.Planning == nil || r.review.Planning.Changes == nil {
		return
	}
	size := max(m.advice.Current, r.review.Approve.Or(0))
	for _, change := range r.review.Planning.Changes {
		if change.At.Before(sim.Epoch().Add(r.length + 30*time.Minute)) {
			size = change.To
		}
	}
	v.require(len(r.moments)-1, size >= m.asks(), "advice up to %d is open, and the plan goes to %d", m.asks(), size)
}

// standingSizeIsKept takes as the peak only what every node showed for a quarter of an hour.
func standingSizeIsKept(r *run, v *verdict) {
	if !r.standing() || r.length <= day || r.fleet.Celld.KeepIdle {
		return
	}
	var peak float64
	var watched time.Duration
	for i := range r.moments {
		m := &r.moments[i]
		if m.answered() == len(m.nodes) {
			watched += r.settings.PollInterval
		}
		if m.resident() > peak {
			least := m.resident()
			if always(r.recent(i, 15*time.Minute), func(m *moment) bool {
				least = min(least, m.resident())
				return m.answered() == len(m.nodes) && r.asIfTold(m) && !m.bare
			}) {
				peak = max(peak, least)
			}
		}
		if watched > day+time.Hour && m.advice.Reason != recommend.ReasonAboveMaximum && m.Size > 1 && r.room(m, m.Size-1) < peak {
			v.require(i, !m.down(), "advice is down to %d, with room for %.0f cells, and the week's peak was %.0f", m.asks(), r.room(m, m.asks()), peak)
		}
	}
}
