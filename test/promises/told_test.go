package promises_test

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Promise 7: the promises hold whatever we were told. No policy can allow for a
// setting that was neither told nor shown, so this file keeps what the polls have shown.

// shown is what the polls of one exporter's process have made plain, of the nodes' present processes.
type shown struct {
	// capShown is true once a cell has waited on a node at its cap, and fullShown once a node has lacked headroom.
	capShown, fullShown bool
	// evictionProved and thresholdProved are true when every node has given more than enough evidence.
	evictionProved, thresholdProved bool
	// thresholdShown is true when any node has.
	thresholdShown bool
	// everFull is true once any node has been at a limit, whatever has restarted since.
	everFull bool
	// restartHidden is true when a listed node is a new process, and its counters have only risen since the poll before.
	restartHidden bool
}

type witness struct {
	processes map[string]*process
	everFull  bool
}

// process is the evidence of one celld process.
type process struct {
	started time.Time
	// last is nil after a poll that failed.
	last *poller.State
	peak uint64
	// idleStops counts, since countedFrom, the polls at which cells had stopped for no cause but idle eviction.
	idleStops   int
	countedFrom time.Duration
	// Headroom ends between roomy and tight, which are in bytes.
	roomy, tight uint64
	waitedAtCap  bool
	tightPolls   int
}

// enoughIdleStops, in half an hour, prove idle eviction twice over.
const enoughIdleStops = 10

func (w *witness) see(m *moment, polled []poller.Node) shown {
	if w.processes == nil {
		w.processes = map[string]*process{}
	}
	states := make(map[string]*poller.State, len(polled))
	for i := range polled {
		states[polled[i].Name] = polled[i].State
	}
	all := shown{evictionProved: true, thresholdProved: true}
	for i := range m.nodes {
		n := &m.nodes[i]
		p := w.processes[n.Name]
		if p == nil || !p.started.Equal(n.Started) {
			if state := states[n.Name]; p != nil && p.last != nil && state != nil && polled[0].Pod == nil {
				all.restartHidden = all.restartHidden || state.Publishes.Or(0) > p.last.Publishes.Or(0) && state.Stops.Or(0) >= p.last.Stops.Or(0)
			}
			p = &process{started: n.Started, tight: math.MaxUint64}
			w.processes[n.Name] = p
		}
		p.see(m, n, states[n.Name])
		all.capShown = all.capShown || p.waitedAtCap
		all.fullShown = all.fullShown || p.tightPolls >= 3
		all.evictionProved = all.evictionProved && p.idleStops >= enoughIdleStops
		all.thresholdProved = all.thresholdProved && float64(p.tight) <= 1.01*float64(p.roomy)
		all.thresholdShown = all.thresholdShown || float64(p.tight) <= 1.01*float64(p.roomy)
		w.everFull = w.everFull || n.Cells >= math.Min(n.Cap, n.FitsWithHeadroom)-2
	}
	all.everFull = w.everFull
	return all
}

func (p *process) see(m *moment, n *node, state *poller.State) {
	last := p.last
	if p.last = state; state == nil {
		return
	}
	p.peak = max(p.peak, state.Occupied)
	p.waitedAtCap = p.waitedAtCap || state.CapacityWaiting.Or(0) > 0 && n.Running && !n.Shedding && n.Cells > n.Cap-1 && state.Headroom.Is(true)
	if last == nil || m.Rollout {
		return
	}
	if p.idleStops < enoughIdleStops && m.at-p.countedFrom > 30*time.Minute {
		p.idleStops, p.countedFrom = 0, m.at
	}
	tooFewToFill := 5*(state.Publishes.Or(0)-last.Publishes.Or(0)) <= last.Occupied
	if atEase(last) && atEase(state) && tooFewToFill && state.Stops.Or(0) > last.Stops.Or(0) && max(last.Occupied, state.Occupied)+2 <= p.peak {
		p.idleStops++
	}

	before, now := last.PressureBytes().Or(0), state.PressureBytes().Or(0)
	switch {
	case last.Headroom.Is(true) && state.Headroom.Is(true):
		p.roomy = max(p.roomy, min(before, now))
	case tightByMemory(last) && tightByMemory(state):
		p.tight = min(p.tight, max(before, now))
		p.tightPolls++
	}
}

func atEase(s *poller.State) bool {
	return s.Headroom.Is(true) && s.CapacityWaiting.Is(0) && s.Draining.Is(false)
}

// tightByMemory is true of a node whose lack of headroom cannot be put down to page cache.
func tightByMemory(s *poller.State) bool {
	return s.Headroom.Is(false) && s.Shedding.Is(false) && s.Occupied > 0 && float64(s.HardBytes().Or(0)) < 1.12*float64(s.PressureBytes().Or(0))
}

func (s *scenario) toldEverything() bool { return s.fleet.Told == sim.ToldEverything }

func (s *scenario) hidesCap() bool { return !s.toldEverything() && s.fleet.Celld.MaxResidentCells > 0 }

// hidesThreshold is true when the memory that we were told suggests another threshold than the real one.
func (s *scenario) hidesThreshold() bool {
	return s.fleet.Told == sim.ToldMemory && s.fleet.Celld.MaxRSS.IsKnown()
}

// asIfTold is true when idle eviction is on, and that and every limit have been told or proved.
func (r *run) asIfTold(m *moment) bool {
	switch {
	case r.fleet.Celld.KeepIdle:
		return false
	case r.toldEverything():
		return true
	}
	return m.evictionProved && !r.hidesCap() && !r.hidesThreshold() && (r.fleet.Told == sim.ToldMemory || m.thresholdProved)
}

// knowable are the limits at a moment, with celld's defaults for those that were neither told nor shown.
func (r *run) knowable(m *moment) limits {
	l := m.limits
	if r.hidesCap() && !m.capShown {
		l.cap = math.Inf(1)
	}
	if r.fleet.Told == sim.ToldNothing && !m.fullShown || r.hidesThreshold() && !m.thresholdShown {
		l.line = math.Inf(1)
	}
	return l
}

// learnedLimitsAreTrue lets a learned threshold be a little off, but not by page cache.
func learnedLimitsAreTrue(r *run, v *verdict) {
	if r.toldEverything() {
		return
	}
	first := r.moments[0].limits
	for i := range r.moments {
		m := &r.moments[i]
		for j := range m.nodes {
			if n := &m.nodes[j]; n.Cap != first.cap || n.Line != first.line {
				return // A limit that was learned may be a departed process's.
			}
		}
		assessed := &m.advice.Assessment
		if cells, known := assessed.Capacity.Cells.Get(); known {
			v.require(i, float64(cells) == m.cap, "the cap is taken to be %d, and is %.0f", cells, m.cap)
		}
		if bytes, known := assessed.Capacity.MemoryBytes.Get(); known && (r.fleet.Told == sim.ToldNothing || m.advice.Learned.Threshold.IsKnown()) {
			v.require(i, float64(bytes) > 0.9*m.line && float64(bytes) < 1.05*m.line,
				"the threshold is taken to be %d MiB, and is %.0f", sim.Bytes(bytes)/sim.MiB, m.line/float64(sim.MiB))
		}
		// That it is off is only ever presumed. A burst that latches a node between polls stops cells just as eviction does.
		if assessed.IdleEviction.Is(true) && !r.bursts {
			v.require(i, !r.fleet.Celld.KeepIdle, "idle eviction is wrongly taken to be on")
		}
	}
}
