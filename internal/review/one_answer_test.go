package review_test

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// The review and live advice give one answer. Each test runs the real policy, and compares the two.

func churning(_ int, s *poller.State) { s.Restoring = poller.Known(s.Occupied / 4) }

func wantNoCommand(t *testing.T, f review.Fleet) {
	t.Helper()
	if all, err := json.Marshal(f); err != nil || strings.Contains(string(all), "resize chat") || f.Approve.IsKnown() {
		t.Errorf("want no size to approve and no command, got %s: %+v (%v)", f.Decision, f.Grounds.Need, err)
	}
}

func TestAFleetThatLiveAdviceDoubtedIsNotShrunk(t *testing.T) {
	for name, test := range map[string]struct {
		fault func(*historytest.Fleet)
		hold  recommend.Reason
	}{
		"churn": {func(f *historytest.Fleet) { f.Edit = churning }, recommend.ReasonChurn},
		"churn at one poll in five": {func(f *historytest.Fleet) {
			f.Edit = func(i int, s *poller.State) {
				if f.Now.Minute()%5 == 0 {
					churning(i, s)
				}
			}
		}, recommend.ReasonChurn},
		"6 desired, 3 listed": {func(f *historytest.Fleet) {
			f.Size, f.Spec.Workload = 3, &recommend.Workload{Desired: 6, Ready: 3}
		}, recommend.ReasonIncompleteData},
		"no headroom": {func(f *historytest.Fleet) {
			f.Limits.MaxRSSBytes = poller.Known[uint64](8 << 30) // Or else it is learned from the node that lacks headroom.
			f.Edit = func(i int, s *poller.State) { s.Headroom = poller.Known(i > 0) }
		}, recommend.ReasonNoHeadroom},
	} {
		// A doubt that ended an hour ago no longer stops live advice, but the period's peak is still unknown.
		for _, calm := range []time.Duration{0, time.Hour} {
			t.Run(name+", calm for "+calm.String(), func(t *testing.T) {
				got := reviewed(t, 6, 1500, day, func(f *historytest.Fleet) {
					test.fault(f)
					if f.Run(day - calm); f.Last.Advice.Reason != test.hold {
						t.Fatalf("live advice is %s, want %s", f.Last.Advice.Reason, test.hold)
					}
					f.Size, f.Edit, f.Spec.Workload = 6, nil, nil
					f.Run(calm)
				})
				if wantNoCommand(t, got); got.StandingSize.Or(6) != 6 {
					t.Errorf("the standing size is %v: %+v", got.StandingSize, got.Grounds.Need)
				}
			})
		}
	}
}

func TestRoutineRolloutsDoNotBlockAShrinkButEndlessOnesDo(t *testing.T) {
	for every, want := range map[time.Duration]review.Decision{6 * time.Hour: review.Shrink, time.Hour: review.Keep} {
		got := reviewed(t, 6, 1800, day, func(f *historytest.Fleet) {
			for range day / every {
				f.Spec.Workload, f.Silent = &recommend.Workload{Desired: 6, Ready: 5, Rollout: "2 of 6 pods are updated"}, 1
				f.Run(20 * time.Minute)
				f.Spec.Workload, f.Silent = &recommend.Workload{Desired: 6, Ready: 6}, 0
				f.Run(every - 20*time.Minute)
			}
		})
		if shrinks := got.Decision == review.Shrink; shrinks != (want == review.Shrink) {
			t.Errorf("with a rollout every %s the decision is %s: %+v", every, got.Decision, got.Grounds.Need)
		}
	}
}

func TestADoubtInForceForbidsAShrinkUntilItEnds(t *testing.T) {
	for calm, want := range map[time.Duration]review.Decision{2 * time.Minute: review.Keep, 20 * time.Minute: review.Shrink} {
		got := reviewed(t, 6, 1800, day, func(f *historytest.Fleet) {
			f.Run(day)
			f.Edit = churning
			f.Run(time.Minute)
			f.Edit = nil
			f.Run(calm)
		})
		if got.Decision != want {
			t.Errorf("%s after a minute of churn the decision is %s: %+v", calm, got.Decision, got.Grounds.Need)
		}
	}
}

