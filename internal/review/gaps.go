package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Time that nobody saw, or in which live advice was in doubt, does not vouch for the
// peak. But every fleet has some, so these limits say how much is taken to hide no peak.
const (
	longestGap = time.Hour
	// longestGapAtPeak applies next to load that needs all of the smaller size, and longestOpenGap at the period's end.
	longestGapAtPeak = history.SampleWidth
	longestOpenGap   = 2 * history.SampleWidth
	mostInGaps       = 0.05

	// A rollout or a restart is routine, and the load that it hides is seen again as it ends. It has limits of its own.
	longestRoutine = 2 * time.Hour
	mostRoutine    = 0.2
)

// gap is an unbroken stretch of missing samples and samples with any doubt.
type gap struct {
	from, until time.Time
	// routine is the time in samples that had a rollout, a restart or the like. hidden is the rest of the time unseen or in doubt.
	routine, hidden time.Duration
	// need is the most nodes that any sample in the gap, or next to it, takes after a removal.
	need int
	// causes are the times under each doubt.
	causes map[recommend.Doubt]time.Duration
}

// gap says where a peak too large for size could have passed unseen. It is empty if nowhere.
func (e *evidence) gap(size int) string {
	const opening = "But history cannot rule out a higher peak. "
	total := gap{causes: map[recommend.Doubt]time.Duration{}}
	for _, g := range e.gaps() {
		total.routine, total.hidden = total.routine+g.routine, total.hidden+g.hidden
		for cause, d := range g.causes {
			total.causes[cause] += d
		}
		length, where := g.until.Sub(g.from), ""
		switch {
		case length-g.routine > longestGap || g.routine > longestRoutine:
		case g.hidden > longestGapAtPeak && g.need >= size && size > e.settings.Bound(1, e.fleet.Size):
			where = ", close to the peak"
		case g.hidden > longestOpenGap && !g.until.Before(e.to):
			where = " until now"
		default:
			continue
		}
		return fmt.Sprintf("%sFor %s from %s%s, the load was in doubt because of %s.", opening, span(length), e.moment(g.from), where, g.mainCause())
	}
	period := float64(e.to.Sub(e.from))
	if share := float64(total.hidden+total.routine) / period; share > mostRoutine || float64(total.hidden)/period > mostInGaps {
		return fmt.Sprintf("%sFor %s of the period the load was in doubt, mostly because of %s.", opening, percent(share), total.mainCause())
	}
	return ""
}

func (g *gap) mainCause() string {
	codes := slices.Sorted(maps.Keys(g.causes))
	return inWords(slices.MaxFunc(codes, func(a, b recommend.Doubt) int { return cmp.Compare(g.causes[a], g.causes[b]) }))
}

func (e *evidence) gaps() (gaps []gap) {
	need := e.needs.afterRemoval
	// extend returns the gap that the time just before sample i, or in it, belongs to.
	extend := func(i int, from, until time.Time) *gap {
		if len(gaps) == 0 || gaps[len(gaps)-1].until.Before(from) {
			gaps = append(gaps, gap{from: from, need: need[max(i-1, 0)], causes: map[recommend.Doubt]time.Duration{}})
		}
		g := &gaps[len(gaps)-1]
		g.until = until
		return g
	}
	missing := func(i int, from, until time.Time) {
		if until.After(from) {
			g := extend(i, from, until)
			g.hidden += until.Sub(from)
			g.causes[recommend.DoubtIncompleteData] += until.Sub(from)
		}
	}
	seenUntil := e.from
	for i := range e.samples {
		s := &e.samples[i]
		missing(i, seenUntil, s.Start)
		from, width := later(s.Start, e.from), overlap(s, e.from, e.to)
		if unvouched := unvouched(s, width); unvouched > 0 {
			extend(i, from, from.Add(width)).take(s, unvouched, width)
		}
		if last := len(gaps) - 1; last >= 0 && !gaps[last].until.Before(from) {
			gaps[last].need = max(gaps[last].need, need[i])
		}
		seenUntil = s.End()
	}
	missing(len(e.samples), seenUntil, e.to)
	return gaps
}

// take adds a sample that does not vouch for some of its width.
func (g *gap) take(s *history.Sample, unvouched, width time.Duration) {
	if i := slices.IndexFunc(s.Doubts, isRoutine); i >= 0 {
		g.routine += width
		g.causes[s.Doubts[i].Code] += width
		return
	}
	g.hidden += unvouched
	cause := history.DoubtTime{Code: recommend.DoubtIncompleteData}
	for _, doubt := range s.Doubts {
		if hidesLoad(doubt, width) && doubt.For > cause.For {
			cause = doubt
		}
	}
	g.causes[cause.Code] += unvouched
}

// unvouched returns how much of a sample's width may have hidden a peak.
func unvouched(s *history.Sample, width time.Duration) time.Duration {
	if seen := s.Complete - s.Unread; seen <= 0 || seen < width/4 {
		return width
	}
	var doubted time.Duration
	for _, doubt := range s.Doubts {
		if hidesLoad(doubt, width) {
			doubted += doubt.For
		}
	}
	return min(doubted, s.InDoubt, width)
}

// hidesLoad reports whether a doubt bears on the peak of a sample that has the given width.
func hidesLoad(doubt history.DoubtTime, width time.Duration) bool {
	switch doubt.Code {
	case recommend.DoubtLimitsUnknown, recommend.DoubtDrainUnsafe:
		return false // The load was in full view, and the review sizes it by today's limits and for a safe drain.
	case recommend.DoubtNoData, recommend.DoubtIncompleteData:
		return doubt.For >= width/4 // In a large fleet some node is always missing a poll.
	}
	return true
}

func isRoutine(doubt history.DoubtTime) bool {
	return slices.Contains([]recommend.Doubt{
		recommend.DoubtRollout, recommend.DoubtRestart, recommend.DoubtMembersChanged, recommend.DoubtNotReady,
	}, doubt.Code)
}
