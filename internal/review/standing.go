package review

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Need is a size that the fleet must have, and why. Which other fields are set depends on the Cause.
type Need struct {
	Size  int
	Cause Cause

	Peak  *PeakLoad
	At    time.Time
	For   time.Duration
	Doubt recommend.Doubt
	Floor plan.Floor
	// Instead is the smaller size that would do, but for Floor.
	Instead int
}

// Cause is why a fleet needs a size.
type Cause int

// The causes that give a size of their own.
const (
	AtTarget     Cause = iota + 1 // The Peak takes it at target.
	AfterRemoval                  // The Peak takes it, with the margin that a removal must leave.
	Minimum                       // It is the fleet's minimum.
	LastWeek                      // The period is short, and live advice keeps the size for the whole week's peak.
	Overloaded                    // At some time, one node fewer was overloaded, which understates demand.
	Calendar                      // Floor calls for it.
	LiveAdvice                    // Live advice asks for it, or would if it were allowed to.

	// The rest keep the present size. These are doubts about a removal.

	DoubtNow      // Live advice has Doubt.
	Gap           // From At, For so long, a higher peak may have gone unseen.
	Gaps          // Many short gaps add up to For.
	ShortOfMemory // A node lacked headroom At some time, and no threshold is known.
	UnderADay     // The daily peak may not have been seen.

	// These make the load no guide to the size.

	OnSchedule       // A scheduler sets the size.
	OnPlan           // Live advice asks for the peak's nodes when they are due.
	NoEviction       // Cells that nobody uses stay resident.
	NodesWillNotHelp // Live advice has tried more nodes, and given up on them.

	// These leave nothing to decide from.

	LittleHistory // Too little of the period was seen.
	NoLimits      // Nothing says what a node can carry.
	NodesTooSmall // In a what-if, an empty node would shed.
	SizeUnknown   // The list of nodes is partial.
	NoNodes       // The fleet is scaled to zero.
	Unpolled      // The last poll is too old.
	Removed       // The daemon no longer watches the fleet.
)

// IsDoubt reports whether the size would be smaller, if more were known.
func (c Cause) IsDoubt() bool { return c >= DoubtNow && c <= UnderADay }

// Undecided reports whether there is nothing to decide from.
func (c Cause) Undecided() bool { return c >= LittleHistory }

// largest returns the first of the needs that has the largest size.
func largest(needs ...Need) (top Need) {
	for _, need := range needs {
		if need.Size > top.Size || top.Cause == 0 {
			top = need
		}
	}
	return top
}

// present returns the need to stay as the fleet is.
func (e *evidence) present(cause Cause) Need { return Need{Size: e.fleet.Size, Cause: cause} }

// leastCoverage is the share of a stretch of time that must have been seen, for its figures to stand for it.
const leastCoverage = 0.8

// standing returns the fixed size that would have carried the peak.
// Where that size is not known, the need is the present size, or what the little that was seen proves.
func (e *evidence) standing(peak Need) (need Need, known bool) {
	current := e.fleet.Size
	enough, fits := e.seenEnough(), peak.Size <= current
	switch {
	case e.fleet.Live.SizeUnknown:
		return e.present(SizeUnknown), false
	case e.observed(e.from, e.to) == 0:
		return e.present(LittleHistory), false
	case len(e.basis) == 0: // Idle eviction has only just been turned on.
		return e.present(UnderADay), false
	case peak.Size == 0:
		return e.present(NoLimits), false
	case e.nodesWillNotHelp():
		return e.present(NodesWillNotHelp), enough && fits
	// With idle cells, the load is an upper bound. Where no daemon has judged eviction, a cap can still ask for nodes.
	case !fits && (keepsIdleCells(&e.fleet.Fleet) || !e.fleet.Profile.IdleEviction.IsKnown() && peak.Peak.Sizing.Cells < peak.Size && peak.Peak.Sizing.Memory == peak.Size):
		return e.present(NoEviction), false
	case !enough && e.began.After(e.from) && e.to.Sub(e.began) < day:
		return largest(e.present(UnderADay), peak), false
	case !enough:
		return largest(e.present(LittleHistory), peak), false
	}
	if need = e.carrying(peak, e.sizer.peak(e.basis, recommend.ToRemove), current); need.Size < current {
		overload := e.worstOverload(e.basis)
		overload.Size = min(overload.Size, current) // Asking for nodes on an overload is left to live advice.
		need = largest(need, e.doubt(need.Size), overload)
		need = largest(need, e.comingFloor(need.Size))
	}
	return need, true
}

