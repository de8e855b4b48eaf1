package history_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// poll is a view at some minute with only what history takes from the policy.
func poll(minute int, r recommend.Recommendation) fleet.View {
	view := fleet.View{Spec: fleet.Spec{ID: fleet.ID{Namespace: "prod", Name: "chat"}}, Advice: fleet.Advice{Recommendation: r}}
	view.Spec.Settings.PollInterval, view.Observation.Snapshot.Time = time.Minute, historytest.Monday().Add(time.Duration(minute)*time.Minute)
	view.Advice.Load.Nodes, view.Advice.Load.Answered = r.Current, r.Current
	return view
}

func chat(t *testing.T, store *history.Store) (history.Fleet, history.Period) {
	t.Helper()
	fleets, err := historytest.Read(t, store).Fleets(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return fleets[0], period(t, store, &historytest.Fleet{Spec: fleet.Spec{ID: fleets[0].ID()}})
}

func TestASampleHoldsTheAssessment(t *testing.T) {
	store, known := historytest.Open(t, t.TempDir()), poller.Known[uint64]
	capacity := recommend.Capacity{Cells: known(1000), MemoryBytes: known(8 << 30), Routers: 1}
	for minute, a := range []recommend.Assessment{
		{Movable: recommend.Movable{Cells: known(900), MemoryBytes: known(50), BaselineBytes: 9}, Doubts: []recommend.Doubt{"restart", "churn"}},
		{Movable: recommend.Movable{Cells: known(700), PinnedCells: 40, MemoryBytes: known(70), BaselineBytes: 7}, Harm: recommend.Harm{Queueing: 2}},
		{Movable: recommend.Movable{Cells: known(800), MemoryBytes: known(60), BaselineBytes: 8}, Doubts: []recommend.Doubt{"churn", "a_new_finding"}},
	} {
		a.Size, a.Capacity = poller.Known(3), capacity
		store.Record(poll(minute, recommend.Recommendation{
			Action: recommend.Hold, Reason: recommend.ReasonChurn, Current: 3, Assessment: a, Doubts: []recommend.Doubt{"churn", "restart"},
		}))
	}
	f, p := chat(t, store)
	s := p.Samples[0]
	if want := (recommend.Movable{Cells: known(900), PinnedCells: 40, MemoryBytes: known(70), BaselineBytes: 7}); s.Movable(capacity) != want {
		t.Errorf("the peak is %+v, want %+v", s.Movable(capacity), want)
	}
	want := fleet.Doubts{{Code: "a_new_finding", For: time.Minute}, {Code: "churn", For: 2 * time.Minute}, {Code: "restart", For: time.Minute}}
	if !cmp.Equal(s.Doubts, want) || s.InDoubt != 2*time.Minute || s.Limits != capacity || s.Harm.Queueing != 2 || s.Queueing != time.Minute {
		t.Errorf("the sample is %+v", s)
	}
	if f.Live.Reason != recommend.ReasonChurn || !slices.Equal(f.Live.Doubts, []recommend.Doubt{"churn", "restart"}) || f.Profile.Capacity != capacity {
		t.Errorf("the fleet is %+v", f)
	}
}

func TestNoResizeIsRecordedFromAPartialList(t *testing.T) {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, "chat", historytest.Monday(), 0, 1500)
	for minute, step := range []struct {
		restart, partial bool
		// size is what the fleet's row must say; 0 for unknown.
		listed, size, resizes int
	}{
		{partial: true, listed: 3},
		{restart: true, listed: 6, size: 6},
		{partial: true, listed: 3, size: 6},
		{restart: true, partial: true, listed: 3, size: 6},
		{restart: true, listed: 0},
		{listed: 6, size: 6},
		{restart: true, listed: 7, size: 7, resizes: 1},
	} {
		if step.restart {
			store.Close()
			store = historytest.Open(t, dir)
			f.Restart(store)
		}
		if f.Size, f.Spec.Stale = step.listed, ""; step.partial {
			f.Spec.Stale = "a target file cannot be read"
		}
		f.Run(time.Minute)
		got, p := chat(t, store)
		if got.Live.SizeUnknown != (step.size == 0) || step.size > 0 && got.Size != step.size || len(p.Resizes) != step.resizes {
			t.Fatalf("minute %d: the size is %d (unknown: %t), with the resizes %+v", minute, got.Size, got.Live.SizeUnknown, p.Resizes)
		}
	}
}

