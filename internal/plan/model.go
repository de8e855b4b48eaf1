// Package plan predicts a fleet's demand from its own past, and plans sizes
// that cover it with few asks. Time is a parameter, so the daemon and a replay
// run the same code. docs/planning.md explains the method.
//
// Demand is in full nodes, as [recommend.Capacity.Fill] gives it.
package plan

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Slot is the time that one figure covers. The figure is the peak within it.
const Slot = 30 * time.Minute

const (
	// part is the finest grain that counts, which is that of history's samples.
	part = 5 * time.Minute
	day  = int(24 * time.Hour / Slot)
	week = 7 * day
	// kept is the slots that a forecast draws on: four weeks, and the days that set their level.
	kept = 4*week + slowLevel
)

// Reach is how long a time's load has a say in the forecast.
const Reach = time.Duration(kept) * Slot

// Memory is how much history restores a forecast: what it draws on, and what
// the forecasts that it judges its errors by drew on.
const Memory = 2 * Reach

// observed is the load at one time.
type observed struct {
	load recommend.Movable
	// complete is true when every node answered, and full when the fleet was turning cells away.
	complete, full bool
}

// model is what has been learnt of one fleet's demand.
type model struct {
	// ahead is how many slots lie between an ask and its nodes, which is the distance at which errors count.
	ahead    int
	leadTime time.Duration
	// capacity is what demand is measured against. calendar gives the fleet's zone, and the times of unusual load.
	capacity recommend.Capacity
	calendar calendar.Calendar
	busiest  busiest
	// past ends just before the open slot.
	past []record
	open gathering
	// latest is the demand of the last three parts, the open one first.
	latest   [3]float64
	lastPart time.Time
	// lastDemand is that of the last reading. It stands for a new part until that has one of its own.
	lastDemand float64
	shape      shape
	// promised is what was forecast for the open slot, and for those after it up to ahead.
	promised []float64
}

// busiest is the highest ordinary load of about the last week.
type busiest struct {
	load   recommend.Movable
	demand float64
	at     time.Time
}

// record is one closed slot. Each field is NaN where unknown.
type record struct {
	demand float64
	// foreseen is the slot's shape as of just before it, and expected its forecast as of model.ahead slots before.
	foreseen prediction
	expected float64
}

// gathering is the open slot.
type gathering struct {
	start time.Time
	peak  float64
	// complete has a bit for each part in which every node answered at least once.
	complete       uint8
	observed, full bool
	// events are the calendar's times of unusual load that touch the slot.
	events []calendar.Span
}

func newModel(capacity recommend.Capacity, c calendar.Calendar, leadTime time.Duration) *model {
	return &model{ahead: min(int((leadTime+bootTime+Slot-1)/Slot), day), leadTime: leadTime, capacity: capacity, calendar: c}
}

// fits reports whether the model measures demand and time as a new one would.
func (m *model) fits(capacity recommend.Capacity, leadTime time.Duration) bool {
	return m.capacity.Cells == capacity.Cells && m.capacity.MemoryBytes == capacity.MemoryBytes && m.leadTime == leadTime
}

func (m *model) openSlot(start time.Time) {
	spans := m.calendar.Spans(start, start.Add(Slot-time.Second))
	m.open = gathering{start: start, events: slices.DeleteFunc(spans, func(s calendar.Span) bool { return !s.IsEvent() })}
	m.fit()
}

// hiddenDemand is what demand is taken to be, against capacity, while a fleet stays full.
const hiddenDemand = 1.5

func (m *model) observe(at time.Time, r observed) {
	demand, ok := m.capacity.Fill(r.load).Get()
	if !ok {
		return
	}
	m.advance(at)
	unusual := slices.ContainsFunc(m.open.events, func(s calendar.Span) bool { return s.Overlaps(at, at) })
	if b := &m.busiest; b.at.IsZero() || !unusual && (demand >= b.demand || m.slotOf(b.at) < -week) {
		*b = busiest{r.load, demand, at}
	}
	m.open.peak, m.open.observed, m.open.full = max(m.open.peak, demand), true, m.open.full || r.full
	if r.complete {
		m.open.complete |= 1 << (at.Sub(m.open.start) / part)
	}
	if r.full {
		demand *= hiddenDemand
	}
	m.latest[0], m.lastDemand = max(m.latest[0], demand), demand
}

// advance closes the slots before the one that at is in.
func (m *model) advance(at time.Time) {
	start := at.Truncate(Slot)
	switch elapsed := int(start.Sub(m.open.start) / Slot); {
	case elapsed > kept || -elapsed > len(m.past):
		*m = *newModel(m.capacity, m.calendar, m.leadTime)
		m.openSlot(start)
	case elapsed < 0: // The clock has stepped back, so what came "later" is forgotten.
		m.past, m.promised = m.past[:len(m.past)+elapsed], nil
		m.openSlot(start)
	}
	for m.open.start.Before(start) {
		m.close()
	}
	if now := at.Truncate(part); now.Sub(m.lastPart) == part {
		m.lastPart, m.latest = now, [3]float64{0, m.latest[0], m.latest[1]}
	} else if !now.Equal(m.lastPart) {
		m.lastPart, m.latest = now, [3]float64{}
	}
}

