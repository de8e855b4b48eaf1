package review

import (
	"cmp"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// leastCoverage is the share of a period below which its figures do not stand for it.
const leastCoverage = 0.8

// standing is the size that would have carried the period's peak, and why.
type standing struct {
	size poller.Optional[int]
	// lack says, in a few words, why the size is unknown.
	lack string
	// needed is the size that the peak proves a need for, whatever the maximum; 0 if it proves none.
	needed int
	// doubted is true when the size would be smaller, but for a doubt.
	doubted bool
	// keptForFloor is true when it would be smaller, but for the calendar.
	keptForFloor bool
	why          sentences
}

func (e *evidence) standing(coverage float64) (s standing) {
	e.needs, e.floors = e.sizer.needs(e.samples), plan.Floors(e.fleet.Sizing(), e.remembered.Samples, e.to, e.to.Add(week))
	current, peak := e.fleet.Size, e.needs.peak()
	if !e.idleEvictionOff() && !e.nodesWillNotHelp() {
		s.needed = peak
	}
	switch {
	case e.fleet.Live.SizeUnknown:
		s.lack = "the fleet's size is unknown"
		s.why.add("The list of the fleet's nodes could not be read in full, so its size is unknown.")
	case coverage < leastCoverage:
		s.lack = "there is too little history"
		e.explainCoverage(&s.why, coverage)
		if s.needed > current {
			s.why.add("The load that was seen is enough to ask for more nodes.")
			e.explainPeak(&s.why, &e.sizer, e.needs)
		}
	case peak == 0:
		s.lack = "the nodes' limits are unknown"
		s.why.add("No cell cap or memory threshold is known, so load cannot be turned into nodes. Set the fleet's resources in the configuration.")
	case peak > current && e.nodesWillNotHelp():
		s.lack = "more nodes will not help"
	case peak > current && e.idleEvictionOff():
		s.lack = "idle eviction is off"
		s.why.add("The fleet needs at most %s, and may need no more than it has. %s So the peak alone is no reason to add nodes.", nodes(peak), idleCellsCount)
	default:
		e.sizeForPeak(&s)
	}
	e.nameFloors(&s.why)
	if s.keptForFloor {
		s.why.add("So the fleet should keep %s.", nodes(s.size.Or(current)))
	}
	return s
}

// explainCoverage says how much history there is, and how much sizing needs.
func (e *evidence) explainCoverage(why *sentences, coverage float64) {
	share := func(share float64) time.Duration { return time.Duration(share * float64(e.to.Sub(e.from))) }
	seen := "no history"
	if coverage > 0 {
		seen = "only " + span(share(coverage)) + " of history"
	}
	why.add("There is %s with every node answering. Sizing the fleet needs %s, which is %s of the period.", seen, span(share(leastCoverage)), percent(leastCoverage))
}

const idleCellsCount = "Idle eviction is off, so cells that nobody uses stay resident and count as load."

func (e *evidence) sizeForPeak(s *standing) {
	current := e.fleet.Size
	e.explainPeak(&s.why, &e.sizer, e.needs)
	size := e.needs.from(current)
	if minimum := e.settings.Bound(0, current); size < minimum {
		size = minimum
		s.why.add("The fleet's minimum is %d.", minimum)
	} else if size > e.needs.peak() {
		e.explainMargin(&s.why, &e.sizer, e.needs, size)
	}
	if size < current {
		size = e.vouchFor(s, size)
	} else {
		size = e.withinMaximum(size)
	}
	if e.idleEvictionOff() && e.openAdvice(recommend.ScaleUp) == nil {
		s.why.add("%s So the fleet needs at most %s, and may need fewer.", idleCellsCount, nodes(size))
	}
	s.size = poller.Known(size)
}

// withinMaximum cuts an addition short at the maximum. A fleet that is above it comes down by the usual rules.
func (e *evidence) withinMaximum(size int) int {
	return max(e.settings.Bound(size, e.fleet.Size), e.fleet.Size)
}

// vouchFor returns the smallest size, from size up to the present one, that history vouches for.
func (e *evidence) vouchFor(s *standing, size int) int {
	current := e.fleet.Size
	if e.openAdvice(recommend.ScaleUp) != nil {
		return current // The decision says why.
	}
	if doubt := e.doubt(size); doubt != "" {
		s.doubted = true
		s.why.add("%s So the fleet keeps its %s.", doubt, nodes(current))
		return current
	}
	if strained := e.worstStrain(e.samples); strained != nil && strained.StrainedSize >= size {
		size = min(strained.StrainedSize+1, current)
		s.why.add("But the fleet %s when it had %s, on %s, so it should keep %d.",
			e.strain(strained).past, nodes(strained.StrainedSize), e.moment(strained.Start), size)
	}
	for _, f := range e.floors {
		// Live advice would undo a removal below a floor, and makes none under one that it cannot size.
		if kept := min(cmp.Or(f.Size, current), current); kept > size {
			size, s.keptForFloor = kept, !onSchedule(&e.fleet)
		}
	}
	if size < current && e.brief() {
		s.why.add("A period of under a day may miss the daily peak, so the review removes no node.")
	} else if size < current && e.to.Sub(e.from) < week {
		s.why.add("The period is under a week, so check that it includes the busiest day.")
	}
	return size
}

// brief reports a period that has a standing size of its own, but is too short to shrink a fleet on.
func (e *evidence) brief() bool { return e.to.Sub(e.from) < day }

// explainPeak says what the peak was, and how many nodes it takes at target.
func (e *evidence) explainPeak(why *sentences, z *sizer, n needs) {
	s := z.busiest(e.samples, n.atTarget)
	load, sizing, at := z.load(s, recommend.ToAdd), z.size(s, recommend.ToAdd), e.moment(s.Start)
	was := "was"
	if z.scale != 1 {
		was = "would have been"
	}
	switch n.peak() {
	case sizing.Cells:
		why.add("The peak %s %s resident cells, on %s. That needs %s, to stay within %d%% of the cap of %s cells a node.",
			was, report.Count(load.Cells), e.moment(later(s.PeakAt, s.Start)), nodes(sizing.Cells), z.targets.Cells, report.Count(z.capacity.Cells))
	case sizing.Memory:
		why.add("The peak %s %s of memory, on %s. That needs %s, to stay within %d%% of the threshold of %s a node.",
			was, report.Bytes(load.MemoryBytes), at, nodes(sizing.Memory), z.targets.Memory, report.Bytes(z.capacity.MemoryBytes))
		if load.BaselineBytes > 0 {
			why.add("Besides that load, each node uses %s for itself.", report.Bytes(poller.Known(load.BaselineBytes)))
		}
	default:
		why.add("The peak of CPU use was on %s. It needs %s, to stay within the %d%% target.", at, nodes(sizing.CPU), z.targets.CPU)
	}
	if routers := z.capacity.Routers; routers > 0 {
		why.add("That number includes %s.", english.Plural(routers, "router", ""))
	}
}

// explainMargin says why a removal must stop at size, above what the peak takes at target.
func (e *evidence) explainMargin(why *sentences, z *sizer, n needs, size int) {
	sizing := z.size(z.busiest(e.samples, n.afterRemoval), recommend.ToRemove)
	room := "room to spare below that target"
	switch {
	case max(sizing.Cells, sizing.Memory) >= size:
	case sizing.CPU >= size:
		room = "room for the peak of CPU use"
	case sizing.Descriptors >= size:
		room = "room for the peak of open files and sockets"
	default:
		room = "one node able to take over another's WebSocket cells"
	}
	why.add("A removal must also leave %s, which takes %d.", room, size)
}

// strain is a way of being short of room, in words for the past and for what may still go on. The zero strain is none.
type strain struct{ past, lately string }

// strain says how a fleet was short of room in a sample, for long enough that
// the policy would have minded. Under strain, resident cells understate demand.
func (e *evidence) strain(s *history.Sample) strain {
	window := min(e.settings.ScaleUp.Window, history.SampleWidth)
	switch {
	case s.Shedding > 0:
		return strain{"shed cells", "has been shedding cells"}
	case s.Queueing >= window/2 && s.Queueing > 0:
		return strain{"kept cells waiting", "has been keeping cells waiting"}
	case s.Slow >= window/2 && s.Slow > 0:
		return strain{"missed its latency target", "has been missing its latency target"}
	}
	return strain{}
}

// worstStrain returns the first sample in which the fleet was strained at the largest size, or nil.
func (e *evidence) worstStrain(samples []history.Sample) (worst *history.Sample) {
	for i := range samples {
		if s := &samples[i]; e.strain(s).past != "" && (worst == nil || s.StrainedSize > worst.StrainedSize) {
			worst = s
		}
	}
	return worst
}
