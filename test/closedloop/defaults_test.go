package closedloop_test

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/pager"
)

// These tests run fleets on celld's own defaults, for days, through the daemon's tracker and history.
// Each is played three times: we are told everything, only the memory, or nothing.

const (
	day = 24 * time.Hour
	// runaway is the size at which a test stops following advice up, to fail sooner.
	runaway = 60
)

// gibibyteNodes have no cap, and shed at 193 cells.
func gibibyteNodes(told sim.Told, nodes int, demand sim.Curve) sim.Config {
	return sim.Config{
		Nodes: nodes, Told: told, Imbalance: 0.03, BriefLatches: true, Celld: sim.Celld{Memory: sim.GiB},
		App: sim.App{Demand: demand, EmptyMemory: 50 * sim.MiB, CellMemory: 4 * sim.MiB, Revisit: 80 * time.Second, Noise: 0.04},
	}
}

// defaultNodes have no idle eviction either.
func defaultNodes(told sim.Told, nodes int, cells float64) sim.Config {
	config := gibibyteNodes(told, nodes, sim.Flat(cells))
	config.Celld.KeepIdle, config.App.Noise = true, 0
	return config
}

// dailyCycle is lowest at midnight, and highest at noon.
func dailyCycle(low, high float64) sim.Curve {
	return func(at time.Time) float64 {
		return low + (high-low)*(1-math.Cos(2*math.Pi*at.Sub(sim.Epoch()).Hours()/24))/2
	}
}

func whateverWeAreTold(t *testing.T, test func(*testing.T, sim.Told)) {
	t.Helper()
	for _, told := range []sim.Told{sim.ToldEverything, sim.ToldMemory, sim.ToldNothing} {
		t.Run(told.String(), func(t *testing.T) {
			t.Parallel()
			test(t, told)
		})
	}
}

// watched is a fleet with an exporter and an approver. Its fields may be changed between runs.
type watched struct {
	*sim.Fleet
	settings recommend.Settings
	floors   []calendar.Entry
	approval time.Duration
	// declare, if set, edits what we are told of each node.
	declare func(*poller.Limits)

	t       *testing.T
	store   *history.Store
	tracker *daemon.Tracker
	pager   pager.Pager
	pages   []pager.Alert
	advice  fleet.Advice
	// changes are the polls at which the advice or the size changed, for a test that fails.
	changes []moment
}

func watchedID() fleet.ID { return fleet.ID{Name: "simulated"} }

func watch(t *testing.T, config sim.Config) *watched {
	t.Helper()
	store, err := history.Open(history.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	w := &watched{Fleet: sim.New(config), t: t, store: store}
	w.settings.PollInterval = 15 * time.Second
	w.tracker = daemon.NewTracker(daemon.Options{Logger: slog.New(slog.DiscardHandler), History: store}, watchedID())
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("the advice was:\n%s", timeline{moments: w.changes})
		}
	})
	return w
}

// run polls for d, and follows advice that has been open for the approver's time.
func (w *watched) run(d time.Duration) (played timeline) {
	for end := w.Now().Add(d); w.Now().Before(end); w.Advance(w.settings.PollInterval) {
		m := w.poll()
		played.moments = append(played.moments, m)
		if last := len(w.changes) - 1; last < 0 || w.changes[last].Action != m.Action || w.changes[last].Recommended != m.Recommended {
			w.changes = append(w.changes, m)
		}
		if m.Action != recommend.Hold && w.Now().Sub(m.Since) >= w.approval {
			w.Resize(min(max(m.Recommended.Or(m.Size), m.Size-1), runaway))
		}
	}
	return played
}

func (w *watched) poll() moment {
	snapshot := w.Observe().Snapshot
	spec := fleet.Spec{ID: watchedID(), Settings: w.settings, Floors: w.floors, Timezone: time.UTC}
	spec.Settings.Fleet = spec.ID.Name
	spec.Settings = spec.Settings.WithDefaults()
	for i := range snapshot.Nodes {
		if w.declare != nil {
			w.declare(&snapshot.Nodes[i].Limits)
		}
		spec.Targets = append(spec.Targets, snapshot.Nodes[i].Target)
	}
	w.advice = w.tracker.Step(spec, snapshot).Advice
	for _, alert := range w.pager.Scrape(snapshot, w.advice.Findings, w.settings.PollInterval) {
		if !slices.Contains(w.pages, alert) {
			w.pages = append(w.pages, alert)
		}
	}
	return moment{w.Now().Sub(sim.Epoch()), w.advice.Recommendation, w.Truth()}
}

func (w *watched) review(period time.Duration) review.Fleet {
	w.t.Helper()
	ctx := context.Background()
	if err := w.store.Flush(ctx); err != nil {
		w.t.Fatal(err)
	}
	reader, err := w.store.Read(ctx)
	if err != nil {
		w.t.Fatal(err)
	}
	defer reader.Close()
	held, err := review.Build(ctx, reader, review.Request{To: w.Now(), Period: period})
	if err != nil || len(held.Fleets) != 1 {
		w.t.Fatalf("the review is %+v, with the error %v", held, err)
	}
	return held.Fleets[0]
}