func (m *model) close() {
	r := record{demand: math.NaN(), foreseen: m.predict(0), expected: m.promise()}
	if len(m.promised) == m.ahead {
		m.promised = m.promised[1:]
	}
	// Demand that was hidden, or little watched, is a floor: it is news only if it is above the shape.
	floor := m.open.full || bits.OnesCount8(m.open.complete) < 3
	if m.open.observed && !(floor && m.open.peak < r.foreseen.blend) {
		r.demand = m.open.peak
	}
	// A launch is neither a precedent nor an error: it counts for no more than the usual load, or as unknown if that is.
	if len(m.open.events) > 0 {
		r.demand, r.expected = min(r.demand, r.foreseen.blend), math.NaN()
	}
	m.past = append(m.past[max(len(m.past)+1-kept, 0):], r)
	m.openSlot(m.slotStart(1))
	m.promised = append(m.promised, m.expect(m.outline(m.ahead))[m.ahead-1])
}

// promise returns what was forecast for the open slot, or NaN.
func (m *model) promise() float64 {
	if len(m.promised) < m.ahead {
		return math.NaN()
	}
	return m.promised[0]
}

// demandIn returns the demand of slot i, or NaN. Only a closed slot, whose number is negative, has any.
func (m *model) demandIn(i int) float64 {
	if i >= 0 || -i > len(m.past) {
		return math.NaN()
	}
	return m.past[len(m.past)+i].demand
}

// recent returns up to n of the latest records.
func (m *model) recent(n int) []record { return m.past[max(len(m.past)-n, 0):] }

// sizer turns demand, in full nodes, back into a load that the policy's own function can size.
type sizer struct {
	capacity recommend.Capacity
	// mix is a load whose proportions of cells, pinned cells and memory the forecast load is taken to have.
	mix     recommend.Movable
	mixFill float64
}

func (m *model) sizer() *sizer {
	capacity, mix := m.capacity, m.busiest.load
	if capacity.Fill(mix).Or(0) == 0 { // An empty fleet shows no proportions, so every limit counts.
		mix = recommend.Movable{Cells: capacity.Cells, MemoryBytes: capacity.MemoryBytes, BaselineBytes: mix.BaselineBytes}
	}
	return &sizer{capacity, mix, capacity.Fill(mix).Or(1)}
}

// load leaves out CPU and descriptors, which are not forecast.
func (z *sizer) load(demand float64) recommend.Movable {
	scale := func(amount uint64) uint64 {
		return uint64(min(math.Ceil(float64(amount)*demand/z.mixFill-1e-6), 1<<62))
	}
	load := recommend.Movable{PinnedCells: scale(z.mix.PinnedCells), BaselineBytes: z.mix.BaselineBytes}
	if cells, ok := z.mix.Cells.Get(); ok {
		load.Cells = poller.Known(scale(cells))
	}
	if bytes, ok := z.mix.MemoryBytes.Get(); ok {
		load.MemoryBytes = poller.Known(scale(bytes))
	}
	return load
}

// nodes returns the size that carries demand.
func (z *sizer) nodes(demand float64, targets recommend.Targets, margin recommend.Margin) int {
	load := z.load(demand)
	sizing := z.capacity.Size(load, targets, margin)
	// Where the baseline alone is over the margin, no size has room for a removal. That is no size to plan for.
	if margin == recommend.ToRemove && sizing.Memory > beyondAnyFleet {
		sizing.Memory = z.capacity.Size(load, targets, recommend.ToAdd).Memory
	}
	return sizing.Nodes().Or(0)
}

const beyondAnyFleet = 1 << 20

// idle is the nodes that count toward the size and carry nothing.
func (z *sizer) idle() int { return z.capacity.Routers + z.capacity.Dead }

// share returns how full a node is at the targets, from 0 to 1.
func (z *sizer) share(targets recommend.Targets) float64 {
	const demand = 10_000 // So large that rounding to whole nodes does not show.
	return demand / float64(max(z.nodes(demand, targets, recommend.ToAdd)-z.idle(), demand))
}

// unit returns the unit of whichever limit the load is nearer.
func (z *sizer) unit() Unit {
	if cells := z.capacity.Fill(recommend.Movable{Cells: z.mix.Cells}); cells.Or(-1) >= z.mixFill {
		return Unit{PerNode: float64(z.capacity.Cells.Or(0))}
	}
	return Unit{Memory: true, PerNode: float64(z.mix.MemoryBytes.Or(0)) / z.mixFill}
}