func TestAdviceUpIsOneRowWhileANodeLeavesAndReturns(t *testing.T) {
	dir := t.TempDir()
	for minute, size := range []int{3, 2, 3, 2, 3} {
		store := historytest.Open(t, dir)
		var resized *recommend.Resize
		if minute > 0 {
			resized = &recommend.Resize{From: 5 - size, To: size}
		}
		store.Record(poll(minute, recommend.Recommendation{
			ID: "a", Since: historytest.Monday(), Action: recommend.ScaleUp, Current: size, Recommended: poller.Known(6),
			Assessment: recommend.Assessment{Size: poller.Known(size)}, Resized: resized,
		}))
		if _, p := chat(t, store); len(p.Advice) != 1 || !p.Advice[0].Open || p.Advice[0].From != 3 || len(p.Resizes) != minute {
			t.Fatalf("minute %d: history has %+v and %+v", minute, p.Advice, p.Resizes)
		}
		store.Close()
	}
}

func TestTheCalendarDeclinesAdviceEitherWay(t *testing.T) {
	bound := recommend.Bound{Size: 3, Detail: "budget"}
	for cells, entry := range map[uint64]recommend.Calendar{2520: {Ceiling: bound}, 300: {Kept: bound}} {
		for _, restart := range []bool{false, true} {
			dir := t.TempDir()
			store := historytest.Open(t, dir)
			f := historytest.New(store, "chat", historytest.Monday(), 3, cells)
			if f.Run(30 * time.Minute); restart {
				store.Close()
				store = historytest.Open(t, dir)
				f.Restart(store)
			}
			f.Amend = func(obs *recommend.Observation) { obs.Calendar = entry }
			f.Run(2 * time.Minute)
			if advice := period(t, store, f).Advice; len(advice) != 1 || advice[0].Open || advice[0].DeclinedBy != "budget" {
				t.Errorf("%d cells, restart %t: the advice is %+v", cells, restart, advice)
			}
		}
	}
}

func TestAFleetIsRemovedUntilItIsPolledAgain(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), 3, 2520)
	for _, watched := range [][]fleet.Spec{{f.Spec}, nil, {f.Spec}} {
		f.Run(time.Minute)
		store.Watch(watched)
		if got, _ := chat(t, store); got.Live.Removed != (watched == nil) || got.Live.Action == "" {
			t.Errorf("while %v are watched, the fleet is %+v", watched, got.Live)
		}
	}
}

