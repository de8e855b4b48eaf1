package review_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// Ten nodes carry 2,000 cells for a day, with an hour at 4,300, which needs 7, with or without a removal's margin.
// Each case changes the fleet before the day, at a quiet hour, or during the peak.
func TestStandingSize(t *testing.T) {
	type change = func(*historytest.Fleet)
	briefly := func(d time.Duration, edit change) change {
		return func(f *historytest.Fleet) {
			before := *f
			edit(f)
			f.Run(d)
			before.Now = f.Now
			*f = before
		}
	}
	finding := func(code recommend.Code) change {
		return func(f *historytest.Fleet) {
			f.Findings = []recommend.Finding{{Code: code, Severity: recommend.Warning, Detail: "the evidence"}}
		}
	}
	floor := func(entry calendar.Entry) change {
		return func(f *historytest.Fleet) { f.Spec.Floors = []calendar.Entry{entry} }
	}
	away := func(d time.Duration) change { return func(f *historytest.Fleet) { f.Now = f.Now.Add(d) } }
	for name, test := range map[string]struct {
		setUp, quiet, peak, last change
		period                   time.Duration
		standing                 int // 0 is unknown.
		decision                 review.Decision
		cause                    review.Cause
	}{
		"the peak at target":      {standing: 7, decision: review.Shrink, cause: review.AtTarget},
		"exactly at the margin":   {peak: briefly(1, func(f *historytest.Fleet) { f.Cells = 4410 }), standing: 7, decision: review.Shrink},
		"one poll, one cell over": {peak: briefly(1, func(f *historytest.Fleet) { f.Cells = 4411 }), standing: 8, decision: review.Shrink, cause: review.AfterRemoval},
		"exactly at target":       {peak: briefly(1, func(f *historytest.Fleet) { f.Cells = 7000 }), standing: 10, decision: review.Keep},
		"a quiet hour, after a peak that needs more": {peak: briefly(1, func(f *historytest.Fleet) { f.Cells = 7001 }),
			standing: 11, decision: review.Grow, cause: review.AtTarget},
		"routers carry nothing": {setUp: func(f *historytest.Fleet) { f.Routers = 2 }, standing: 9, decision: review.Shrink, cause: review.AtTarget},
		"memory is tighter": {setUp: func(f *historytest.Fleet) { f.Limits.MaxRSSBytes = poller.Known[uint64](800 << 20) },
			standing: 9, decision: review.Shrink, cause: review.AfterRemoval},
		"the cap has been raised since": {last: func(f *historytest.Fleet) { f.Limits.MaxResidentCells = poller.Known[uint64](2000) }, standing: 4, decision: review.Shrink},
		"the planned strategy runs peaks fuller": {setUp: func(f *historytest.Fleet) { f.Spec.Settings.Strategy = recommend.Planned },
			standing: 6, decision: review.Shrink, cause: review.AtTarget},
		"a minimum": {setUp: func(f *historytest.Fleet) { f.Spec.Settings.MinReplicas = 10 }, standing: 10, decision: review.Keep, cause: review.Minimum},
		"a maximum": {setUp: func(f *historytest.Fleet) { f.Size, f.Spec.Settings.MaxReplicas = 6, 6 }, standing: 7, decision: review.RaiseMaximum, cause: review.AtTarget},

		"a floor in the calendar": {setUp: floor(calendar.Entry{Days: 0b0100000, End: calendar.Midnight, Nodes: 9}), standing: 9, decision: review.Shrink, cause: review.Calendar},
		"a floor by load":         {setUp: floor(calendar.Entry{Days: 0b0100000, End: calendar.Midnight, Load: 3}), standing: 10, decision: review.Keep, cause: review.Calendar},

		"a day of history stands for the week": {period: week, standing: 7, decision: review.Shrink, cause: review.AtTarget},
		"too little data":                      {quiet: away(6 * time.Hour), decision: review.Unknown, cause: review.LittleHistory},
		"too little data, with advice up":      {quiet: away(6 * time.Hour), last: func(f *historytest.Fleet) { f.Cells = 7700 }, decision: review.Grow, cause: review.AtTarget},
		"no limit":                             {setUp: func(f *historytest.Fleet) { f.Limits.MaxResidentCells = poller.Optional[uint64]{} }, decision: review.Unknown, cause: review.NoLimits},
		"idle eviction off":                    {setUp: func(f *historytest.Fleet) { f.Limits.IdleEviction = poller.Known(false) }, standing: 7, decision: review.Shrink, cause: review.AtTarget},

		"a short period":          {period: 6 * time.Hour, standing: 4, decision: review.Keep, cause: review.UnderADay},
		"a short gap when quiet":  {quiet: away(30 * time.Minute), standing: 7, decision: review.Shrink},
		"a long gap":              {quiet: away(2 * time.Hour), standing: 10, decision: review.Keep, cause: review.Gap},
		"a short gap at the peak": {peak: away(20 * time.Minute), standing: 10, decision: review.Keep, cause: review.Gap},
		"many short gaps": {quiet: func(f *historytest.Fleet) {
			for range 4 {
				away(30 * time.Minute)(f)
				f.Run(10 * time.Minute)
			}
		}, standing: 10, decision: review.Keep, cause: review.Gaps},
		"one missed poll at the peak": {peak: briefly(1, func(f *historytest.Fleet) { f.Silent = 5 }), standing: 7, decision: review.Shrink},
		"silent nodes at the peak":    {peak: briefly(20*time.Minute, func(f *historytest.Fleet) { f.Silent = 2 }), standing: 10, decision: review.Keep, cause: review.Gap},
		"a stale list":                {quiet: briefly(2*time.Hour, func(f *historytest.Fleet) { f.Spec.Stale = "DNS fails" }), standing: 10, decision: review.Keep, cause: review.Gap},
		"an unreadable signal": {quiet: briefly(2*time.Hour, func(f *historytest.Fleet) { f.Spec.Settings.Targets.Latency = time.Second }),
			standing: 10, decision: review.Keep, cause: review.Gap},
		"a limit that cannot be read": {setUp: func(f *historytest.Fleet) {
			f.Spec.Workload = &recommend.Workload{Desired: 10, Ready: 10, HiddenLimit: "the cap is in a Secret"}
		}, standing: 10, decision: review.Keep, cause: review.DoubtNow},
		"shedding at this size":                     {peak: briefly(1, func(f *historytest.Fleet) { f.Shedding = true }), standing: 10, decision: review.Keep, cause: review.Overloaded},
		"shedding at a smaller size":                {quiet: briefly(1, func(f *historytest.Fleet) { f.Size, f.Shedding = 7, true }), standing: 8, decision: review.Shrink, cause: review.Overloaded},
		"shedding at a size too small anyway":       {quiet: briefly(1, func(f *historytest.Fleet) { f.Size, f.Shedding = 4, true }), standing: 7, decision: review.Shrink},
		"queueing":                                  {peak: briefly(5*time.Minute, func(f *historytest.Fleet) { f.Queueing = true }), standing: 10, decision: review.Keep, cause: review.Overloaded},
		"shedding now":                              {last: func(f *historytest.Fleet) { f.Shedding = true }, standing: 10, decision: review.Grow, cause: review.LiveAdvice},
		"a node is unreachable now":                 {last: func(f *historytest.Fleet) { f.Silent = 1 }, standing: 10, decision: review.Keep, cause: review.DoubtNow},
		"a finding that no removal worsens":         {last: finding("feeds_autoscaler"), standing: 7, decision: review.Shrink},
		"no headroom at the peak, and no threshold": {peak: briefly(10*time.Minute, finding("join_blocked")), standing: 10, decision: review.Keep, cause: review.ShortOfMemory},
		"out of sight until now":                    {last: away(40 * time.Minute), standing: 10, decision: review.Keep, cause: review.Gap},
		"not polled lately":                         {last: away(2 * time.Hour), standing: 10, decision: review.Unknown, cause: review.Unpolled},
	} {
		t.Run(name, func(t *testing.T) {
			if test.period == 0 {
				test.period = day
			}
			got := reviewed(t, 10, 2000, test.period, func(f *historytest.Fleet) {
				for _, step := range []struct {
					change change
					cells  uint64
					until  time.Duration
				}{
					{test.setUp, 2000, 2 * time.Hour}, {test.quiet, 2000, 12 * time.Hour}, {nil, 4300, 750 * time.Minute},
					{test.peak, 4300, 13 * time.Hour}, {nil, 2000, day - 10*time.Minute}, {test.last, 2000, day},
				} {
					if f.Cells = step.cells; step.change != nil {
						step.change(f)
					}
					f.Run(historytest.Monday().Add(step.until).Sub(f.Now))
				}
			})
			if got.StandingSize.Or(0) != test.standing || got.Decision != test.decision || test.cause != 0 && got.Grounds.Need.Cause != test.cause {
				t.Errorf("got %v, %s: %+v\nwant %d, %s: %d", got.StandingSize, got.Decision, got.Grounds.Need, test.standing, test.decision, test.cause)
			}
			if changes := test.decision == review.Grow || test.decision == review.Shrink; changes != (got.Apply != nil) {
				t.Errorf("the decision is %s, and the change %+v", got.Decision, got.Apply)
			}
		})
	}
}

