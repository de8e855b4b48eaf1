package daemon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// records is a log that a test can read.
type records struct {
	mu    sync.Mutex
	lines [][]byte
}

type record struct {
	Msg, Action, Reason, Severity string
	Recommended, From, To         int
}

func (r *records) logger() *slog.Logger { return slog.New(slog.NewJSONHandler(r, nil)) }

func (r *records) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, bytes.Clone(line))
	return len(line), nil
}

func (r *records) of(t *testing.T, messages ...string) (matching []record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, line := range r.lines {
		var parsed record
		if err := json.Unmarshal(line, &parsed); err != nil {
			t.Fatal(err)
		}
		if slices.Contains(messages, parsed.Msg) {
			matching = append(matching, parsed)
		}
	}
	return matching
}

// timeline feeds a Tracker a poll every 15 s.
type timeline struct {
	tracker *Tracker
	log     records
	now     time.Time
}

func newTimeline() *timeline {
	l := &timeline{now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)}
	l.tracker = NewTracker(Options{Logger: l.log.logger()}, fleet.ID{Name: "chat"})
	return l
}

// poll runs for span, with a little noise on cells, and returns the last advice.
func (l *timeline) poll(span time.Duration, nodes int, cells uint64) (advice fleet.Advice) {
	spec, zero := specOf("chat"), poller.Known[uint64](0)
	spec.Settings.PollInterval = 15 * time.Second
	for poll := range uint64(span / spec.Settings.PollInterval) {
		l.now = l.now.Add(spec.Settings.PollInterval)
		snapshot := poller.Snapshot{Time: l.now}
		for i := range nodes {
			snapshot.Nodes = append(snapshot.Nodes, poller.Node{
				Target: poller.Target{Name: fmt.Sprint(i), Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](1000)}},
				State:  &poller.State{Occupied: cells + poll%5, Shedding: poller.Known(false), Restoring: zero, Evicting: zero, CapacityWaiting: zero},
			})
		}
		advice = l.tracker.Step(spec, snapshot).Advice
	}
	return advice
}

func TestOneRecordForEachChangeOfAdviceOrSize(t *testing.T) {
	l := newTimeline()
	l.poll(time.Hour, 3, 600)
	l.poll(time.Hour, 3, 840)
	l.poll(time.Hour, 4, 630)
	var got []string
	for _, r := range l.log.of(t, "recommendation", "size changed") {
		got = append(got, fmt.Sprintf("%s: %s %d", r.Msg, r.Action, max(r.Recommended, r.To)))
	}
	want := []string{"recommendation: hold 3", "recommendation: scale_up 4", "size changed:  4", "recommendation: hold 4"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFindingIsLoggedWhenItStartsWorsensAndEnds(t *testing.T) {
	var log records
	l := adviceLog{logger: log.logger()}
	for i, severity := range []recommend.Severity{recommend.Warning, recommend.Warning, recommend.Critical, "", ""} {
		var advice fleet.Advice
		if severity != "" {
			advice.Findings = []recommend.Finding{{Code: "node_unreachable", Severity: severity, Detail: fmt.Sprint(i)}}
		}
		l.write(&advice)
	}
	want := []record{{Msg: "finding started", Severity: "warning"}, {Msg: "finding started", Severity: "critical"}, {Msg: "finding ended"}}
	if got := log.of(t, "finding started", "finding ended"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASteppedClockNeitherHastensNorBlocksAdviceDown(t *testing.T) {
	for _, step := range []time.Duration{time.Hour, -time.Hour, 400 * 24 * time.Hour, -400 * 24 * time.Hour} {
		l := newTimeline()
		l.poll(8*time.Minute, 4, 100)
		l.now = l.now.Add(step)
		if a := l.poll(9*time.Minute, 4, 100); a.Action != recommend.Hold {
			t.Errorf("a step of %s counted toward the window: %s", step, a.Summary)
		}
		if a := l.poll(2*time.Minute, 4, 100); a.Action != recommend.ScaleDown {
			t.Errorf("a window after a step of %s: %s", step, a.Summary)
		}
	}
}

func TestASteppedClockKeepsOpenAdviceUp(t *testing.T) {
	l := newTimeline()
	before := l.poll(5*time.Minute, 3, 840)
	for _, step := range []time.Duration{-time.Hour, 48 * time.Hour} {
		l.now = l.now.Add(step)
		if a := l.poll(15*time.Second, 3, 840); a.Action != recommend.ScaleUp || a.ID != before.ID {
			t.Errorf("after a step of %s: %s %s, want scale_up %s", step, a.Action, a.ID, before.ID)
		}
	}
}
