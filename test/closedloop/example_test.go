package closedloop_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func TestTheManualsExampleIsWhatThePolicyDoes(t *testing.T) {
	const day = 24 * time.Hour
	page, err := os.ReadFile("../../docs/advice.md")
	if err != nil {
		t.Fatal(err)
	}
	monday := historytest.Monday()
	f := historytest.New(historytest.Open(t, t.TempDir()), "chat", monday.Add(-7*day), 3, 1800)
	f.Planner = new(plan.Planner)
	until := func(sinceMonday time.Duration) { f.Run(monday.Add(sinceMonday).Sub(f.Now)) }
	advises := func(sinceMonday time.Duration, want string) {
		t.Helper()
		until(sinceMonday + time.Second)
		if got := f.Last.Advice.Headline; got != want || !strings.Contains(string(page), "| "+want+" |") {
			t.Errorf("at %s the advice is %q, and both it and the page should have %q", f.Last.Observation.Snapshot.Time, got, want)
		}
	}

	until(9 * time.Hour)
	f.Cells = 2520
	advises(9*time.Hour, "Keep 3 nodes for now: more may soon be needed")
	f.Silent = 1
	advises(9*time.Hour+time.Minute, "Keep 3 nodes for now: more may soon be needed")
	f.Silent = 0
	advises(9*time.Hour+2*time.Minute, "Add 1 node: 3 → 4")
	until(9*time.Hour + 20*time.Minute)
	f.Size = 4
	advises(9*time.Hour+20*time.Minute, "Keep 4 nodes while the last change settles")
	until(22*time.Hour + 50*time.Minute)
	f.Cells = 1800
	advises(23*time.Hour, "Keep 4 nodes for the week's peak")
	advises(8*day+9*time.Hour, "Remove 1 node: 4 → 3")
}