func TestAMutedFindingIsHiddenAndStillADoubt(t *testing.T) {
	got := reviewed(t, 10, 2000, day, func(f *historytest.Fleet) {
		f.Spec.Settings.SkipFindings, f.Spec.Settings.MutedFindings = false, []recommend.Code{"node_unreachable"}
		f.Run(day - 4*time.Minute)
		f.Silent = 1
		f.Run(4 * time.Minute)
	})
	if !got.StandingSize.Is(10) || got.Decision != review.Keep || len(got.Findings) > 0 || got.Grounds.Need.Cause != review.DoubtNow {
		t.Errorf("got %v, %s and %+v: %+v", got.StandingSize, got.Decision, got.Findings, got.Grounds.Need)
	}
}

func TestLatencyAndCPUBearOnTheStandingSize(t *testing.T) {
	// Each case is of ten nodes whose cells need 3, with one hour that differs.
	for name, test := range map[string]struct {
		milliCPUs uint64
		slow      bool
		standing  int
	}{"neither": {1000, false, 3}, "cpu": {5000, false, 8}, "latency": {1000, true, 10}} {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday().Add(-week), 10, 1800)
		f.Run(1)
		view, assessed := f.Last, &f.Last.Advice.Assessment
		view.Spec.Settings.Targets.CPU = 70
		for minute := range 24 * 60 {
			view.Observation.Snapshot.Time = historytest.Monday().Add(time.Duration(minute) * time.Minute)
			assessed.Movable.MilliCPUs, assessed.Harm.Slow = poller.Known[uint64](1000), false
			if minute/60 == 12 {
				assessed.Movable.MilliCPUs, assessed.Harm.Slow = poller.Known(test.milliCPUs), test.slow
			}
			view.Advice.Assessment = *assessed
			store.Record(view)
		}
		if got := build(t, historytest.Read(t, store), historytest.Monday().Add(day), day).Fleets[0]; !got.StandingSize.Is(test.standing) {
			t.Errorf("%s: want %d, got %v: %+v", name, test.standing, got.StandingSize, got.Grounds.Need)
		}
	}
}

