package history_test

import (
	"bytes"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

const day = 24 * time.Hour

func flush(t *testing.T, store *history.Store) {
	t.Helper()
	if err := store.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// onDisk returns all that the file has of a fleet, with no flush.
func onDisk(t *testing.T, store *history.Store, f *historytest.Fleet) history.Period {
	t.Helper()
	r, err := store.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	p, err := r.Period(t.Context(), f.Spec.ID, time.Unix(0, 0), historytest.Monday().AddDate(50, 0, 0))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func period(t *testing.T, store *history.Store, f *historytest.Fleet) history.Period {
	t.Helper()
	flush(t, store)
	return onDisk(t, store, f)
}

func observed(samples []fleet.Sample) (sum time.Duration) {
	for _, s := range samples {
		sum += s.Observed
	}
	return sum
}

func TestAOnePollPeakOutlastsCompaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday(), 3, 1000)
		f.Spec.Settings.PollInterval = 15 * time.Second
		f.Run(61*time.Minute + 15*time.Second)
		flush(t, store)
		spike := f.Now
		f.Cells = 2987
		f.Run(time.Second)
		f.Cells = 1000
		for range 40 {
			flush(t, store)
			f.Run(47 * time.Minute)
		}

		samples := period(t, store, f).Samples
		for i, s := range samples {
			if s.PeakCells.Is(2987) != (i == 12) {
				t.Fatalf("sample %d has a peak of %v", i, s.PeakCells)
			}
		}
		if s := samples[12]; !s.PeakAt.Equal(spike) || !s.PeakMemory.Is(2987<<20) || s.MeanCells != 1099.35 || s.Complete != fleet.SampleWidth {
			t.Errorf("the sample of the spike at %s is %+v", spike, s)
		}
		if got, want := observed(samples), f.Now.Sub(historytest.Monday()); got != want {
			t.Errorf("observed %s of %s", got, want)
		}
	})
}

func TestUnknownIsNotZero(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), 3, 0)
	f.Run(5 * time.Minute)
	f.Silent, f.Cells = 1, 900
	f.Run(5 * time.Minute)
	f.Silent = 3
	f.Run(5 * time.Minute)
	f.Silent, f.Now = 0, f.Now.Add(time.Hour)
	f.Run(5 * time.Minute)

	s := period(t, store, f).Samples
	if len(s) != 4 || !s[0].PeakCells.Is(0) || s[0].Limits.MemoryBytes.IsKnown() || !s[1].PeakCells.Is(600) || s[1].Complete == s[1].Observed ||
		s[2].PeakCells.IsKnown() || s[2].Observed != 0 || s[3].Start.Sub(s[2].End()) != time.Hour {
		t.Errorf("want an idle, a partial and a silent sample, then a gap; got %+v", s)
	}
}

func TestEveryPollIntervalCoversItsTime(t *testing.T) {
	for _, interval := range []time.Duration{7 * time.Second, time.Minute, 17 * time.Minute} {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
		f.Spec.Settings.PollInterval = interval
		for i := range 100 {
			f.Now = f.Now.Add(time.Duration(1-i%2*2) * interval / 10).Round(time.Millisecond) // Late, then on time.
			f.Run(1)
		}
		if got, want := observed(period(t, store, f).Samples), 100*interval-interval/10; got != want {
			t.Errorf("100 polls %s apart cover %s, want %s", interval, got, want)
		}
	}
}

func TestAdviceAndResizesAreWrittenAtOnceAndLoadWithinAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday(), 3, 2520)
		for _, step := range []struct{ size, advice, resizes int }{{3, 0, 0}, {3, 0, 0}, {3, 1, 0}, {4, 1, 1}} {
			f.Size = step.size
			f.Run(time.Minute)
			synctest.Wait()
			if p := onDisk(t, store, f); len(p.Advice) != step.advice || len(p.Resizes) != step.resizes {
				t.Fatalf("at %s the file has %+v and %+v", f.Now, p.Advice, p.Resizes)
			}
		}
		f.Run(time.Minute)
		time.Sleep(time.Minute - time.Second)
		if got := observed(onDisk(t, store, f).Samples); got != 5*time.Minute {
			t.Errorf("the file has %s of 5m", got)
		}
	})
}

func TestLoadIsWrittenSoonerWhenPollsAreQuick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
		f.Spec.Settings.PollInterval = 100 * time.Millisecond
		for range 50 {
			f.Run(1)
			time.Sleep(f.Spec.Settings.PollInterval)
		}
		synctest.Wait()
		if got := observed(onDisk(t, store, f).Samples); got < 4*time.Second {
			t.Errorf("the file has %s of 5s", got)
		}
	})
}

