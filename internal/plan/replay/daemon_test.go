package replay

import (
	"log/slog"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func TestTheDaemonAdvisesAsReplayDoesAndKeepsItsForecastAcrossARestart(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		o, dir := options(), t.TempDir()
		policy := newExporterPolicy(&o, recommend.Planned, nil)
		spec := fleet.Spec{ID: fleet.ID{Name: "chat"}, Settings: policy.settings}
		store := historytest.Open(t, dir)
		start := func() *daemon.Tracker {
			return daemon.NewTracker(daemon.Options{Logger: slog.New(slog.DiscardHandler), History: store}, spec.ID)
		}
		tracker, restart, forecasts := start(), dayNumber(4).Add(90*time.Minute), 0

		both := func(c *cluster) int {
			now := c.now
			if now.Equal(restart) {
				if err := store.Close(); err != nil {
					t.Fatal(err)
				}
				store = historytest.Open(t, dir)
				tracker = start()
			}
			obs := c.observe()
			obs.Snapshot.Time, spec.Workload = now, obs.Workload
			view := tracker.Step(spec, obs.Snapshot)
			size := policy.advise(c)

			got, want := view.Advice.Recommendation, policy.last
			sameWords := got.Summary == want.Summary || !now.Before(restart) // Windows start again.
			if got.ID != want.ID || got.Recommended != want.Recommended || !sameWords {
				t.Fatalf("at %s the daemon says\n%s\nand replay says\n%s", now, got.Summary, want.Summary)
			}
			if plan := view.Observation.Plan; !now.Before(restart) && (plan.Size == 0 || math.Abs(plan.Expected.Or(0)-office(now.Sub(monday()).Hours()/24)/1000) > 1) {
				t.Fatalf("at %s, after the restart, the plan is %+v", now, plan)
			}
			if got.Reason == recommend.ReasonForecast && now.After(restart) {
				forecasts++
			}
			return size
		}
		for range run(simulated(t, 5, 0.02, office), newCluster(1000, 6), both, o.ApprovalDelay) {
			continue
		}
		if forecasts == 0 {
			t.Error("nothing was asked ahead after the restart")
		}
	})
}
