package review

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// leastCoverage is the share of a period below which its figures do not stand for it.
const leastCoverage = 0.8

// need is the nodes that a load takes by each measure; 0 where that is unknown or off.
type need struct{ cells, memory, cpu int }

// nodes is 0 without a limit on cells or memory, since CPU alone does not show that cells fit.
func (n need) nodes() int {
	if n.cells == 0 && n.memory == 0 {
		return 0
	}
	return max(n.cells, n.memory, n.cpu)
}

// needOf sizes a sample's peaks for the nodes that the fleet has now, whatever limits it had then.
func (e *evidence) needOf(s *history.Sample) need {
	limits, targets := &e.fleet.Profile, e.settings.Targets
	n := need{
		cells:  recommend.Load{Cells: s.PeakCells, CellCap: limits.Capacity.Cells}.NodesAt(targets).Or(0),
		memory: recommend.Load{MemoryBytes: s.PeakMemory, Threshold: limits.Capacity.MemoryBytes}.NodesAt(targets).Or(0),
	}
	for _, hosts := range [...]*int{&n.cells, &n.memory} {
		if *hosts > 0 {
			*hosts += limits.Capacity.Routers // They count toward the size, and carry nothing.
		}
	}
	if perNode := uint64(targets.CPU) * 10; perNode > 0 {
		n.cpu = int(min((s.PeakCPU.Or(0)+perNode-1)/perNode, math.MaxInt32))
	}
	return n
}

// standing returns the nodes that would have carried the period's peak at target, and why.
func (e *evidence) standing(f *Fleet) (poller.Optional[int], string) {
	var unknown poller.Optional[int]
	needed := slices.Max(e.needs)
	switch {
	case f.Coverage < leastCoverage:
		reason := fmt.Sprintf("Too little data: history covers %s of the period, and a standing size takes %s.", percent(f.Coverage), percent(leastCoverage))
		if needed > f.Current {
			reason += fmt.Sprintf(" What was seen already needs %s.", nodes(needed))
		}
		return unknown, reason
	case needed == 0:
		return unknown, "No cell cap or memory threshold is known, so load cannot be turned into nodes. Set the fleet's resources."
	case e.fleet.Profile.IdleEviction.Is(false):
		return unknown, "Idle eviction is off, so resident cells count every cell ever touched and do not show demand. Set CELLD_IDLE_EVICT_S on the nodes."
	}

	reason := e.explainPeak(&e.samples[e.busiest()])
	if routers := e.fleet.Profile.Capacity.Routers; routers > 0 {
		reason += fmt.Sprintf(" That counts %s.", english.Plural(routers, "router", ""))
	}
	size := e.settings.Bound(needed, f.Current)
	if size > needed {
		reason += fmt.Sprintf(" The minimum is %d.", size)
	} else if size < needed {
		reason += fmt.Sprintf(" The maximum is %d: raise maxReplicas, or make the nodes larger.", size)
	}
	if size >= f.Current {
		return poller.Known(size), reason
	}
	if doubt := e.doubt(f, size); doubt != "" {
		return poller.Known(f.Current), fmt.Sprintf("%s But %s, so no smaller size is advised.", reason, doubt)
	}
	if strained := e.worstStrain(e.samples); strained != nil && strained.StrainedSize >= size {
		size = min(strained.StrainedSize+1, f.Current)
		reason += fmt.Sprintf(" But the fleet %s on %s, at %s, so it should keep %d.",
			e.strain(strained), nodes(strained.StrainedSize), layout.Moment(e.local(strained.Start)), size)
	}
	if size < f.Current && e.brief() {
		reason += " A period of under a day may not hold the daily peak, so no removal is advised."
	} else if size < f.Current && e.to.Sub(e.from) < week {
		reason += " The period is under a week, so check that it holds the busiest day."
	}
	return poller.Known(size), reason
}

// brief reports a period that has a standing size of its own, but is too short to shrink a fleet on.
func (e *evidence) brief() bool { return e.to.Sub(e.from) < day }

// busiest returns the sample that needs most nodes and, among those, is fullest.
func (e *evidence) busiest() int {
	best := 0
	for i := range e.samples {
		if e.needs[i] > e.needs[best] || e.needs[i] == e.needs[best] && e.fullness(&e.samples[i]) > e.fullness(&e.samples[best]) {
			best = i
		}
	}
	return best
}

// fullness is the nodes that a sample's peak fills to their target, as a fraction.
func (e *evidence) fullness(s *history.Sample) float64 {
	targets := e.settings.Targets
	return 100 * max(ratio(s.PeakCells, e.fleet.Profile.Capacity.Cells)/float64(targets.Cells), ratio(s.PeakMemory, e.fleet.Profile.Capacity.MemoryBytes)/float64(targets.Memory))
}

// ratio is 0 when either is unknown.
func ratio(load, limit poller.Optional[uint64]) float64 {
	if limit.Or(0) == 0 {
		return 0
	}
	return float64(load.Or(0)) / float64(limit.Or(0))
}

func (e *evidence) explainPeak(s *history.Sample) string {
	limits, targets, n := &e.fleet.Profile, e.settings.Targets, e.needOf(s)
	switch n.nodes() {
	case n.cells:
		return fmt.Sprintf("The peak of %s resident cells needs %s, at %d%% of %s cells each.",
			layout.Count(s.PeakCells), nodes(n.cells), targets.Cells, layout.Count(limits.Capacity.Cells))
	case n.memory:
		return fmt.Sprintf("The peak of %s of memory needs %s, at %d%% of a %s threshold each.",
			layout.Bytes(s.PeakMemory), nodes(n.memory), targets.Memory, layout.Bytes(limits.Capacity.MemoryBytes))
	}
	return fmt.Sprintf("The peak of CPU use, at %s, needs %s at %d%% each.", layout.Moment(e.local(s.Start)), nodes(n.cpu), targets.CPU)
}

// strain says how a fleet was short of room in a sample, for long enough that
// the policy would have minded. It is empty if it was not. Under strain, resident cells understate demand.
func (e *evidence) strain(s *history.Sample) string {
	window := min(e.settings.ScaleUp.Window, history.SampleWidth)
	switch {
	case s.Shedding > 0:
		return "shed"
	case s.Queueing >= window/2 && s.Queueing > 0:
		return "queued"
	case s.Slow >= window/2 && s.Slow > 0:
		return "was over its latency target"
	}
	return ""
}

// worstStrain returns the first sample in which the fleet was strained at the largest size, or nil.
func (e *evidence) worstStrain(samples []history.Sample) (worst *history.Sample) {
	for i := range samples {
		if s := &samples[i]; e.strain(s) != "" && (worst == nil || s.StrainedSize > worst.StrainedSize) {
			worst = s
		}
	}
	return worst
}
