package plan

import (
	"errors"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// standingFleet is one node that is polled every five minutes, under the default strategy.
type standingFleet struct {
	planner Planner
	limits  poller.Limits
	state   recommend.State
	now     time.Time
}

func newStandingFleet() *standingFleet {
	return &standingFleet{
		limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000), IdleEviction: poller.Known(true)},
		now:    time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC),
	}
}

// carry polls for a time, and returns the peak that the policy was last given.
func (f *standingFleet) carry(cells uint64, d time.Duration) (peak recommend.Peak) {
	for end := f.now.Add(d); f.now.Before(end); f.now = f.now.Add(part) {
		node := poller.Node{Target: poller.Target{Limits: f.limits}, State: &poller.State{Occupied: cells}}
		obs := recommend.Observation{Snapshot: poller.Snapshot{Time: f.now, Nodes: []poller.Node{node}}}
		f.planner.Prepare(recommend.Settings{}, calendar.Calendar{}, &obs)
		var r recommend.Recommendation
		f.state, r = recommend.Evaluate(recommend.Settings{}, f.state, obs, f.now)
		f.planner.Learn(&obs, &r)
		peak = obs.Peak
	}
	return peak
}

func wantPeak(t *testing.T, when string, got recommend.Peak, size int) {
	t.Helper()
	if got.Size != size || got.Unreadable {
		t.Errorf("%s, the peak is %+v, want %d nodes", when, got, size)
	}
}

func TestAPeakKeepsItsNodesFromTheSecondDayForAWeek(t *testing.T) {
	f := newStandingFleet()
	at := f.now
	f.carry(3000, part)
	wantPeak(t, "on the first day", f.carry(500, 23*time.Hour), 0)
	peak := f.carry(500, 6*24*time.Hour)
	wantPeak(t, "within the week", peak, 5) // A removal leaves 630 cells a node.
	if !peak.At.Equal(at) {
		t.Errorf("the peak was at %s, and not %s", at, peak.At)
	}
	f.limits.MaxResidentCells = poller.Known[uint64](2000)
	wantPeak(t, "on larger nodes", f.carry(500, 2*part), 3)
	wantPeak(t, "after the week", f.carry(500, 3*time.Hour), 1)
}

func TestIdleCellsAreNoPeakOnceEvictionIsOn(t *testing.T) {
	f := newStandingFleet()
	f.limits.IdleEviction = poller.Known(false)
	wantPeak(t, "without eviction", f.carry(3000, 48*time.Hour), 5)
	f.limits.IdleEviction = poller.Known(true)
	wantPeak(t, "a day after it was turned on", f.carry(500, 25*time.Hour), 1)
}

func TestThePeakComesFromHistoryAndIsUnknownUntilThatIsRead(t *testing.T) {
	f, locked := newStandingFleet(), true
	f.planner.Recall = func(from, _ time.Time) ([]fleet.Sample, error) {
		if locked {
			return nil, errors.New("database is locked")
		}
		return []fleet.Sample{{Start: from.Add(24 * time.Hour), Observed: part, Assessed: true, Peak: cells(3), Limits: thousandCells()}}, nil
	}
	if peak := f.carry(500, time.Hour); !peak.Unreadable {
		t.Errorf("while history is locked, the peak is %+v", peak)
	}
	locked = false
	wantPeak(t, "once history is read", f.carry(500, time.Hour), 5)
}