func TestTheReviewShrinksExactlyAsFarAsLiveAdviceWould(t *testing.T) {
	for _, cells := range []uint64{1260, 1261, 1890, 2000, 2800, 3200, 4100} {
		for _, cpu := range []uint64{0, 9000} { // Hundredths of a percent of a core, on each of six nodes.
			store := historytest.Open(t, t.TempDir())
			f := historytest.New(store, "chat", historytest.Monday(), 6, cells)
			f.Limits.MilliCPUs, f.Spec.Settings.PollInterval = poller.Known[uint64](2000), fleet.SampleWidth
			f.Edit = func(_ int, s *poller.State) { s.CPUPercentX100 = poller.Known(cpu * 6 / uint64(f.Size)) }
			f.Run(day)
			got := build(t, historytest.Read(t, store), f.Now, day).Fleets[0]
			for f.Last.Advice.Action == recommend.ScaleDown {
				f.Size--
				f.Run(time.Hour)
			}
			if got.Approve.Or(6) != f.Size {
				t.Errorf("with %d cells and CPU at %d, live advice ends at %d, and the review says %s: %+v", cells, cpu, f.Size, got.Decision, got.Grounds.Need)
			}
		}
	}
}

func TestTheReviewDoesNotGrowWhereNodesWillNotHelp(t *testing.T) {
	got := reviewed(t, 3, 4000, day, func(f *historytest.Fleet) {
		f.Run(time.Minute) // This peak needs 6 nodes.
		f.Cells = 1800
		f.Run(day - 3*time.Hour)
		f.Cells, f.Shedding = 900, true
		for ; f.Size < 5; f.Size++ {
			f.Run(time.Hour)
		}
		if f.Run(time.Hour); f.Last.Advice.Reason != recommend.ReasonNodesWillNotHelp {
			t.Fatalf("live advice is %s", f.Last.Advice.Reason)
		}
	})
	if wantNoCommand(t, got); got.Decision != review.Fix || got.StandingSize.Or(0) > 5 || got.Grounds.Need.Cause != review.NodesWillNotHelp {
		t.Errorf("got %s with a standing size of %v: %s", got.Decision, got.StandingSize, got.Decision)
	}
}

func TestAnUnknownSizeGetsNoCommand(t *testing.T) {
	for _, listed := range []int{0, 3} {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday(), listed, 2900)
		f.Spec.Stale, f.Shedding = "a target file cannot be read", true
		f.Run(day)
		r := build(t, historytest.Read(t, store), f.Now, day)
		wantNoCommand(t, r.Fleets[0])
		if got := r.Fleets[0]; got.CurrentKnown || got.StandingSize.IsKnown() || got.Decision != review.Fix {
			t.Errorf("with %d nodes listed, got %s with a standing size of %v", listed, got.Decision, got.StandingSize)
		}
	}
}

func TestNoPlanGoesBelowOpenAdviceUp(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), 4, 0)
	f.Spec.Settings.PollInterval, f.Spec.Settings.Strategy = fleet.SampleWidth, recommend.Planned
	for i := range 5 * 48 {
		f.Cells = uint64(1700 - 900*math.Cos(2*math.Pi*float64(i)/48))
		f.Run(30 * time.Minute)
	}
	if p := planned(t, store, f.Now).Fleets[0].Planning; len(p.Changes) == 0 || p.Changes[0].To >= 4 {
		t.Fatalf("a calm fleet should have a plan that goes below 4: %+v", p)
	}
	f.Cells, f.Shedding = 3900, true
	f.Run(10 * time.Minute)
	got, asked := planned(t, store, f.Now).Fleets[0], f.Last.Advice.Recommended.Or(0)
	if got.Decision != review.Grow || got.Approve.Or(0) < asked || got.Planning.Changes == nil {
		t.Fatalf("live advice asks for %d, and the review says %s, with the plan %+v", asked, got.Decision, got.Planning)
	}
	for _, c := range got.Planning.Changes {
		if min(c.From, c.To) < asked {
			t.Errorf("live advice asks for %d, and the plan has %+v", asked, c)
		}
	}
}

func TestMemoryFromBeforeTheBaselineWasMeasuredAsksForNoNodes(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday().Add(-week), 4, 400)
	f.Limits.MaxRSSBytes = poller.Known[uint64](512 << 20)
	f.Run(1)
	view := f.Last
	for i := range 288 {
		view.Observation.Snapshot.Time, view.Spec.Settings.PollInterval = historytest.Monday().Add(time.Duration(i)*fleet.SampleWidth), fleet.SampleWidth
		if load := &view.Advice.Assessment.Movable; i < 3 {
			load.MemoryBytes = poller.Known[uint64](4 * 400 << 20)
		} else {
			load.MemoryBytes, load.BaselineBytes = poller.Known[uint64](4<<20), 399<<20
		}
		store.Record(view)
	}
	if got := build(t, historytest.Read(t, store), historytest.Monday().Add(day), day).Fleets[0]; !got.StandingSize.Is(4) {
		t.Errorf("got %s: %+v", got.Decision, got.Grounds.Need)
	}
}

