package promises_test

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// This file is the rules' own arithmetic. It shares none with the policy, so that a fault there cannot hide itself.

// limits are the lowest in force on any node, with what a cell costs.
type limits struct {
	cap, line, baseline, cpus float64
	cellMemory, cellCPU       float64
}

func (s *scenario) limitsOf(nodes []sim.NodeTruth) limits {
	inf := math.Inf(1)
	l := limits{inf, inf, inf, inf, float64(s.fleet.App.CellMemory), s.requestsPerCell * sim.RequestCPU.Seconds()}
	for _, n := range nodes {
		l.cap, l.line, l.baseline, l.cpus = min(l.cap, n.Cap), min(l.line, n.Line), min(l.baseline, n.Baseline), min(l.cpus, n.CPUs)
	}
	return l
}

// shares say how much of each limit may be used. A resource whose share is 0 is left out.
type shares struct{ cells, memory, cpu float64 }

// carries returns the cells that one node holds within the shares.
func (l limits) carries(within shares) float64 {
	cells := math.Inf(1)
	if within.cells > 0 {
		cells = within.cells * l.cap
	}
	if within.memory > 0 {
		cells = min(cells, (within.memory*l.line-l.baseline)/l.cellMemory)
	}
	if within.cpu > 0 {
		cells = min(cells, within.cpu*l.cpus/l.cellCPU)
	}
	return max(cells, 0)
}

// heavy is true when so much of a node's memory is its own that more nodes may not bring it to a target.
func (l limits) heavy() bool { return l.baseline > 0.25*l.line }

func share(target, otherwise recommend.Percent) float64 {
	return float64(cmp.Or(target, otherwise)) / 100
}

// loosest are the highest targets that the documentation lets advice aim for.
func (s *scenario) loosest() shares {
	targets := s.settings.Targets
	loosest := shares{share(targets.Cells, 70), share(targets.Memory, 70), share(targets.CPU, 0)}
	peak := shares{cells: 0.85, memory: 0.7}
	switch s.settings.Strategy {
	case recommend.Planned:
		loosest.cells, loosest.memory = peak.cells, max(loosest.memory, peak.memory)
	case recommend.Scheduled:
		loosest.cells, loosest.memory = peak.cells+0.07, peak.memory+0.07
	}
	return loosest
}

// strictest are the lowest.
func (s *scenario) strictest() shares {
	targets := s.settings.Targets
	strictest := shares{share(targets.Cells, 70), share(targets.Memory, 60), share(targets.CPU, 0)}
	if s.fleet.Celld.MaxRSS.Is(0) {
		strictest.memory *= 0.8 // The target is then a share of the threshold that celld would have had.
	}
	return strictest
}

func (m *moment) up() bool   { return m.advice.Action == recommend.ScaleUp }
func (m *moment) down() bool { return m.advice.Action == recommend.ScaleDown }

// asks is the size that was advised.
func (m *moment) asks() int { return m.advice.Recommended.Or(m.advice.Current) }

// removal is the size that advice goes down to, or that a scheduler is told it may go down to. It is 0 if neither.
func (m *moment) removal() int {
	switch {
	case m.down():
		return m.asks()
	case m.advice.SafeSize < m.advice.Current:
		return m.advice.SafeSize
	}
	return 0
}

func (m *moment) count(match func(*node) bool) (count int) {
	for i := range m.nodes {
		if match(&m.nodes[i]) {
			count++
		}
	}
	return count
}

func (m *moment) listed() int { return m.count(func(n *node) bool { return n.listed }) }

func (m *moment) answered() int { return m.count(func(n *node) bool { return n.answered }) }

// node returns the zero node if there is none of that name.
func (m *moment) node(name string) node {
	for i := range m.nodes {
		if m.nodes[i].Name == name {
			return m.nodes[i]
		}
	}
	return node{}
}

func (m *moment) resident() (cells float64) {
	for i := range m.nodes {
		cells += m.nodes[i].Cells
	}
	return cells
}

// thrashing is true when so many cells in use have no slot that each slot is started about four times in ten minutes.
func (m *moment) thrashing() bool {
	return m.resident() > 0 && float64(m.Unserved+m.Shed) > 0.28*m.resident()
}

func (m *moment) hasFinding(code recommend.Code) bool {
	return slices.ContainsFunc(m.advice.Findings, func(f recommend.Finding) bool { return f.Code == code })
}

func (r *run) last() *moment { return &r.moments[len(r.moments)-1] }

// recent returns the moments of the span that ends with moment i, and at least three if there are that many.
func (r *run) recent(i int, span time.Duration) []moment {
	return r.moments[max(i+1-max(r.polls(span), 3), 0) : i+1]
}

// settledDemand is the least of the last three polls'. Advice may outlast a missed poll, and so may not know of a rise.
func (r *run) settledDemand(i int) float64 {
	least, moments := math.MaxInt, r.recent(i, 0)
	for j := range moments {
		least = min(least, moments[j].Demand)
	}
	return float64(least)
}

func peakDemand(moments []moment) float64 {
	most := 0
	for i := range moments {
		most = max(most, moments[i].Demand)
	}
	return float64(most)
}

// always is false for no moments.
func always(moments []moment, match func(*moment) bool) bool {
	for i := range moments {
		if !match(&moments[i]) {
			return false
		}
	}
	return len(moments) > 0
}
