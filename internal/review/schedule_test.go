package review_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// withCalendar makes the policy heed the floors of the fleet's spec.
func withCalendar(f *historytest.Fleet) *historytest.Fleet {
	var planner plan.Planner
	f.Amend = func(obs *recommend.Observation) { planner.Prepare(f.Spec.Settings, f.Spec.Calendar(), obs) }
	return f
}

func reviewWeek(t *testing.T, store *history.Store, f *historytest.Fleet) (review.Fleet, string) {
	t.Helper()
	r, err := review.Build(t.Context(), historytest.Read(t, store), review.Request{To: f.Now, Period: 7 * 24 * time.Hour, Only: []string{f.Spec.ID.Name}, Plans: true})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := r.Write(&text, review.Output{Format: review.Markdown}); err != nil {
		t.Fatal(err)
	}
	return r.Fleets[0], text.String()
}

// recordFortnight records 15 days of cells, which are given by the half hour, on 18 nodes.
func recordFortnight(t *testing.T, cells func(halfHour int) float64) (*history.Store, *historytest.Fleet) {
	t.Helper()
	store := historytest.Open(t, t.TempDir())
	f := withCalendar(historytest.New(store, "chat", historytest.Monday(), 18, 0))
	f.Spec.Settings.PollInterval = 5 * time.Minute
	for i := range 15 * 48 {
		f.Cells = uint64(cells(i))
		f.Run(30 * time.Minute)
	}
	return store, f
}

func dailyWave(halfHour int) float64 { return 6500 - 3500*math.Cos(2*math.Pi*float64(halfHour)/48) }

func TestAScheduleIsOfferedThenKeptThenReplaced(t *testing.T) {
	t.Parallel()
	store, f := recordFortnight(t, dailyWave)
	got, text := reviewWeek(t, store, f)
	offer := got.Schedule
	if !offer.Offered || offer.Saving.Or(0) < 0.25 || offer.BackTestWeeks != 1 || offer.Steps.SizeAt(12*60) != 13 || offer.Steps.SizeAt(0) > 7 ||
		!strings.Contains(text, "manifest schedule --fleet=chat") || !strings.Contains(text, "(UTC time)") {
		t.Fatalf("%+v\n%s", offer, text)
	}

	f.Spec.Settings.Strategy, f.Spec.Floors, f.Size = recommend.Scheduled, offer.Steps.Entries(), 7
	f.Run(30 * time.Minute)
	if got, _ = reviewWeek(t, store, f); got.Decision != review.Keep || !got.Schedule.Kept || !slices.Equal(got.Schedule.Steps, offer.Steps) || got.Apply != nil {
		t.Errorf("under that schedule, at night: %s: %+v", got.Headline, got.Schedule)
	}

	f.Spec.Floors = calendar.Week{{Size: 7}}.Entries()
	f.Run(30 * time.Minute)
	if got, _ = reviewWeek(t, store, f); got.Decision != review.ApproveSchedule || len(got.Steps) != 1 {
		t.Errorf("under a schedule that is too small by day: %s: %+v", got.Headline, got.Schedule)
	}
}

func TestNoScheduleIsOfferedThatItsBackTestDoesNotSupport(t *testing.T) {
	t.Parallel()
	store, f := recordFortnight(t, func(i int) float64 {
		if i == 11*48+2 {
			return 12_000
		}
		return dailyWave(i)
	})
	if got, text := reviewWeek(t, store, f); got.Schedule.Offered || !strings.Contains(got.Schedule.Summary, "too irregular") || strings.Contains(text, "manifest schedule") {
		t.Errorf("with a burst at night: %+v", got.Schedule)
	}

	f.Spec.Settings.MinReplicas = 17
	f.Run(5 * time.Minute)
	if got, _ := reviewWeek(t, store, f); got.Schedule.Offered || !strings.Contains(got.Schedule.Summary, "would save less than") {
		t.Errorf("with a high minimum: %+v", got.Schedule)
	}
}

func TestAdviceThatAFloorEndedIsDeclined(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := withCalendar(historytest.New(store, "chat", historytest.Monday(), 10, 2000))
	f.Run(time.Hour)
	f.Spec.Floors = []calendar.Entry{{Until: calendar.At(f.Now.Add(time.Hour)), Nodes: 10, Note: "not before the migration"}}
	f.Run(2 * time.Hour)
	f.Cells = 6900
	f.Run(time.Hour)

	got, text := reviewWeek(t, store, f)
	if r := got.Recommendations; len(r) != 2 || r[0].Outcome != review.Declined || r[1].Outcome != review.Lapsed || !strings.Contains(text, "not before the migration") {
		t.Errorf("%+v\n%s", r, text)
	}
}

func TestAStepOfTheScheduleDoesNotOverrideAdvice(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := withCalendar(historytest.New(store, "chat", historytest.Monday(), 5, 4800))
	f.Spec.Settings.Strategy, f.Spec.Floors = recommend.Scheduled, calendar.Week{{At: 0, Size: 5}, {At: 60, Size: 4}}.Entries()
	f.Run(time.Hour)
	f.Size, f.Cells = 4, 2000
	f.Run(time.Hour)
	if got, _ := reviewWeek(t, store, f); len(got.Recommendations) != 1 || got.Recommendations[0].Outcome != review.Lapsed {
		t.Errorf("%+v", got.Recommendations)
	}
}
