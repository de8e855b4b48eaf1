package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// source is a Source that a test sets.
type source struct {
	specs   atomic.Pointer[[]fleet.Spec]
	changed chan struct{}
}

// set returns once the daemon has heard of the change.
func (s *source) set(specs ...fleet.Spec) {
	s.specs.Store(&specs)
	s.changed <- struct{}{}
}

func (s *source) Fleets() []fleet.Spec     { return *s.specs.Load() }
func (s *source) Changed() <-chan struct{} { return s.changed }

func specOf(name string, addresses ...string) fleet.Spec {
	spec := fleet.Spec{ID: fleet.ID{Name: name}, Settings: recommend.Settings{Fleet: name}.WithDefaults()}
	for _, address := range addresses {
		spec.Targets = append(spec.Targets, poller.Target{Address: address, Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000)}})
	}
	return spec
}

// undialled returns fleets whose polls fail before any socket is opened, so that they run in virtual time.
func undialled(prefix string, n int) (specs []fleet.Spec) {
	for i := range n {
		specs = append(specs, specOf(fmt.Sprintf("%s%04d", prefix, i), "no port"))
	}
	return specs
}

func run(t *testing.T, opts Options, specs ...fleet.Spec) (*Daemon, *source) {
	s := &source{changed: make(chan struct{})}
	s.specs.Store(&specs)
	opts.Source = s
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	d := New(opts)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
	return d, s
}

// diary is a History that notes when each fleet was polled.
type diary struct {
	mu    sync.Mutex
	polls map[string][]time.Time
}

func (*diary) Resume(fleet.ID) recommend.State { return recommend.State{} }

func (*diary) Recall(fleet.ID, time.Time, time.Time) ([]fleet.Sample, error) { return nil, nil }
func (*diary) Filled(fleet.ID) bool                                          { return false }
func (*diary) Watch([]fleet.Spec)                                            {}

func (d *diary) Record(v fleet.View) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.polls[v.Spec.ID.Name] = append(d.polls[v.Spec.ID.Name], v.Observation.Snapshot.Time)
}

func TestFleetsAreSpreadOverTheInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const interval = 15 * time.Second
		notes := &diary{polls: map[string][]time.Time{}}
		d, _ := run(t, Options{Interval: interval, Timeout: time.Second, History: notes}, undialled("f", 30)...)
		synctest.Wait()
		if d.Ready() {
			t.Error("ready before every fleet was polled")
		}
		time.Sleep(time.Second)
		if !d.Ready() {
			t.Error("30 fleets are not ready after a second")
		}
		time.Sleep(4 * interval)
		synctest.Wait()
		notes.mu.Lock()
		defer notes.mu.Unlock()
		perSecond := map[int64]int{}
		for name, polls := range notes.polls {
			if gap := polls[1].Sub(polls[0]); gap < interval/4 || gap > interval*5/4 || polls[3].Sub(polls[2]) != interval {
				t.Errorf("%s was polled at %v", name, polls)
			}
			perSecond[polls[2].Unix()%15]++
		}
		for second := range int64(15) {
			if perSecond[second] != 2 {
				t.Errorf("second %d has %d fleets, want 2", second, perSecond[second])
			}
		}
	})
}

func TestManyFleetsShareSlotsEvenly(t *testing.T) {
	start := time.Unix(0, 0)
	fleetsAt := map[time.Time]int{}
	for i := range 600 {
		fleetsAt[newSchedule(start, 15*time.Second, i, 600).slot]++
	}
	for place, fleets := range fleetsAt {
		if fleets != 10 {
			t.Errorf("%d fleets are polled %v into the interval, want 10 in each quarter of a second", fleets, place.Sub(start))
		}
	}
}

