package review_test

import (
	"math"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// hasten gives a fleet the pace of a trial run.
func hasten(f *historytest.Fleet) {
	s := &f.Spec.Settings
	s.PollInterval, s.ScaleUp.Window, s.ScaleUp.Cooldown = 50*time.Millisecond, 100*time.Millisecond, 50*time.Millisecond
}

func TestAShortPeriodIsTheSameWhereverItFallsInASample(t *testing.T) {
	for _, offset := range []time.Duration{0, 2 * time.Minute, fleet.SampleWidth - 15*time.Second, fleet.SampleWidth - 5*time.Second} {
		store := historytest.Open(t, t.TempDir())
		f := historytest.New(store, "chat", historytest.Monday().Add(offset), 6, 1800)
		hasten(f)
		f.Run(20 * time.Second)
		reader := historytest.Read(t, store)

		got := build(t, reader, f.Now, 10*time.Second).Fleets[0]
		if got.Coverage < 0.99 || !got.StandingSize.Is(3) || got.Decision != review.Keep || got.Apply != nil || math.Abs(got.NodeHours.Used-6*10.0/3600) > 0.0002 {
			t.Errorf("from %s, 10s of 20s: coverage %v, %+v, standing %v, %s", offset, got.Coverage, got.NodeHours, got.StandingSize, got.Decision)
		}
		if got := build(t, reader, f.Now, time.Minute).Fleets[0]; math.Abs(got.Coverage-1.0/3) > 0.01 || got.StandingSize.IsKnown() {
			t.Errorf("from %s, a minute that holds 20s: coverage %v, standing %v", offset, got.Coverage, got.StandingSize)
		}
		for _, got := range build(t, reader, f.Now.Add(30*time.Second), 10*time.Second).Fleets {
			if got.Coverage != 0 || got.StandingSize.IsKnown() {
				t.Errorf("from %s, 10s after the daemon stopped: coverage %v, standing %v", offset, got.Coverage, got.StandingSize)
			}
		}
	}
}

func TestSheddingIsNeitherRoundedAwayNorLongerThanThePeriod(t *testing.T) {
	for shed, want := range map[time.Duration]float64{1: 0.000833, 4 * time.Minute: 1} {
		got := reviewed(t, 3, 1500, time.Minute, func(f *historytest.Fleet) {
			hasten(f)
			f.Shedding = true
			f.Run(shed)
		})
		if got.SheddingMinutes != want || got.Recommendations[0].Hindsight.SheddingMinutes == 0 {
			t.Errorf("want %v minutes, got %v and %+v", want, got.SheddingMinutes, got.Recommendations[0].Hindsight)
		}
	}
}

func TestAdviceWithinOneSecondKeepsItsOrderAndOutcomes(t *testing.T) {
	got := reviewed(t, 3, 0, time.Minute, func(f *historytest.Fleet) {
		hasten(f)
		for ; f.Size < 12; f.Size++ {
			f.Run(1)
			f.Cells = uint64(f.Size)*700 + 100
			f.Run(200 * time.Millisecond)
		}
		f.Run(1)
	})
	for i, r := range got.Recommendations {
		if r.Current != 3+i || r.Outcome != review.Followed {
			t.Errorf("advice %d is from %d nodes, and %s", i, r.Current, r.Outcome)
		}
	}
	if len(got.Recommendations) != 9 {
		t.Errorf("there are %d recommendations, want 9", len(got.Recommendations))
	}
}