func TestALargeFleetThatMissesPollsHasAStandingSize(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	got := reviewed(t, 50, 20_000, day, func(f *historytest.Fleet) {
		f.Spec.Settings.PollInterval = 15 * time.Second
		f.Amend = func(obs *recommend.Observation) {
			for i := range obs.Snapshot.Nodes {
				if node := &obs.Snapshot.Nodes[i]; random.Float64() < 0.005 {
					node.State, node.Failure = nil, &poller.Failure{Cause: poller.CauseTimeout}
				}
			}
		}
		f.Run(day)
	})
	if !got.StandingSize.Is(32) || got.Decision != review.Shrink || got.Coverage > 0.8 {
		t.Errorf("with every node seen for %v of the day, got %v and %s: %+v", got.Coverage, got.StandingSize, got.Decision, got.Grounds.Need)
	}
}

func TestAFleetThatIsOlderThanThePeriodIsNotTakenToBeNew(t *testing.T) {
	got := reviewed(t, 10, 6000, week, func(f *historytest.Fleet) {
		f.Spec.Settings.PollInterval = fleet.SampleWidth
		f.Run(day)
		f.Now, f.Cells = f.Now.Add(5*day), 2000 // The exporter is down until the weekend.
		f.Run(2 * day)
	})
	if got.StandingSize.IsKnown() || got.Decision != review.Unknown || got.Grounds.Need.Cause != review.LittleHistory {
		t.Errorf("got %v and %s: %+v", got.StandingSize, got.Decision, got.Grounds.Need)
	}
}

