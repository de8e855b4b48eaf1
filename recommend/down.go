package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// removal is open advice down; the zero removal is none.
type removal struct {
	identity
	Size int `json:"size,omitzero"`
	// A Planned removal may cover several nodes. SteppedAt is when the last of them went.
	Planned   bool      `json:"planned,omitzero"`
	SteppedAt time.Time `json:"at,omitzero"`
}

// next opens, keeps or closes advice down, at a poll with no advice up.
func (r removal) next(s *situation) removal {
	steppedDown := s.resize.kind == removed && r.Planned && s.current > r.Size
	inDoubt := len(s.doubts)+len(s.forbidding) > 0 || s.load.Answered > 0 && (!s.Capacity.Known() || r.Planned != s.foreseen)
	switch {
	case s.gap == longGap, inDoubt, s.resize.kind != unchanged && !steppedDown:
		r = removal{}
	case steppedDown:
		r.SteppedAt = s.Now
	}

	// Open advice need only fit this poll's needs without their margin, until its first step hides some load. It outlasts one poll that no node answers.
	if r.Size > 0 && s.load.Answered > 0 {
		for i := range s.needs {
			r.Size = max(r.Size, s.needs[i].toKeep, when(!r.SteppedAt.IsZero(), s.needs[i].toRemove))
		}
		if r.Size = max(r.Size, s.minimum(), s.standing, s.nodesForOtherLimits()); r.Size >= s.current {
			r = removal{}
		}
	}

	switch size := s.sizeToAdvise(); {
	case !s.mayRemove() || size >= s.current || s.leftToScheduler():
	case r.Size == 0:
		r = removal{identity: identify(s.measured, identity{}, ScaleDown), Size: size, Planned: s.foreseen}
	case r.SteppedAt.IsZero(): // A planned removal that has not begun may deepen.
		r.Size = min(r.Size, size)
	}
	return r
}

// advisesDown reports whether open advice down can be given at this poll.
func (s *situation) advisesDown(r *removal) bool {
	return r.Size > 0 && s.load.Answered > 0 && s.watch.seenWhole && s.watch.blindPolls == 0 && s.pause == 0 &&
		!s.need(ReasonLatency).unreadable
}

func (s *situation) reasonForDown() Reason {
	switch maximum := s.settings.MaxReplicas; {
	case maximum > 0 && s.current > maximum:
		return ReasonAboveMaximum
	case s.onSchedule():
		return ReasonCalendar
	}
	return ReasonUnderused
}

// mayRemove reports whether nothing forbids a removal, and nothing has for a whole scale-down window.
func (s *situation) mayRemove() bool {
	return !s.once && !s.stopped() && !s.inDownCooldown() &&
		len(s.showing)+len(s.doubts)+len(s.forbidding) == 0 &&
		s.Lasted(s.steadySince, s.settings.ScaleDown.Window)
}

// smallestSafeSize is the size that all the load we know of would fit on with a margin. It ignores
// the maximum: a fleet above that comes down by the same rules as any other.
func (s *situation) smallestSafeSize() int {
	_, ahead := s.largest(func(n *need) int { return when(n.kind == foreseen, n.toRemove) })
	return max(s.minimum(), ahead, s.standing, s.peak.Value(), s.Floors.highest().Size)
}

// sizeToAdvise takes one node. Only a plan or a schedule removes several under one approval.
func (s *situation) sizeToAdvise() int {
	return max(s.smallestSafeSize(), when(!s.foreseen, s.current-1))
}

// nodesForOtherLimits is the fewest nodes that leave room in the limits that never ask for a node.
func (f *measured) nodesForOtherLimits() int {
	sizing := f.Capacity.Size(f.Movable, f.targets, ToRemove)
	return max(sizing.CPU, sizing.Descriptors)
}

// nodesToRemove is the fewest nodes that this poll's load would fit on with a margin.
func (f *measured) nodesToRemove() int {
	needed := f.nodesForOtherLimits()
	for i := range f.needs {
		needed = max(needed, when(f.needs[i].kind != foreseen, f.needs[i].toRemove))
	}
	return needed
}

// takingPlannedStep reports whether a drain, a departure and the owner's passing
// phase are those of a planned removal that has more nodes to go.
func takingPlannedStep(f *measured, r *removal) bool {
	justStepped := f.resize.kind == removed || f.Within(r.SteppedAt, f.settings.ScaleDown.Cooldown)
	switch {
	case !r.Planned:
		return false
	case f.obs.Workload != nil:
		return justStepped && f.pause != rollingOut
	case f.pause == 0:
		return justStepped
	}
	// Outside Kubernetes the drain comes first, and the change of size after it.
	return f.count(roster.IsDraining) == 1 && f.current-1 > r.Size
}

// safeSize is one below the present size if a removal is proved safe now, and otherwise the present size.
func (d *decision) safeSize() int {
	if d.open.Up.Size == 0 && d.mayRemove() && d.smallestSafeSize() < d.current {
		return d.current - 1
	}
	return d.current
}

// roomToSpare reports whether cells and memory, as they are now, would fit on one node fewer.
func (f *measured) roomToSpare() bool {
	_, needed := f.largest(func(n *need) int { return when(n.kind != symptom, n.toRemove) })
	return f.Capacity.Known() && f.load.Answered > 0 && max(needed, f.minimum()) < f.current
}

// doubtsNow returns the codes of all that forbids a removal now.
func (d *decision) doubtsNow() []Doubt {
	codes := []Doubt{}
	if d.action == ScaleDown {
		return codes
	}
	for _, standing := range d.standingDoubts() {
		codes = withDoubt(codes, standing.code)
	}
	for _, code := range d.forbidding {
		codes = withDoubt(codes, code)
	}
	if d.roomToSpare() && d.nodesToRemove() >= d.current {
		codes = append(codes, DoubtWouldNotFit)
	}
	if d.roomToSpare() && d.Floors.highest(hiddenLoad, risingLoad).Size >= d.current {
		codes = append(codes, DoubtHiddenLoad)
	}
	return codes
}