func TestReplicasWithSkewedClocksCountAResizeOnce(t *testing.T) {
	var replicas history.Merged
	var f *historytest.Fleet
	for _, skew := range []time.Duration{0, 40 * time.Second} {
		store := historytest.Open(t, t.TempDir())
		f = historytest.New(store, "chat", historytest.Monday().Add(skew), 3, 1500)
		f.Spec.Settings.PollInterval = 15 * time.Second
		for _, f.Size = range []int{3, 4, 5, 4, 5, 6} {
			f.Run(1)
		}
		replicas = append(replicas, historytest.Read(t, store))
	}
	if p, err := replicas.Period(t.Context(), f.Spec.ID, historytest.Monday(), f.Now); err != nil || len(p.Resizes) != 5 {
		t.Errorf("want 5 changes of size, got %+v, %v", p.Resizes, err)
	}
}

func TestTheReplicaThatSawAFindingLastSaysWhetherItIsOpen(t *testing.T) {
	var replicas history.Merged
	var f *historytest.Fleet
	findings := []recommend.Finding{{Code: "join_blocked"}}
	// The first has just restarted, and is waiting out a window before it raises the finding again.
	for _, lately := range [][]recommend.Finding{nil, findings} {
		store := historytest.Open(t, t.TempDir())
		f = historytest.New(store, "chat", historytest.Monday(), 3, 1500)
		for _, f.Findings = range [][]recommend.Finding{findings, lately} {
			f.Run(2 * time.Minute)
		}
		replicas = append(replicas, historytest.Read(t, store))
	}
	for _, merged := range []history.Merged{replicas, {replicas[1], replicas[0]}} {
		if p, err := merged.Period(t.Context(), f.Spec.ID, historytest.Monday(), f.Now); err != nil || len(p.Findings) != 1 || !p.Findings[0].Open {
			t.Errorf("want one open finding, got %+v, %v", p.Findings, err)
		}
	}
}

func TestARestartKeepsLoadOpenAdviceAndCooldowns(t *testing.T) {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, "chat", historytest.Monday(), 3, 2520)
	f.Spec.Settings.ScaleUp.Cooldown = time.Hour
	restart := func() {
		if err := store.Close(); err != nil {
			t.Fatal(err)
		}
		store = historytest.Open(t, dir)
		f.Restart(store)
	}
	f.Run(7 * time.Minute)
	opened := f.Last.Advice

	restart()
	f.Silent = 3
	f.Run(time.Minute)
	if p := period(t, store, f); len(p.Advice) != 1 || !p.Advice[0].Open {
		t.Errorf("while no node answers, the advice is %+v", p.Advice)
	}
	f.Silent = 0
	f.Run(time.Minute)
	if now := f.Last.Advice; now.Action != recommend.ScaleUp || now.ID != opened.ID {
		t.Errorf("advice was %+v, and is %+v", opened, now)
	}

	restart()
	f.Size, f.Cells = 4, 3500 // Someone followed the advice while the daemon was down.
	f.Run(time.Minute)
	restart()
	f.Run(10 * time.Minute)
	if f.Last.Advice.Reason != recommend.ReasonCooldown {
		t.Errorf("want a cooldown, got %+v", f.Last.Advice)
	}
	p := period(t, store, f)
	if len(p.Advice) != 1 || p.Advice[0].Open || len(p.Resizes) != 1 || p.Resizes[0].To != 4 || observed(p.Samples) != 19*time.Minute {
		t.Errorf("history has %+v, %+v and %s of load", p.Advice, p.Resizes, observed(p.Samples))
	}
}

func TestAStepBackOfTheClockLosesNothing(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), 3, 2520)
	f.Run(time.Hour)
	f.Size = 4
	f.Run(2 * time.Hour)
	before := period(t, store, f)

	f.Now, f.Cells = f.Now.Add(-150*time.Minute), 2100
	f.Run(time.Hour)
	flush(t, store)
	f.Cells = 2700
	f.Run(2 * time.Hour)

	after := period(t, store, f)
	for i, s := range after.Samples {
		want := uint64(2520)
		if i >= 18 {
			want = 2700
		}
		if !s.PeakCells.Is(want) || s.Observed != fleet.SampleWidth || s.Start != historytest.Monday().Add(time.Duration(i)*fleet.SampleWidth) {
			t.Fatalf("sample %d is %+v, want a peak of %d", i, s, want)
		}
	}
	if len(after.Samples) != 42 || len(after.Advice) != 1 || after.Advice[0] != before.Advice[0] || len(after.Resizes) != 1 {
		t.Errorf("there are %d samples, %+v and %+v", len(after.Samples), after.Advice, after.Resizes)
	}
}

