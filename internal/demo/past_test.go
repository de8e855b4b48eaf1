package demo

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func TestThePastGivesAFullReviewAndLeadsIntoThePresent(t *testing.T) {
	want := map[string]struct {
		decision review.Decision
		action   recommend.Action
	}{
		"chat": {review.Grow, recommend.ScaleUp}, "documents": {review.Shrink, recommend.ScaleDown},
		"games": {review.Grow, recommend.ScaleUp}, "sessions": {review.Keep, recommend.Hold},
		"workspaces": {review.Keep, recommend.Hold},
	}
	for _, hour := range []time.Duration{63, 147} { // The week's peak, and a trough at the weekend.
		start := sim.Epoch().Add(hour*time.Hour + 97*time.Second)
		store, fleets := historytest.Open(t, t.TempDir()), Fleets(start)
		if err := Backfill(t.Context(), store, fleets); err != nil {
			t.Fatal(err)
		}
		for _, f := range fleets {
			scheduled := f.Settings.Strategy == recommend.Scheduled
			r, err := review.Build(t.Context(), historytest.Read(t, store), review.Request{To: start, Period: fourWeeks / 4, Only: []string{f.Name}, Plans: scheduled})
			if err != nil {
				t.Fatal(err)
			}
			got, coverage := r.Fleets[0], 0.999
			if scheduled {
				coverage = 0.95 // Its new nodes take a poll to answer.
			}
			if got.Schedule != nil && !got.Schedule.Kept {
				t.Errorf("%s at %s: %s", f.Name, start, got.Schedule.Summary)
			}
			if got.Decision != want[f.Name].decision || got.Current != f.Sim.Nodes || got.Coverage < coverage || got.Growth == nil || (len(got.Recommendations) == 0) != scheduled {
				t.Errorf("%s at %s: %s at %d nodes, with a coverage of %v and %d recommendations: %s", f.Name, start, got.Decision, got.Current, got.Coverage, len(got.Recommendations), got.Reason)
			}

			loop := f.loop(f.Sim, hurried(f.Settings))
			loop.State = store.Resume(f.Spec().ID)
			for poll := range loop.Run(time.Minute) {
				if poll.Time.Sub(start) >= 10*time.Second && poll.Advice.Action != want[f.Name].action {
					t.Fatalf("%s, %s after a start at %s: %s: %s", f.Name, poll.Time.Sub(start), start, poll.Advice.Action, poll.Advice.Summary)
				}
			}
		}
	}
}