func TestALongReviewDecidesTheSameWithDetailsAndWithout(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 10, 6000)
	f.Run(day)
	f.Now, f.Cells = f.Now.Add(22*day), 2000 // The exporter is down from ten days before the period.
	f.Run(2 * day)
	for _, mostDetailed := range []int{0, 1} {
		r, err := review.Build(t.Context(), historytest.Read(t, store), review.Request{To: f.Now, Period: 2 * week, MostDetailed: poller.Known(mostDetailed)})
		if err != nil {
			t.Fatal(err)
		}
		if got := r.Fleets[0]; got.Decision != review.Unknown {
			t.Errorf("with details for %d fleets, got %s: %+v", mostDetailed, got.Decision, got.Grounds.Need)
		}
	}
}

func TestOnItsFirstDayAFleetIsReviewedOnWhatThereIs(t *testing.T) {
	for name, test := range map[string]struct {
		cells    uint64
		limit    poller.Optional[uint64]
		decision review.Decision
		cause    review.Cause
	}{
		"roomy":     {600, poller.Known[uint64](1000), review.Keep, review.UnderADay},
		"too small": {3400, poller.Known[uint64](1000), review.Grow, review.AtTarget},
		"no limit":  {600, poller.Optional[uint64]{}, review.Unknown, review.NoLimits},
	} {
		for _, period := range []time.Duration{day, week} {
			got := reviewed(t, 4, test.cells, period, func(f *historytest.Fleet) {
				f.Limits.MaxResidentCells = test.limit
				f.Run(3 * time.Hour)
			})
			if g := got.Grounds; got.Decision != test.decision || g.Need.Cause != test.cause || g.Seen != 3*time.Hour || got.StandingSize.IsKnown() {
				t.Errorf("%s, over %s: got %s and %v from %s: %+v", name, period, got.Decision, got.StandingSize, g.Seen, g.Need)
			}
		}
	}
}

func TestWithoutIdleEvictionResidentCellsAreOnlyAnUpperBound(t *testing.T) {
	for _, eviction := range []poller.Optional[bool]{poller.Known(false), {}} {
		for cells, want := range map[uint64]int{400: 2, 3100: 0} { // Of 1 MiB each, on four nodes that shed at 800.
			got := reviewed(t, 4, cells, day, func(f *historytest.Fleet) {
				f.Limits = poller.Limits{MaxRSSBytes: poller.Known[uint64](800 << 20), IdleEviction: eviction}
				f.Run(time.Hour)
				f.Cells = 400
				f.Run(day - time.Hour)
			})
			if got.Approve.Or(0) != want || got.StandingSize.Or(0) != want || got.StandingAtMost != (want > 0) {
				t.Errorf("with eviction %v and a peak of %d: %s to %v", eviction, cells, got.Decision, got.Approve)
			}
		}
	}
}

func TestEvictionThatLiveAdviceLearnedCountsAsIfDeclared(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 4, 3400)
	f.Limits.IdleEviction = poller.Optional[bool]{}
	f.Run(time.Hour)
	f.Cells = 2000
	f.Run(day - time.Hour)
	f.Last.Advice.Assessment.IdleEviction = poller.Known(true)
	store.Record(f.Last)
	if got := ask(t, store, review.Request{}).Fleets[0]; !got.Approve.Is(5) || got.StandingAtMost {
		t.Errorf("got %s: %+v", got.Decision, got.Grounds.Need)
	}
}

func TestCellsFromBeforeIdleEvictionWasTurnedOnAskForNoNodes(t *testing.T) {
	got := reviewed(t, 4, 3900, week, func(f *historytest.Fleet) {
		f.Limits.IdleEviction, f.Findings = poller.Known(false), []recommend.Finding{{Code: "idle_eviction_off", Severity: recommend.Warning, Detail: "the evidence"}}
		f.Run(time.Hour)
		f.Limits.IdleEviction, f.Findings, f.Cells = poller.Known(true), nil, 2600
		f.Run(day + time.Hour)
	})
	if !got.StandingSize.Is(4) || got.Decision != review.Keep {
		t.Errorf("got %v and %s: %+v", got.StandingSize, got.Decision, got.Grounds.Need)
	}
}
