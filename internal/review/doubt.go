package review

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// doubt returns the need to keep the present size, if history cannot vouch for a smaller one. Otherwise it is the zero need.
func (e *evidence) doubt(size int) Need {
	if doubt := e.doubtNow(); doubt != "" {
		return Need{Size: e.fleet.Size, Cause: DoubtNow, Doubt: doubt}
	}
	if finding := e.finding("join_blocked"); finding != nil && !e.sizer.capacity.MemoryBytes.IsKnown() {
		return Need{Size: e.fleet.Size, Cause: ShortOfMemory, At: finding.Until}
	}
	return e.gap(size)
}

// doubtNow returns why live advice would remove no node at the fleet's last poll, or "".
func (e *evidence) doubtNow() recommend.Doubt {
	switch live := &e.fleet.Live; {
	case live.Action == recommend.ScaleDown:
		return "" // Advice down outlasts a passing doubt, such as one missed poll.
	case len(live.Doubts) > 0:
		return live.Doubts[0]
	case liveRecorded(&e.fleet.Fleet):
		return ""
	}
	// The last sample stands in for live advice. Nothing says which findings would allow a removal.
	for _, finding := range e.findings {
		if finding.Open && finding.Severity != recommend.Info {
			return recommend.Doubt(finding.Code)
		}
	}
	if doubts := e.samples[len(e.samples)-1].Doubts; len(doubts) > 0 {
		return doubts[0].Code
	}
	return ""
}

// liveRecorded is false for history from Prometheus.
func liveRecorded(f *history.Fleet) bool { return f.Live.Action != "" }

// Time that nobody saw, or in which live advice was in doubt, does not vouch for the
// peak. But every fleet has some, so these limits say how much is taken to hide no peak.
const (
	longestGap = time.Hour
	// longestGapAtPeak applies next to load that needs all of the smaller size, and longestOpenGap at the period's end.
	longestGapAtPeak = fleet.SampleWidth
	longestOpenGap   = 2 * fleet.SampleWidth
	mostInGaps       = 0.05

	// A rollout or a restart is routine, and the load that it hides is seen again as it ends. It has limits of its own.
	longestRoutine = 2 * time.Hour
	mostRoutine    = 0.2
)

// gap is an unbroken stretch of missing samples and samples in doubt.
type gap struct {
	from   time.Time
	length time.Duration
	// routine is the time in samples that had a rollout, a restart or the like. hidden is the rest of the time unseen or in doubt.
	routine, hidden time.Duration
	// need is the most nodes that any sample in the gap, or next to it, takes after a removal.
	need int
}

// gap returns the need to keep the present size, if a peak too large for size could have passed unseen.
func (e *evidence) gap(size int) Need {
	var routine, hidden time.Duration
	gaps := e.gaps()
	for i, g := range gaps {
		long := g.length-g.routine > longestGap || g.routine > longestRoutine
		atPeak := g.hidden > longestGapAtPeak && g.need >= size && size > e.settings.Bound(1, e.fleet.Size)
		open := g.hidden > longestOpenGap && i == len(gaps)-1
		if long || atPeak || open {
			return Need{Size: e.fleet.Size, Cause: Gap, At: g.from, For: g.length}
		}
		routine, hidden = routine+g.routine, hidden+g.hidden
	}
	if length := float64(e.to.Sub(e.began)); float64(hidden+routine) > mostRoutine*length || float64(hidden) > mostInGaps*length {
		return Need{Size: e.fleet.Size, Cause: Gaps, For: hidden + routine}
	}
	return Need{}
}

// gaps returns those of the basis. The last is the one that is open at the period's end, and may be empty.
func (e *evidence) gaps() (gaps []gap) {
	samples, next, g := e.basis.samples, 0, gap{from: e.began}
	for from := e.began; from.Before(e.to); {
		until := earlier(from.Truncate(fleet.SampleWidth).Add(fleet.SampleWidth), e.to)
		width := until.Sub(from)
		hidden, routine, need := width, false, 0
		if next < len(samples) && samples[next].Start.Before(until) {
			hidden, need = hiddenTime(samples, next, width), e.basis.afterRemoval[next]
			routine, next = slices.ContainsFunc(samples[next].Doubts, isRoutine), next+1
		}
		switch g.need, from = max(g.need, need), until; {
		case hidden > 0 && routine:
			g.length, g.routine = g.length+width, g.routine+width
		case hidden > 0:
			g.length, g.hidden = g.length+width, g.hidden+hidden
		case g.length > 0:
			gaps, g = append(gaps, g), gap{from: until, need: need}
		default:
			g = gap{from: until, need: need}
		}
	}
	return append(gaps, g)
}

// hiddenTime returns how much of sample i, which has the given width, may have hidden a peak.
//
// In a large fleet some node is nearly always missing a poll, and its last load stands in for it.
// That load is recent enough if the whole fleet answered at some poll of this sample or one next to it.
func hiddenTime(samples []fleet.Sample, i int, width time.Duration) time.Duration {
	s, recent := &samples[i], false
	for j := max(i-1, 0); j < min(i+2, len(samples)); j++ {
		recent = recent || samples[j].Complete > samples[j].Unread
	}
	if !recent || s.Observed <= 0 || s.Observed < width/4 {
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
func hidesLoad(doubt fleet.DoubtTime, width time.Duration) bool {
	switch doubt.Code {
	case recommend.DoubtLimitsUnknown, recommend.DoubtDrainUnsafe:
		return false // The load was in full view, and the review sizes it by today's limits and for a safe drain.
	case recommend.DoubtIncompleteData:
		return false // hiddenTime goes by the polls at which nothing was missing.
	case recommend.DoubtNoData:
		return doubt.For >= width/4
	}
	return true
}

func isRoutine(doubt fleet.DoubtTime) bool {
	return slices.Contains([]recommend.Doubt{
		recommend.DoubtRollout, recommend.DoubtRestart, recommend.DoubtMembersChanged, recommend.DoubtNotReady,
	}, doubt.Code)
}

// inSight returns the time for which samples vouch for the load.
func inSight(samples []fleet.Sample) (seen time.Duration) {
	for i := range samples {
		seen += fleet.SampleWidth - hiddenTime(samples, i, fleet.SampleWidth)
	}
	return seen
}