// keepsIdleCells reports whether idle eviction is off. A daemon presumes so, as celld's default, until it is told or shown otherwise.
func keepsIdleCells(f *history.Fleet) bool { return !f.Profile.IdleEviction.Or(!liveRecorded(f)) }

// seenEnough reports whether the basis stands for the period. A new fleet's does once it has a day of history, as in live advice.
func (e *evidence) seenEnough() bool {
	seen, age := e.observed(e.began, e.to), e.to.Sub(e.began)
	return covers(seen, e.period()) || age >= day && covers(seen, age)
}

func covers(seen, length time.Duration) bool { return float64(seen) >= leastCoverage*float64(length) }

// carrying returns the size at which live advice would leave a fleet of current nodes alone at
// the peak. It grows only to meet the target, and shrinks only as far as a removal's margin allows.
func (e *evidence) carrying(atTarget, afterRemoval Need, current int) Need {
	afterRemoval.Size = min(afterRemoval.Size, current)
	minimum := max(e.settings.MinReplicas, e.settings.Bound(0, e.fleet.Size)) // A what-if may put it above the maximum.
	return largest(atTarget, afterRemoval, Need{Size: minimum, Cause: Minimum})
}

// comingFloor returns the highest floor of the coming week, up to the present size.
// Live advice would undo a removal below a floor, and makes none under one that it cannot size.
func (e *evidence) comingFloor(instead int) (need Need) {
	for _, f := range e.floors {
		need = largest(need, Need{Size: min(cmp.Or(f.Size, e.fleet.Size), e.fleet.Size), Cause: Calendar, Floor: f, Instead: instead})
	}
	return need
}

// overloaded reports whether a sample shed, or queued or was slow for long enough that live advice would mind.
func (e *evidence) overloaded(s *fleet.Sample) bool {
	longest := max(s.Queueing, s.Slow)
	return s.Shedding > 0 || longest > 0 && longest >= min(e.settings.ScaleUp.Window, fleet.SampleWidth)/2
}

// worstOverload returns the need for one node more than the largest size that was overloaded, or the zero need.
func (e *evidence) worstOverload(samples []fleet.Sample) (need Need) {
	for i := range samples {
		if s := &samples[i]; s.StrainedSize >= need.Size && e.overloaded(s) {
			need = Need{Size: s.StrainedSize + 1, Cause: Overloaded, At: s.Start}
		}
	}
	return need
}

func (e *evidence) nodesWillNotHelp() bool {
	says := func(f history.Finding) bool { return f.Open && f.Code == "nodes_will_not_help" }
	return e.fleet.Live.Reason == recommend.ReasonNodesWillNotHelp || slices.ContainsFunc(e.findings, says)
}

// doubt returns the need to keep the present size, if history cannot vouch for a smaller one. Otherwise it is the zero need.
func (e *evidence) doubt(size int) Need {
	if doubt := e.doubtNow(); doubt != "" {
		return Need{Size: e.fleet.Size, Cause: DoubtNow, Doubt: doubt}
	}
	blocked := slices.IndexFunc(e.findings, func(f history.Finding) bool { return f.Code == "join_blocked" })
	if blocked >= 0 && !e.sizer.capacity.MemoryBytes.IsKnown() {
		return Need{Size: e.fleet.Size, Cause: ShortOfMemory, At: e.findings[blocked].Until}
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
	samples, next, g := e.basis, 0, gap{from: e.began}
	for from := e.began; from.Before(e.to); {
		until := earlier(from.Truncate(fleet.SampleWidth).Add(fleet.SampleWidth), e.to)
		width := until.Sub(from)
		hidden, routine, need := width, false, 0
		if next < len(samples) && samples[next].Start.Before(until) {
			hidden, need = hiddenTime(samples, next, width), e.sizer.nodes(&samples[next], recommend.ToRemove)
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
