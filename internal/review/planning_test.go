package review_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func planned(t *testing.T, store *history.Store, to time.Time, only ...string) *review.Review {
	t.Helper()
	r, err := review.Build(t.Context(), historytest.Read(t, store), review.Request{To: to, Period: 48 * time.Hour, Only: only, Plans: true})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheReviewPlansNextWeekAndSaysWhichStrategyWon(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	daily := historytest.New(store, "daily", historytest.Monday(), 16, 0)
	flat := historytest.New(store, "flat", historytest.Monday(), 4, 2450)
	daily.Spec.Settings.PollInterval, flat.Spec.Settings.PollInterval = 5*time.Minute, 5*time.Minute
	for i := range 6 * 48 {
		daily.Cells = uint64(6500 - 3500*math.Cos(2*math.Pi*float64(i)/48))
		daily.Run(30 * time.Minute)
		flat.Run(30 * time.Minute)
	}

	p := planned(t, store, daily.Now, "daily").Fleets[0].Planning
	if !p.PlannedWins.Is(true) || !strings.Contains(p.Summary, "did better than the reactive one") || len(p.Changes) < 13 || len(p.Changes) > 22 {
		t.Fatalf("a fleet with a daily peak: %+v", p)
	}
	for _, c := range p.Changes[1:] {
		if noon := c.PeakAt.Hour() >= 11 && c.PeakAt.Hour() <= 12; c.To > c.From && (!noon || c.To < 12 || !c.At.Before(c.PeakAt)) {
			t.Errorf("10,000 cells at noon need 12 nodes before then, and the plan has %+v", c)
		}
	}
	if p := planned(t, store, flat.Now, "flat").Fleets[0].Planning; !p.PlannedWins.Is(false) {
		t.Errorf("a flat fleet gains nothing from a plan: %+v", p)
	}
}

func TestWithNoPlanTheReviewSaysWhy(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	var now time.Time
	for i := range 11 {
		f := historytest.New(store, fmt.Sprint("fleet-", i), historytest.Monday(), 3, 1500)
		f.Run(time.Hour)
		now = f.Now
	}
	if p := planned(t, store, now, "fleet-3").Fleets[0].Planning; p.Changes != nil || !strings.Contains(p.Summary, "needs 72 hours of history") {
		t.Errorf("with an hour of history: %+v", p)
	}
	var text strings.Builder
	if err := planned(t, store, now).Write(&text, review.Output{Format: review.Markdown}); err != nil || !strings.Contains(text.String(), "review up to 10 fleets by name") {
		t.Errorf("%v: a review of 11 fleets says\n%.400s", err, text.String())
	}
}