func TestMissedPollsAreCountedAndNotMadeUpFor(t *testing.T) {
	start := time.Unix(0, 0)
	s := newSchedule(start, 10*time.Second, 0, 1)
	for _, step := range []struct{ began, missed, next int }{{0, 0, 10}, {11, 0, 20}, {65, 4, 70}, {79, 1, 90}, {90, 0, 100}} {
		missed := s.advance(start.Add(time.Duration(step.began) * time.Second))
		if missed != step.missed || s.due.Unix() != int64(step.next) {
			t.Errorf("at %d s: missed %d, and next at %d s; want %+v", step.began, missed, s.due.Unix(), step)
		}
	}
}

func TestAFleetMissingFromDiscoveryForAMomentKeepsItsAdvice(t *testing.T) {
	node := fakenode.Start(t, fakenode.Holding(900))
	spec := specOf("chat", node.Address)
	spec.Settings.ScaleUp.Window = time.Millisecond
	d, s := run(t, Options{Interval: 20 * time.Millisecond, Timeout: time.Minute}, spec)
	adviceUp := func() (id string) {
		testenv.Eventually(t, func() error {
			views := d.Views()
			if len(views) != 1 || views[0].Advice.Action != recommend.ScaleUp {
				return fmt.Errorf("no advice up in %v", views)
			}
			id = views[0].Advice.ID
			return nil
		})
		return id
	}
	before := adviceUp()
	s.set()
	s.set()
	if len(d.Views()) != 0 {
		t.Error("a fleet that is gone is still exported")
	}
	s.set(spec)
	if after := adviceUp(); after != before {
		t.Errorf("the advice's id went from %s to %s", before, after)
	}
}

func TestFleetsOutlastABlipButNotALongAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		specs := undialled("f", 100)
		d, s := run(t, Options{Interval: time.Minute, Timeout: time.Second}, specs...)
		idsAfter := func(absence time.Duration) map[string]bool {
			s.set()
			time.Sleep(absence)
			s.set(specs...)
			time.Sleep(time.Minute)
			ids := map[string]bool{}
			for _, view := range d.Views() {
				ids[view.Advice.ID] = true
			}
			return ids
		}
		first := idsAfter(time.Second)
		for absence, want := range []int{len(specs), 0} {
			kept := 0
			for id := range idsAfter(time.Second + time.Duration(absence)*2*gracePeriod) {
				if first[id] {
					kept++
				}
			}
			if kept != want {
				t.Errorf("absence %d: %d fleets kept their advice, want %d", absence, kept, want)
			}
		}
	})
}

func TestAStandbyStatesItsRoleAndExportsNoFalseZeros(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var leading atomic.Bool
		var log records
		d, _ := run(t, Options{Interval: time.Second, Timeout: time.Second, Leading: leading.Load, Logger: log.logger()}, undialled("f", 1)...)
		for role := range 2 {
			time.Sleep(3 * time.Second)
			synctest.Wait()
			want := fmt.Sprintf("# HELP celld_exporter_leader 1 if this replica exports its shard's fleets, and 0 on a standby.\n"+
				"# TYPE celld_exporter_leader gauge\ncelld_exporter_leader{shard=\"0\"} %d\n", role)
			if err := testutil.CollectAndCompare(d, strings.NewReader(want), "celld_exporter_leader"); err != nil {
				t.Error(err)
			}
			if exported, logged := len(d.Exported(fleet.ID.String)), len(log.of(t, "recommendation")); !d.Ready() || exported != role || logged != role {
				t.Errorf("as leader %d: ready is %t, with %d fleets exported and %d records", role, d.Ready(), exported, logged)
			}
			leading.Store(true)
		}
	})
}

func TestOnlyAShardsOwnFleetsArePolled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		owns := func(id fleet.ID) bool { return id.Name == "f0001" }
		d, _ := run(t, Options{Interval: time.Second, Timeout: time.Second, Owns: owns}, undialled("f", 3)...)
		time.Sleep(2 * time.Second)
		if views := d.Views(); len(views) != 1 || !owns(views[0].Spec.ID) {
			t.Errorf("got %v", views)
		}
	})
}