// unassessed is history as the first release recorded it: peaks and limits, with no doubts and no live advice.
type unassessed struct{ history.Source }

func (u unassessed) Fleets(ctx context.Context) ([]history.Fleet, error) {
	fleets, err := u.Source.Fleets(ctx)
	for i := range fleets {
		fleets[i].Live = history.Live{}
	}
	return fleets, err
}

func (u unassessed) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	p, err := u.Source.Period(ctx, id, from, to)
	for i := range p.Samples {
		s := &p.Samples[i]
		s.Assessed, s.Peak, s.InDoubt, s.Doubts = false, recommend.Movable{}, 0, nil
	}
	return p, err
}

func TestHistoryWithNoRecordedDoubtsIsJudgedByWhatWasSeen(t *testing.T) {
	for name, test := range map[string]struct {
		fault func(*historytest.Fleet)
		want  int
	}{
		"healthy":       {func(*historytest.Fleet) {}, 3},
		"a silent node": {func(f *historytest.Fleet) { f.Silent = 1 }, 6},
		"an open finding": {func(f *historytest.Fleet) {
			f.Findings = []recommend.Finding{{Code: "crash_looping", Severity: recommend.Critical, Detail: "the evidence"}}
		}, 6},
	} {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday(), 6, 1800)
		f.Run(day - 2*time.Hour)
		test.fault(f)
		f.Run(2 * time.Hour)
		if got := build(t, unassessed{historytest.Read(t, store)}, f.Now, day).Fleets[0]; !got.StandingSize.Is(test.want) {
			t.Errorf("%s: want %d, got %v: %+v", name, test.want, got.StandingSize, got.Grounds.Need)
		}
	}
}

func TestAShortPeriodShrinksNoFurtherThanLiveAdviceWould(t *testing.T) {
	for strategy, want := range map[recommend.Strategy]int{recommend.Standing: 7, recommend.Reactive: 4} {
		got := reviewed(t, 10, 4300, day, func(f *historytest.Fleet) {
			f.Spec.Settings.Strategy, f.Spec.Settings.PollInterval = strategy, fleet.SampleWidth
			f.Run(day)
			f.Cells = 2000
			f.Run(2 * day)
		})
		if !got.Approve.Is(want) {
			t.Errorf("under %s, two days after a peak that needs 7: %s to %v", strategy, got.Decision, got.Approve)
		}
	}
}

// Each seed makes two days of uneven load. A person then does as the review says, and waits a day.
func TestLiveAdviceAndTheReviewRestAtOneSize(t *testing.T) {
	t.Parallel()
	decisions := map[review.Decision]int{}
	for seed := range uint64(2 * *seeds) {
		store, random := historytest.Open(t, t.TempDir()), rand.New(rand.NewPCG(seed, 21))
		f := withCalendar(priced(store, "chat", 2+random.IntN(10), 0))
		f.Spec.Settings.MinReplicas, f.Routers = random.IntN(4), random.IntN(2)
		if random.IntN(2) == 0 {
			f.Limits.MaxRSSBytes = poller.Known(uint64(600+random.IntN(800)) << 20)
		}
		for most := 200 + random.IntN(5000); f.Now.Sub(historytest.Monday()) < 2*day; f.Run(time.Hour) {
			f.Cells = uint64(100 + random.IntN(most))
		}
		f.Cells = 100
		f.Run(time.Hour)

		got := build(t, historytest.Read(t, store), f.Now, week).Fleets[0]
		if live := f.Planner.StandingSize(f.Spec.Settings, &f.Last.Advice.Recommendation, f.Now); live != got.StandingSize || !live.IsKnown() {
			t.Errorf("seed %d: the standing size is %v live, and %v in the review: %+v", seed, live, got.StandingSize, got.Grounds.Need)
		}
		if live := f.Last.Advice.Action == recommend.ScaleDown; live != (got.Decision == review.Shrink) {
			t.Errorf("seed %d: live advice says %q, and the review %s", seed, f.Last.Advice.Headline, got.Decision)
		}
		decisions[got.Decision]++

		f.Size = got.Approve.Or(f.Size)
		f.Run(day)
		if got := build(t, historytest.Read(t, store), f.Now, week).Fleets[0]; got.NeedsDecision() || f.Last.Advice.Action != recommend.Hold {
			t.Errorf("seed %d: a day after, live advice says %q, and the review %s", seed, f.Last.Advice.Headline, got.Decision)
		}
	}
	if decisions[review.Grow] == 0 || decisions[review.Shrink] == 0 {
		t.Errorf("the seeds made only %v", decisions)
	}
}
