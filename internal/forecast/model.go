// Package forecast predicts a fleet's demand from its own past, and plans sizes
// that cover it with few asks. Time is a parameter, so the daemon and a replay
// run the same code. docs/planning.md explains the method.
//
// Demand is in full nodes, as [recommend.Load.Demand] gives it.
package forecast

import (
	"math"
	"math/bits"
	"time"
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

// Memory is how much history restores a forecast: what it draws on, and what
// the forecasts that it judges its errors by drew on.
const Memory = 2 * time.Duration(kept) * Slot

// reading is the demand at one time.
type reading struct {
	demand float64
	// complete is true when every node answered, and full when the fleet was turning cells away.
	complete, full bool
}

// model is what has been learnt of one fleet's demand.
type model struct {
	// ahead is how many slots lie between an ask and its nodes, which is the distance at which errors count.
	ahead int
	// past ends just before the open slot.
	past []record
	open gathering
	// latest is the demand of the last three parts, the open one first.
	latest   [3]float64
	lastPart time.Time
	shape    shape
	// promised is what was forecast for the open slot, and for those after it up to ahead.
	promised []float64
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
}

func newModel(leadTime time.Duration) *model {
	return &model{ahead: min(int((leadTime+bootTime+Slot-1)/Slot), day)}
}

// hiddenDemand is what demand is taken to be, against capacity, while a fleet stays full.
const hiddenDemand = 1.5

func (m *model) observe(at time.Time, r reading) {
	m.advance(at)
	m.open.peak, m.open.observed, m.open.full = max(m.open.peak, r.demand), true, m.open.full || r.full
	if r.complete {
		m.open.complete |= 1 << (at.Sub(m.open.start) / part)
	}
	if r.full {
		r.demand *= hiddenDemand
	}
	m.latest[0] = max(m.latest[0], r.demand)
}

// advance closes the slots before the one that at is in.
func (m *model) advance(at time.Time) {
	start := at.Truncate(Slot)
	switch elapsed := int(start.Sub(m.open.start) / Slot); {
	case elapsed > kept || -elapsed > len(m.past):
		*m = model{ahead: m.ahead, open: gathering{start: start}}
		m.shape = m.fit()
	case elapsed < 0: // The clock has stepped back, so what came "later" is forgotten.
		m.past, m.open, m.promised = m.past[:len(m.past)+elapsed], gathering{start: start}, nil
		m.shape = m.fit()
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
	m.past = append(m.past[max(len(m.past)+1-kept, 0):], r)
	m.open = gathering{start: m.open.start.Add(Slot)}
	m.shape = m.fit()
	m.promised = append(m.promised, m.expect(m.outline(m.ahead))[m.ahead-1])
}

// promise returns what was forecast for the open slot, or NaN.
func (m *model) promise() float64 {
	if len(m.promised) < m.ahead {
		return math.NaN()
	}
	return m.promised[0]
}

// demandBack returns the demand n slots before the open one, or NaN.
func (m *model) demandBack(n int) float64 {
	if n < 1 || n > len(m.past) {
		return math.NaN()
	}
	return m.past[len(m.past)-n].demand
}

// recent returns up to n of the latest records.
func (m *model) recent(n int) []record { return m.past[max(len(m.past)-n, 0):] }
