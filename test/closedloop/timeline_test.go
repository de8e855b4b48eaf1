// Package closedloop_test runs the policy against simulated fleets, so that its
// advice changes what it sees next. Each test is a way in which a simpler
// policy harmed a fleet.
package closedloop_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	length = 6 * time.Hour
	late   = 30 * time.Minute
)

// scenario is a fleet and what happens to it, under the default settings.
type scenario struct {
	fleet  sim.Config
	events events
	// length is six hours by default.
	length time.Duration
	// kubernetesOnly leaves out the run as a fleet of listed nodes.
	kubernetesOnly bool
}

// events are by their time from the start.
type events map[time.Duration]func(*sim.Fleet)

// capped is a fleet whose nodes hold 1,000 cells, so 700 at the default target.
func capped(nodes int, demand float64) sim.Config {
	return sim.Config{Nodes: nodes, Celld: sim.Celld{MaxResidentCells: 1000}, App: sim.App{Demand: sim.Flat(demand)}}
}

// memoryBound is three nodes with no cap, which shed at about 1,000 cells.
func memoryBound(demand float64) sim.Config {
	return sim.Config{Nodes: 3, App: sim.App{Demand: sim.Flat(demand), CellMemory: 13 * sim.MiB / 2}}
}

// pinned gives every cell a WebSocket, so that a cell with no slot is refused and does not rotate.
func pinned(fleet sim.Config) sim.Config {
	fleet.App.WebSocketsPerCell = 1
	return fleet
}

func fault(fault sim.Fault) func(*sim.Fleet) {
	return func(f *sim.Fleet) { f.SetFault(0, fault) }
}

func demand(cells float64) func(*sim.Fleet) {
	return func(f *sim.Fleet) { f.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(cells) }) }
}

// run checks the scenario on each platform, with each approver.
func (s scenario) run(t *testing.T, check func(*testing.T, timeline)) {
	t.Helper()
	for _, platform := range []string{"kubernetes", "listed"} {
		s := s
		if s.fleet.Kubernetes = platform == "kubernetes"; s.kubernetesOnly && !s.fleet.Kubernetes {
			continue
		}
		for name, approval := range map[string]time.Duration{"at once": sim.AtOnce, "late": late, "never": sim.Never} {
			t.Run(platform+"/"+name, func(t *testing.T) {
				t.Parallel()
				played := s.play(approval)
				check(t, played)
				if t.Failed() {
					t.Logf("the advice was:\n%s", played)
				}
			})
		}
	}
}

func (s scenario) play(approval time.Duration) timeline {
	loop := sim.Loop{Fleet: sim.New(s.fleet), Approval: approval}
	played := timeline{approval: approval, kubernetes: s.fleet.Kubernetes}
	for poll := range loop.Run(cmp.Or(s.length, length)) {
		played.moments = append(played.moments, moment{poll.Time.Sub(sim.Epoch()), poll.Advice, poll.Truth})
		if event := s.events[loop.Fleet.Now().Sub(sim.Epoch())]; event != nil {
			event(loop.Fleet)
		}
	}
	return played
}

type timeline struct {
	approval   time.Duration
	kubernetes bool
	moments    []moment
}

type moment struct {
	at time.Duration
	recommend.Recommendation
	sim.Truth
}

func up(m moment) bool   { return m.Action == recommend.ScaleUp }
func down(m moment) bool { return m.Action == recommend.ScaleDown }

func refused(m moment) bool { return m.Refused > 0 }

func willNotHelp(m moment) bool { return m.Reason == recommend.ReasonNodesWillNotHelp }

func above(size int) func(moment) bool {
	return func(m moment) bool { return m.Size > size || m.Recommended.Or(0) > size }
}

func (l timeline) answered() bool { return l.approval != sim.Never }

func (l timeline) last() moment { return l.moments[len(l.moments)-1] }

// between includes both ends.
func (l timeline) between(from, to time.Duration) timeline {
	l.moments = slices.DeleteFunc(slices.Clone(l.moments), func(m moment) bool { return m.at < from || m.at > to })
	return l
}

// steps counts the polls that differ from the one before in the given way.
func (l timeline) steps(differ func(before, after moment) bool) int {
	steps := 0
	for i := 1; i < len(l.moments); i++ {
		if differ(l.moments[i-1], l.moments[i]) {
			steps++
		}
	}
	return steps
}

func (l timeline) additions() int {
	return l.steps(func(before, after moment) bool { return after.Size > before.Size })
}

func (l timeline) removals() int {
	return l.steps(func(before, after moment) bool { return after.Size < before.Size })
}

// changes counts the times that the advice pointed another way or at another size.
func (l timeline) changes() int {
	return l.steps(func(before, after moment) bool {
		return after.Action != before.Action || after.Recommended != before.Recommended
	})
}

func (l timeline) never(t *testing.T, what string, match func(moment) bool) {
	t.Helper()
	if i := slices.IndexFunc(l.moments, match); i >= 0 {
		t.Errorf("want no %s, got\n%s", what, l.moments[i])
	}
}

func (l timeline) sometime(t *testing.T, what string, match func(moment) bool) {
	t.Helper()
	if !slices.ContainsFunc(l.moments, match) {
		t.Errorf("want %s between %s and %s, got none", what, l.moments[0].at, l.last().at)
	}
}

func within(t *testing.T, what string, got, low, high int) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %d, want %d to %d", what, got, low, high)
	}
}

func (m moment) String() string {
	return fmt.Sprintf("%9s  %d/%d ready, %d/%d cells unserved, %d refused  %s %s to %d: %s",
		m.at, m.Ready, m.Size, m.Unserved, m.Demand, m.Refused, m.Action, m.Reason, m.Recommended.Or(0), m.Summary)
}

// String lists the first polls at which the advice or its reason changed.
func (l timeline) String() string {
	var lines []string
	for _, m := range slices.CompactFunc(slices.Clone(l.moments), func(a, b moment) bool {
		return a.Reason == b.Reason && a.Recommended == b.Recommended
	}) {
		lines = append(lines, m.String())
	}
	return strings.Join(lines[:min(len(lines), 40)], "\n")
}