func TestRetention(t *testing.T) {
	var log bytes.Buffer
	store, err := history.Open(history.Options{Dir: t.TempDir(), Retention: 3 * day, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	gone := historytest.New(store, "gone", historytest.Monday(), 1, 900)
	gone.Run(3 * time.Hour)
	f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
	f.Spec.Settings.PollInterval = fleet.SampleWidth
	for range 20 {
		f.Run(day / 2)
		flush(t, store)
	}
	if got := observed(period(t, store, f).Samples); got < 3*day || got > 5*day {
		t.Errorf("a retention of 3 days keeps %s", got)
	}
	if fleets, _ := historytest.Read(t, store).Fleets(t.Context()); len(fleets) != 1 || len(onDisk(t, store, gone).Advice) != 0 {
		t.Errorf("a fleet that went ten days ago is kept: %+v", fleets)
	}
	if text := log.String(); !strings.Contains(text, `before=2026-03-03 fleet_days=2 retention="3 days"`) || strings.Count(text, "\n") != 6 {
		t.Errorf("want a line for each day that was deleted, got:\n%s", text)
	}

	for range 2 {
		f.Now = f.Now.AddDate(0, 0, 4000)
		f.Run(time.Minute)
		flush(t, store)
		f.Now = f.Now.AddDate(0, 0, -4000)
		f.Run(time.Minute)
		flush(t, store)
	}
	if got := observed(period(t, store, f).Samples); got < 2*day {
		t.Errorf("a clock that leapt ahead left %s", got)
	}
}

func TestFindingsKeepTheirSpell(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
	two := []recommend.Finding{{Code: "hot_node", Detail: "full"}, {Code: "node_unreachable", Detail: "timeout"}}
	spell := func(findings []recommend.Finding, d time.Duration) history.Finding {
		t.Helper()
		f.Findings = findings
		f.Run(d)
		recorded := period(t, store, f).Findings
		if len(recorded) != 2 || recorded[0].Detail != "full" || recorded[1].Detail != "timeout" {
			t.Fatalf("the findings are %+v", recorded)
		}
		return recorded[0]
	}
	first := spell(two, time.Hour)
	if cleared := spell(nil, 10*time.Minute); !first.Open || cleared.Open {
		t.Errorf("open it is %+v, and cleared %+v", first, cleared)
	}
	if again := spell(two, time.Hour); again.Since != first.Since {
		t.Errorf("ten minutes' lull began a new spell at %s", again.Since)
	}
	spell(nil, 2*time.Hour)
	if again := spell(two, time.Hour); again.Since.Sub(first.Since) < 4*time.Hour {
		t.Errorf("after two hours' lull the spell is from %s", again.Since)
	}
}

func TestAFolderHasOneWriter(t *testing.T) {
	dir := t.TempDir() + "/a folder?with#odd%20signs"
	first := historytest.Open(t, dir)
	flush(t, first)
	if _, err := history.Open(history.Options{Dir: dir}); !errors.Is(err, history.ErrInUse) {
		t.Fatalf("a second store gives %v", err)
	}
	first.Close()
	flush(t, historytest.Open(t, dir))
}

func BenchmarkRecord(b *testing.B) {
	store := historytest.Open(b, b.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), 10, 6000)
	f.Spec.Settings.PollInterval = 15 * time.Second
	f.Run(time.Minute)
	b.ReportAllocs()
	for view := f.Last; b.Loop(); {
		view.Observation.Snapshot.Time = view.Observation.Snapshot.Time.Add(15 * time.Second)
		store.Record(view)
	}
}

// BenchmarkFlush is the write that a daemon with 500 fleets makes twice a minute.
func BenchmarkFlush(b *testing.B) {
	store := historytest.Open(b, b.TempDir())
	var fleets []*historytest.Fleet
	for i := range 500 {
		fleets = append(fleets, historytest.New(store, strconv.Itoa(i), historytest.Monday(), 10, 6500))
	}
	for b.Loop() {
		b.StopTimer()
		for _, f := range fleets {
			f.Run(time.Minute)
		}
		b.StartTimer()
		if err := store.Flush(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