func (w *watched) wantNoPage() {
	w.t.Helper()
	if len(w.pages) > 0 {
		w.t.Errorf("want no page, got %v", w.pages)
	}
}

func (w *watched) wantFirstStepToName(text string) {
	w.t.Helper()
	if steps := w.advice.Steps; len(steps) == 0 || !strings.Contains(fmt.Sprint(steps[0]), text) {
		w.t.Errorf("want a first step that names %s, got %+v", text, steps)
	}
}

func urgent(m moment) bool { return m.Urgent }

func finds(code recommend.Code) func(moment) bool {
	return func(m moment) bool {
		return slices.ContainsFunc(m.Findings, func(f recommend.Finding) bool { return f.Code == code })
	}
}

const idleEvictionSetting = "CELLD_IDLE_EVICT_S"

func TestAFlatLoadOnDefaultNodesIsToldToEvictAndGetsOneNodeAtMost(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		w := watch(t, defaultNodes(told, 2, 100))
		for range 7 {
			l := w.run(day)
			l.never(t, "fourth node", above(3))
			l.never(t, "urgent advice", urgent)
			l.never(t, "refused request", refused)
			if t.Failed() {
				return
			}
		}
		w.wantFirstStepToName(idleEvictionSetting)
		w.wantNoPage()
	})
}

func TestOneDefaultNodeOfWhichNothingIsToldGetsOneThingToDoAllWeek(t *testing.T) {
	w := watch(t, defaultNodes(sim.ToldNothing, 1, 50))
	w.run(2 * time.Hour)
	w.run(7*day).never(t, "other advice than to evict idle cells", func(m moment) bool {
		warnings := slices.DeleteFunc(slices.Clone(m.Findings), func(f recommend.Finding) bool { return f.Severity == recommend.Info })
		return m.Action != recommend.Hold || len(warnings) != 1 || warnings[0].Code != "idle_eviction_unknown"
	})
	w.wantFirstStepToName(idleEvictionSetting)
	w.wantNoPage()
}

func TestDefaultNodesThatAreOnlyFullNeverPage(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		w := watch(t, defaultNodes(told, 2, 100))
		w.approval = sim.Never
		l := w.run(2 * day)
		l.sometime(t, "a brief latch", func(m moment) bool { return m.Load.Shedding > 0 })
		l.never(t, "urgent advice", urgent)
		w.wantNoPage()

		w.SetFault(0, sim.Fault{LatchEvery: time.Hour, LatchFor: time.Hour})
		w.Advance(15 * time.Second)
		if w.run(2*time.Minute + 30*time.Second); !slices.Contains(w.pages, pager.Shedding) {
			t.Errorf("a latch that lasts: got the pages %v, want %s", w.pages, pager.Shedding)
		}
	})
}

func TestADailyRestartEarnsNoMoreNodes(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		w := watch(t, defaultNodes(told, 2, 100))
		additions := 0
		for range 4 {
			l := w.run(day)
			l.never(t, "urgent advice", urgent)
			additions += l.additions()
			w.Recreate()
		}
		within(t, "additions", additions, 0, 1)
		w.wantNoPage()
	})
}

func TestRealGrowthWithoutIdleEvictionGetsNodesAfterItsOneAddition(t *testing.T) {
	test := func(t *testing.T, told sim.Told, declare func(*poller.Limits)) {
		t.Helper()
		w := watch(t, defaultNodes(told, 2, 100))
		w.declare = declare
		w.run(6 * time.Hour)
		w.Resize(3) // If advice did not ask for it.
		w.run(6 * time.Hour)
		within(t, "size before the growth", w.Truth().Size, 3, 3)

		demand(800)(w.Fleet)
		w.approval = sim.Never
		if l := w.run(15 * time.Minute); !up(l.last()) {
			t.Errorf("want advice up after 15 minutes, got\n%s", l.last())
		}
		w.wantFirstStepToName(idleEvictionSetting)
		if w.run(15 * time.Minute); !slices.Contains(w.pages, pager.Thrashing) {
			t.Errorf("got the pages %v, want %s", w.pages, pager.Thrashing)
		}

		w.approval = sim.AtOnce
		l := w.run(12 * time.Hour)
		within(t, "final size", l.last().Size, 5, 10)
		within(t, "cells in use with no slot at the end", l.last().Shed+l.last().Unserved, 0, 80)
		within(t, "additions in the last six hours", l.between(l.last().at-6*time.Hour, l.last().at).additions(), 0, 0)
	}
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) { test(t, told, nil) })
	t.Run("only that eviction is off", func(t *testing.T) {
		test(t, sim.ToldNothing, func(l *poller.Limits) { l.IdleEviction = poller.Known(false) })
	})
}

