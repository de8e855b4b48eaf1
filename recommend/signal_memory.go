package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// measureMemory sizes the fleet so that celld's pressure figure stays within the
// target share of the threshold at which it sheds.
func measureMemory(f *facts) reading {
	if !f.Capacity.MemoryBytes.IsKnown() {
		return headroom(f)
	}
	var r reading
	if f.Movable.MemoryBytes.IsKnown() {
		r = sized(f, false, func(s Sizing) int { return s.Memory })
	}
	r.level = levelOf(f, r.nodes > f.current, memoryOf)
	r.unreadable = f.count(hidesMemory) > 0
	overTarget := memoryFill(f, f.current).Or(0)*float64(whole) > float64(f.targets.Memory)
	if cellsFit := f.Capacity.Size(f.Movable, f.targets, ToRetract).Memory <= f.current; overTarget && cellsFit && f.Movable.BaselineBytes > 0 {
		r.futile = findings.HighBaseline
	}
	return r
}

func memoryOf(load *roster.Load) uint64 { return load.MemoryBytes.Or(0) }

func hidesMemory(s *poller.State) bool { return !s.InUseBytes.IsKnown() }

// headroom stands in when no threshold is known: celld itself says whether it
// is below the lines at which a latch would clear.
func headroom(f *facts) reading {
	most := func(match func(*poller.State) bool) bool { return 2*f.count(match) > f.load.Answered }
	inUse := func(s *poller.State) bool {
		return roster.IsShortForItsCells(s) && (f.evictsIdleCells() || f.onTrust() || roster.IsPinned(s))
	}
	r := exactly(when(most(inUse), f.more(1+when(f.Capacity.Known(), f.roll.Dead))))
	r.onlyFull = r.nodes == 0 && most(roster.IsShortForItsCells)
	r.level = levelOf(f, false, memoryOf) // It asks for the nodes that are short, and an empty newcomer does nothing for them.
	return r
}

func memoryFill(f *facts, size int) poller.Optional[float64] {
	movable, known := f.Movable.MemoryBytes.Get()
	if !known || f.Capacity.MemoryBytes.Or(0) == 0 {
		return poller.Optional[float64]{}
	}
	each := float64(f.Movable.BaselineBytes) + float64(movable)/float64(f.hostsOf(size))
	return poller.Known(each / float64(f.Capacity.MemoryBytes.Or(0)))
}

func describeMemory(f *facts, r *reading, t tense) string {
	fill, known := memoryFill(f, f.current-f.unseen()).Get()
	switch {
	case r.unreadable:
		return words.Nodes(f.count(hidesMemory)) + " reported no memory, which takes celld v0.2.1"
	case known:
		return fmt.Sprintf("memory %s at %s of the shedding threshold across %s, %s",
			t.are(1), words.Percent(fill), f.describeHosts(), againstTarget(fill, f.targets.Memory, t))
	case f.count(roster.IsShortForItsCells) > 0:
		return f.someNodesAre(f.count(roster.IsShortForItsCells), t) + " close to shedding for lack of memory"
	}
	return "no memory threshold is known, and cells are not filling any node's memory"
}
