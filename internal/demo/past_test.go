package demo

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history/historytest"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestThePastGivesAFullReviewAndLeadsIntoThePresent(t *testing.T) {
	want := map[string]struct {
		decision review.Decision
		action   recommend.Action
	}{
		"chat": {review.Grow, recommend.ScaleUp}, "documents": {review.Shrink, recommend.ScaleDown},
		"games": {review.Grow, recommend.ScaleUp}, "sessions": {review.Keep, recommend.Hold},
	}
	for _, hour := range []time.Duration{63, 147} { // The week's peak, and a trough at the weekend.
		start := sim.Epoch().Add(hour*time.Hour + 97*time.Second)
		store, fleets := historytest.Open(t, t.TempDir()), Fleets(start)
		if err := Backfill(t.Context(), store, fleets); err != nil {
			t.Fatal(err)
		}
		for _, f := range fleets {
			r, err := review.Build(t.Context(), historytest.Read(t, store), review.Request{To: start, Period: fourWeeks / 4, Only: []string{f.Name}})
			if err != nil {
				t.Fatal(err)
			}
			got := r.Fleets[0]
			if got.Decision != want[f.Name].decision || got.Current != f.Sim.Nodes || got.Coverage < 0.999 || got.Growth == nil || len(got.Recommendations) == 0 {
				t.Errorf("%s at %s: %s at %d nodes, with %d recommendations: %s", f.Name, start, got.Decision, got.Current, len(got.Recommendations), got.Reason)
			}

			loop := sim.Loop{Fleet: sim.New(f.Sim), Settings: hurried(f.Settings), Approval: sim.Never, State: store.Resume(f.Spec().ID)}
			for poll := range loop.Run(time.Minute) {
				if poll.Time.Sub(start) >= 10*time.Second && poll.Advice.Action != want[f.Name].action {
					t.Fatalf("%s, %s after a start at %s: %s: %s", f.Name, poll.Time.Sub(start), start, poll.Advice.Action, poll.Advice.Summary)
				}
			}
		}
	}
}