func TestAFleetThatEvictsAndHasLostHeadroomIsAdvisedAsIfWeWereTold(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		// Four nodes lose headroom at 604 cells, and the trough fits on two.
		w := watch(t, gibibyteNodes(told, 4, dailyCycle(120, 660)))
		w.settings.Strategy, w.approval = recommend.Reactive, sim.Never
		w.run(14 * time.Hour)
		w.approval = sim.AtOnce
		within(t, "size at the trough", w.run(11*time.Hour).last().Size, 2, 2)
		l := w.run(11 * time.Hour)
		within(t, "size at the next peak", l.last().Size, 5, 7)
		l.never(t, "refused request", refused)
	})
	t.Run("nothing, and never full", func(t *testing.T) {
		l := watch(t, gibibyteNodes(sim.ToldNothing, 4, dailyCycle(120, 300))).run(day)
		l.never(t, "advice down", down)
		if !finds("limits_unknown")(l.last()) {
			t.Errorf("want the finding limits_unknown, got %+v", l.last().Findings)
		}
	})
}

func TestPageCacheEarnsTwoAdditionsAtMostAndIsNamed(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		config := gibibyteNodes(told, 3, sim.Flat(90))
		config.App.PageCache = 700 * sim.MiB
		l := watch(t, config).run(day)
		within(t, "additions", l.additions(), 0, 2)
		l.never(t, "sixth node", above(5))
		if !finds("page_cache_pressure")(l.last()) {
			t.Errorf("want the finding page_cache_pressure, got %+v", l.last().Findings)
		}
	})
}

func TestAPlanLeavesRoomForUnforecastLoadOutsideKubernetes(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		usual, surprise := dailyCycle(450, 900), sim.Ramp(1, 1.25, sim.Epoch().Add(4*day+10*time.Hour), 2*time.Hour)
		w := watch(t, pinned(gibibyteNodes(told, 6, func(at time.Time) float64 { return usual(at) * surprise(at) })))
		w.settings.Strategy, w.settings.PollInterval, w.approval = recommend.Planned, time.Minute, late
		before := w.run(4 * day).last()
		l := w.run(16 * time.Hour)
		within(t, "requests refused on the day", l.last().Refused-before.Refused, 0, 0)
		l.never(t, "memory target above 70", func(m moment) bool { return m.Targets.Memory > 70 })
	})
}

func TestTheSizeThatTheReviewAskedForIsKept(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		// The peak takes the three nodes just past their headroom, so that their threshold shows.
		w := watch(t, gibibyteNodes(told, 3, dailyCycle(120, 520)))
		w.approval = sim.Never
		w.run(2 * day)
		held := w.review(2 * day)
		if held.Decision != review.Grow || held.Approve.Or(0) < 4 {
			t.Fatalf("want the review to grow the fleet, got %s to %d: %s", held.Decision, held.Approve.Or(0), held.Reason)
		}
		w.Resize(held.Approve.Or(0))
		l := w.run(3 * time.Hour)
		l.never(t, "advice down", down)
		// The peak was at noon.
		if m := l.last(); m.Reason != recommend.ReasonStanding || !strings.Contains(m.Summary, " 11:") && !strings.Contains(m.Summary, " 12:") {
			t.Errorf("want a hold for the standing size that names its peak, got\n%s", m)
		}

		w.settings.Strategy = recommend.Reactive
		w.run(time.Hour).sometime(t, "advice down under the reactive strategy", down)
	})
}

func TestALargeFleetThatMissesAFewPollsHasAStandingSize(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		config := gibibyteNodes(told, 50, dailyCycle(3000, 7900))
		config.MissedPolls = 0.005
		w := watch(t, config)
		w.approval = sim.Never
		w.run(day + time.Hour)
		// At 60% to 70% of the threshold, a node holds 110 to 130 cells.
		if held := w.review(day); held.StandingSize.Or(0) < 55 || held.StandingSize.Or(0) > 80 {
			t.Errorf("got the standing size %d, want 55 to 80: %s", held.StandingSize.Or(0), held.Reason)
		}
	})
}

func TestAFleetComesDownOnceItsSchedulesLastEntryEnds(t *testing.T) {
	whateverWeAreTold(t, func(t *testing.T, told sim.Told) {
		// The load of the morning fills six nodes past their headroom, and that of the afternoon fits on two.
		rise, fall := sim.Ramp(150, 930, sim.Epoch().Add(8*time.Hour), 2*time.Hour), sim.Ramp(930, 150, sim.Epoch().Add(11*time.Hour), 2*time.Hour)
		w := watch(t, gibibyteNodes(told, 6, func(at time.Time) float64 { return min(rise(at), fall(at)) }))
		w.settings.Strategy, w.approval = recommend.Scheduled, sim.Never
		for until, nodes := range map[string]int{"15:30": 6, "16:00": 5} {
			entry, err := calendar.Written{Days: "Mon-Sun", From: "08:00", Until: until, Nodes: nodes}.Parse()
			if err != nil {
				t.Fatal(err)
			}
			w.floors = append(w.floors, entry)
		}
		w.run(15*time.Hour + 30*time.Minute)
		w.Resize(5) // The scheduler's step.
		w.run(30 * time.Minute)
		w.approval = sim.AtOnce
		w.run(30*time.Minute).sometime(t, "advice down", down)
		within(t, "size at night", w.run(3*time.Hour).last().Size, 2, 3)
	})
}
