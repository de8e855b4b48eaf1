package recommend

import (
	"cmp"
	"slices"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// signals returns every signal, in the order that breaks ties.
func signals() []signal {
	return []signal{
		{name: ReasonShedding, kind: symptom, urgent: true, measure: measureShedding, describe: describeShedding},
		{name: ReasonQueueing, kind: symptom, urgent: true, measure: measureQueueing, describe: describeQueueing},
		{name: ReasonCells, kind: spreading, measure: measureCells, describe: describeCells, fill: cellsFill},
		{name: ReasonMemory, kind: spreading, measure: measureMemory, describe: describeMemory, fill: memoryFill},
		{name: ReasonThrashing, kind: symptom, measure: measureThrashing, describe: describeThrashing},
		{name: ReasonLatency, kind: symptom, measure: measureLatency, describe: describeLatency},
		{name: ReasonCPU, kind: symptom, measure: measureCPU, describe: describeCPU},
		{name: ReasonCalendar, kind: foreseen, measure: measureCalendar, describe: describeCalendar},
		{name: ReasonForecast, kind: foreseen, measure: measureForecast, describe: describeForecast},
	}
}

// signal is one way of telling how many nodes a fleet needs.
type signal struct {
	name Reason
	kind signalKind
	// urgent signals show harm being done now.
	urgent  bool
	measure func(*facts) reading
	// describe puts a reading into words, as a clause. Only explain and the findings call it.
	describe func(*facts, *reading, tense) string
	// fill, if set, is how full a fleet of some size would be by this measure.
	fill func(f *facts, size int) poller.Optional[float64]
}

type signalKind int

const (
	// A spreading load divides among nodes, so it says how many are needed.
	spreading signalKind = iota + 1
	// A symptom says that the fleet is too small, and not by how much.
	symptom
	// A foreseen need is about what is to come. It is a floor now, and no window remembers it.
	foreseen
)

// immediate reports whether the signal skips the scale-up window.
func (s *signal) immediate() bool { return s.urgent || s.kind == foreseen }

// reading is what a signal says at one poll. The zero reading abstains.
type reading struct {
	// nodes is the need, or 0 to abstain.
	nodes int
	// Open advice up stays at toRetract or above. Advice down opens no lower than toRemove, and stays no lower than toKeep.
	toRetract, toRemove, toKeep int
	// level is how strong the signal is, or 0 where that cannot be said. It shows whether an addition brought relief.
	level float64
	// demand is what must grow to earn an addition. It is the cells in use, unless the signal has a measure of its own.
	demand float64
	// example is the node that shows it best, if it is about one.
	example *poller.Node
	// unreadable is true when the signal is configured and lacks data.
	unreadable bool
	// futile is set when more nodes would not relieve the need, and recurring while a futile symptom keeps coming back.
	futile    findings.Cause
	recurring bool
	// onlyFull is true when the load is above its target, and asks for nothing because idle cells may explain that.
	onlyFull bool
}

// exactly is the reading of a need that has no margins.
func exactly(nodes int) reading {
	return reading{nodes: nodes, toRetract: nodes, toRemove: nodes, toKeep: nodes}
}

// onTrust reports whether resident cells may ask for nodes though idle eviction is unproved. Without
// it each new node fills too, so a fleet that shows no sign either way gets one addition, and no more.
// A single poll gets none, since it could not know that it had asked before.
func (f *facts) onTrust() bool { return !f.keepsIdleCells() && !f.hadItsAddition && !f.once }

// sized is the reading of a load that spreads over nodes. by picks its measure.
//
// Resident cells are demand only under idle eviction. Otherwise the cells that are known to be in use may ask for
// any size, and the rest for one node. A declaredCap is a line that a person drew, so it asks until nodes are seen to refill.
func sized(f *facts, declaredCap bool, by func(Sizing) int) reading {
	r := sizedFor(f, f.Movable, by)
	refills := f.keepsIdleCells() || f.hadItsAddition && f.mayBeFilling
	if f.evictsIdleCells() || declaredCap && !refills {
		return r
	}
	inUse, allowed := sizedFor(f, f.inUse, by), plus(f.current, when(f.onTrust() || declaredCap && !f.hadItsAddition, 1))
	r.onlyFull = r.nodes > f.current && max(allowed, inUse.nodes) <= f.current
	r.nodes, r.toRetract = min(r.nodes, max(allowed, inUse.nodes)), min(r.toRetract, max(allowed, inUse.toRetract))
	return r
}

func sizedFor(f *facts, load Movable, by func(Sizing) int) reading {
	at := func(margin Margin) int { return by(f.Capacity.Size(load, f.targets, margin)) }
	r := reading{nodes: at(ToAdd), toRetract: at(ToRetract), toRemove: at(ToRemove)}
	// If the nodes in sight are overloaded, those that were never seen are not taken to be empty.
	if r.nodes <= f.current && r.nodes > f.current-f.unseen() {
		r.nodes = plus(f.current, 1)
		r.toRetract, r.toRemove = max(r.toRetract, r.nodes), max(r.toRemove, r.nodes)
	}
	r.toKeep = r.nodes
	// Load that has left its schedule is not foreseen, so what is asked for has the ordinary room to spare.
	if f.onSchedule() && r.toRetract > f.current {
		roomy := by(f.Capacity.Size(load, f.settings.Targets, ToAdd))
		r.nodes, r.toRetract = max(r.nodes, when(r.nodes > f.current, roomy)), max(r.toRetract, roomy)
	}
	return r
}

// gauged is the reading of a level that asks for one more node while it is above its target, or two thirds more if CPUs are saturated.
func gauged(f *facts, level, target float64) reading {
	const saturated = 0.95
	if level > target {
		r := exactly(f.more(1))
		// With every CPU busy, work is waiting unseen, and a small step would bring no relief that could be measured.
		if busyShare(f).Or(0) >= saturated {
			r = exactly(f.more((2*f.serving() + 2) / 3))
		}
		r.level = level
		return r
	}
	above := func(margin Margin) bool { return level*float64(whole) > target*float64(margin) }
	return reading{level: level, toRetract: when(above(ToRetract), f.more(1)), toRemove: when(above(ToRemove), f.current)}
}

// levelOf is what an average node from before the last addition holds. If the load is
// asking for nodes again, the new ones have had their time to fill, and count too.
func levelOf(f *facts, asking bool, amount func(*roster.Load) uint64) float64 {
	var all, nodes, older, olderNodes float64
	for _, m := range f.hosts() {
		all, nodes = all+float64(amount(&m.Load)), nodes+1
		if m.Joined.Before(f.change.GrewAt) {
			older, olderNodes = older+float64(amount(&m.Load)), olderNodes+1
		}
	}
	if asking {
		return all / max(nodes, 1)
	}
	return older / max(olderNodes, 1)
}

// need is a signal with its reading.
type need struct {
	signal
	reading
}

func (n *need) describeNow(f *facts) string {
	if f.load.Answered == 0 {
		return "no node answered"
	}
	return n.describe(f, &n.reading, present)
}

// asks reports whether the signal calls for more nodes. A symptom does even while those are on their way.
func (n *need) asks(f *facts) bool {
	return n.kind == symptom && n.nodes > 0 || n.kind == spreading && n.nodes > f.current
}

// measured is the facts, with what each signal needs and the doubts that the poll shows.
type measured struct {
	*facts
	needs   []need
	showing []*doubt
}

func measure(m memory, f *facts) (memory, *measured) {
	all := signals()
	needs := make([]need, len(all))
	for i, s := range all {
		if needs[i].signal = s; f.load.Answered > 0 {
			needs[i].reading = s.measure(f)
			needs[i].demand = cmp.Or(needs[i].demand, float64(f.inUse.Cells.Or(0)))
		}
	}
	m.Budgets = m.Budgets.next(f, needs)
	m.Budgets.silence(f, needs)

	result := &measured{facts: f, needs: needs}
	result.showing = doubtsOf(result)
	return m, result
}

// need returns a signal's need, which is empty for a reason that is no signal.
func (f *measured) need(name Reason) *need {
	for i := range f.needs {
		if f.needs[i].name == name {
			return &f.needs[i]
		}
	}
	return &need{}
}

// largest returns the need, of those that more nodes could relieve, that is largest by a measure.
func (f *measured) largest(by func(*need) int) (*need, int) {
	best, most := &f.needs[0], 0
	for i := range f.needs {
		if n := &f.needs[i]; n.futile == 0 && by(n) > most {
			best, most = n, by(n)
		}
	}
	return best, most
}

// needed returns the largest need that more nodes could relieve.
func (f *measured) needed() (*need, int) { return f.largest(func(n *need) int { return n.nodes }) }

// harmed returns the largest such need that is urgent.
func (f *measured) harmed() (*need, int) {
	return f.largest(func(n *need) int { return when(n.urgent, n.nodes) })
}

// urgentNow reports whether an urgent signal fires at this poll, whether or not nodes would help.
func (f *measured) urgentNow() bool {
	return slices.ContainsFunc(f.needs, func(n need) bool { return n.urgent && n.nodes > 0 })
}

// onlyFull reports nodes that are past a target, and ask for nothing because idle cells may explain that.
func (f *measured) onlyFull() bool {
	return slices.ContainsFunc(f.needs, func(n need) bool { return n.onlyFull })
}

// futileNeed returns a need that more nodes would not relieve, or nil. One that fires now comes first.
func (f *measured) futileNeed() *need {
	var found *need
	for i := range f.needs {
		if n := &f.needs[i]; n.futile != 0 && (found == nil || found.nodes == 0 && n.nodes > 0) {
			found = n
		}
	}
	return found
}

// tightest returns whichever of cells and memory has a known limit and is nearer its target.
func (f *measured) tightest() *need {
	cells, memory := f.need(ReasonCells), f.need(ReasonMemory)
	if !f.Capacity.Cells.IsKnown() || f.Capacity.MemoryBytes.IsKnown() && memory.toRemove > cells.toRemove {
		return memory
	}
	return cells
}