func TestARenamedFleetKeepsItsHistory(t *testing.T) {
	nothing := func(*history.Store, *fleet.Spec) {}
	for name, test := range map[string]struct {
		// meanwhile follows the last poll under the old name.
		meanwhile func(*history.Store, *fleet.Spec)
		pod       *poller.Pod
		kept      bool
	}{
		"the same nodes":         {meanwhile: nothing, kept: true},
		"in another order":       {meanwhile: func(_ *history.Store, spec *fleet.Spec) { slices.Reverse(spec.Targets) }, kept: true},
		"one node differs":       {meanwhile: func(_ *history.Store, spec *fleet.Spec) { spec.Targets[0].Address = "other:8081" }},
		"it was removed earlier": {meanwhile: func(store *history.Store, _ *fleet.Spec) { store.Watch(nil) }},
		"pods":                   {meanwhile: nothing, pod: &poller.Pod{Ready: true}},
	} {
		for _, restart := range []bool{false, true} {
			dir := t.TempDir()
			store := historytest.Open(t, dir)
			f := historytest.New(store, "chat", historytest.Monday(), 3, 2520)
			f.Pod = test.pod
			f.Run(time.Hour)
			before := f.Last.Advice
			if test.meanwhile(store, &f.Spec); restart {
				store.Close()
				store = historytest.Open(t, dir)
			}
			f.Spec.ID = fleet.ID{Namespace: "live", Name: "rooms"}
			store.Watch([]fleet.Spec{f.Spec})
			f.Restart(store)
			f.Run(time.Minute)

			fleets, _ := historytest.Read(t, store).Fleets(t.Context())
			p := period(t, store, f)
			for what, kept := range map[string]bool{
				"the load": observed(p.Samples) == 61*time.Minute, "one row": len(fleets) == 1, "the forecast's history": store.Filled(f.Spec.ID),
				"open advice": f.Last.Advice.ID == before.ID && len(p.Advice) == 1 && p.Advice[0].Open,
			} {
				if kept != test.kept || fleets[0].Live.Removed {
					t.Errorf("%s, restart %t: keeps %s: %t; removed: %t", name, restart, what, kept, fleets[0].Live.Removed)
				}
			}
		}
	}
}

func TestAFindingKeepsItsCommandAndWhetherItIsMuted(t *testing.T) {
	store, command := historytest.Open(t, t.TempDir()), poller.Known("kubectl set env")
	store.Record(poll(0, recommend.Recommendation{
		Findings: []recommend.Finding{{Code: "a", Command: command}}, Muted: []recommend.Finding{{Code: "b", Detail: "full"}},
	}))
	if _, p := chat(t, store); len(p.Findings) != 2 || p.Findings[0].Command != command || p.Findings[0].Muted || p.Findings[1].Command.IsKnown() || !p.Findings[1].Muted {
		t.Errorf("the findings are %+v", p.Findings)
	}
}

func TestRecallFailsOnlyWhenHistoryCannotBeRead(t *testing.T) {
	dir, id := t.TempDir(), fleet.ID{Name: "chat"}
	path := testenv.WriteFile(t, filepath.Join(dir, history.FileName), "garbage")
	store := historytest.Open(t, dir)
	if _, err := store.Recall(id, historytest.Monday(), historytest.Monday().Add(day)); err == nil {
		t.Error("a damaged file gave no error")
	}
	store.Close()
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Recall(id, historytest.Monday(), historytest.Monday().Add(day)); err != nil {
		t.Errorf("an empty folder gave %v", err)
	}
}

func TestFillingKeepsWhatTheDaemonSawAndCanBeRepeated(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday().Add(time.Hour), 3, 1500)
	f.Run(30 * time.Minute) // None of this has been flushed.
	var offered []fleet.Sample
	for start := historytest.Monday().Add(-time.Hour); start.Before(f.Now.Add(time.Hour)); start = start.Add(fleet.SampleWidth) {
		offered = append(offered, fleet.Sample{Start: start, Origin: fleet.FromPrometheus, Observed: time.Minute, MeanCells: 7})
	}
	for _, want := range []int{len(offered) - 6, 0} {
		if added, err := store.Fill(t.Context(), f.Spec.ID, offered); err != nil || added != want {
			t.Fatalf("added %d samples, want %d (error: %v)", added, want, err)
		}
		samples := period(t, store, f).Samples
		for i, s := range samples {
			if polled := i >= 24 && i < 30; polled && (s.Origin != fleet.Polled || s.MeanCells != 1500) || !polled && !cmp.Equal(s, offered[i]) {
				t.Fatalf("sample %d is %+v", i, s)
			}
		}
		if len(samples) != len(offered) || !store.Filled(f.Spec.ID) {
			t.Fatalf("there are %d samples of %d", len(samples), len(offered))
		}
	}
}
