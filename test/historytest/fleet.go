// Package historytest writes history for tests, by running the real policy over a scripted fleet in virtual time.
package historytest

import (
	"fmt"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// OddName is a fleet's name that means something to a spreadsheet, a browser and a shell.
const OddName = `=chat<b>"; ü`

// Monday is a time for a script to start at.
func Monday() time.Time { return time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC) }

// Open returns a store that closes with the test, if not before.
func Open(tb testing.TB, dir string) *history.Store {
	tb.Helper()
	store, err := history.Open(history.Options{Dir: dir})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { store.Close() })
	return store
}

// Read flushes a store, and returns a reader that closes with the test.
func Read(tb testing.TB, store *history.Store) *history.Reader {
	tb.Helper()
	if err := store.Flush(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	reader, err := store.Read(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { reader.Close() })
	return reader
}

// Fleet is a fleet that does as it is told. Change its fields between runs.
type Fleet struct {
	Spec   fleet.Spec
	Limits poller.Limits
	Now    time.Time
	Size   int
	// Cells are spread over the nodes, and each takes CellBytes of memory.
	Cells, CellBytes uint64
	// Silent nodes do not answer. Shedding, Queueing and Draining are of the first node.
	Silent                       int
	Shedding, Queueing, Draining bool
	// Routers are the last nodes, which are set to host no cells.
	Routers int
	// Pod, if set, is that of every node.
	Pod *poller.Pod
	// Edit, if set, changes each node that answers.
	Edit func(i int, state *poller.State)
	// Amend, if set, edits each observation before the policy sees it.
	Amend func(*recommend.Observation)
	// Planner, if set, hands the policy the calendar, a plan and the week's peak, as a daemon's does.
	Planner *plan.Planner
	// Findings stand in for the policy's, while Spec.Settings skips those.
	Findings []recommend.Finding
	// Last is the latest poll.
	Last fleet.View

	store *history.Store
}

// New returns a fleet that is polled each minute, with a cap of 1,000 cells and default settings.
func New(store *history.Store, name string, start time.Time, size int, cells uint64) *Fleet {
	f := &Fleet{
		Spec: fleet.Spec{
			ID:       fleet.ID{Namespace: "prod", Name: name},
			Settings: recommend.Settings{Namespace: "prod", Fleet: name, PollInterval: time.Minute, SkipFindings: true}.WithDefaults(),
			Owner:    fleet.Owner{Command: "resize {{.Fleet}} {{.To}}"},
		},
		Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000), IdleEviction: poller.Known(true)},
		Now:    start, Size: size, Cells: cells, CellBytes: 1 << 20,
	}
	f.Restart(store)
	return f
}

// Restart goes on as a new daemon would, with only what the store remembers.
func (f *Fleet) Restart(store *history.Store) {
	f.store, f.Last.State = store, store.Resume(f.Spec.ID)
}

// Run polls the fleet for d.
func (f *Fleet) Run(d time.Duration) {
	for end := f.Now.Add(d); f.Now.Before(end); f.Now = f.Now.Add(f.Spec.Settings.PollInterval) {
		nodes := make([]poller.Node, f.Size)
		f.Spec.Targets = make([]poller.Target, f.Size)
		for i := range nodes {
			nodes[i] = f.node(i)
			f.Spec.Targets[i] = nodes[i].Target
		}
		obs := recommend.Observation{Snapshot: poller.Snapshot{Time: f.Now, Nodes: nodes}, Stale: f.Spec.Stale, Workload: f.Spec.Workload}
		if f.Amend != nil {
			f.Amend(&obs)
		}
		if f.Planner != nil {
			f.Planner.Prepare(f.Spec.Settings, f.Spec.Calendar(), &obs)
		}
		state, advice := recommend.Evaluate(f.Spec.Settings, f.Last.State, obs, f.Now)
		if f.Planner != nil {
			f.Planner.Learn(&obs, &advice)
		}
		if f.Spec.Settings.SkipFindings {
			advice.Findings = f.Findings
		}
		f.Last = fleet.View{Spec: f.Spec, Observation: obs, Advice: fleet.Advice{Recommendation: advice}, State: state}
		if !f.Now.Add(f.Spec.Settings.PollInterval).Before(end) { // History keeps only the last poll's steps.
			f.Last.Advice = approve.Advise(f.Spec, obs.Snapshot, advice)
		}
		f.store.Record(f.Last)
	}
}

func (f *Fleet) node(i int) poller.Node {
	node := poller.Node{Target: poller.Target{Name: fmt.Sprintf("node-%d", i), Address: fmt.Sprintf("node-%d:8081", i), Limits: f.Limits, Pod: f.Pod}}
	if i >= f.Size-f.Silent {
		node.Failure = &poller.Failure{Cause: poller.CauseRefused, Detail: "connection refused"}
		return node
	}
	cells := (f.Cells + uint64(i)) / uint64(f.Size-f.Routers)
	if i >= f.Size-f.Routers {
		cells, node.Limits = 0, poller.Limits{MaxResidentCells: poller.Known[uint64](0), IdleEviction: poller.Known(false)}
	}
	node.State = &poller.State{
		Occupied: cells, InUseBytes: poller.Known(cells * f.CellBytes), Headroom: poller.Known(true),
		Shedding: poller.Known(f.Shedding && i == 0), Draining: poller.Known(f.Draining && i == 0), CapacityWaiting: poller.Known[uint64](0),
	}
	if f.Queueing && i == 0 {
		node.State.CapacityWaiting = poller.Known[uint64](8)
	}
	if f.Edit != nil {
		f.Edit(i, node.State)
	}
	return node
}
