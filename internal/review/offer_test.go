package review_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// withCalendar makes the policy heed the floors of the fleet's spec, and the week's peak.
func withCalendar(f *historytest.Fleet) *historytest.Fleet {
	f.Planner = new(plan.Planner)
	return f
}

func planned(t *testing.T, store *history.Store, to time.Time) *review.Review {
	t.Helper()
	r, err := review.Build(t.Context(), historytest.Read(t, store), review.Request{To: to, Period: week, Plans: true})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func reviewWeek(t *testing.T, store *history.Store, f *historytest.Fleet) review.Fleet {
	t.Helper()
	return planned(t, store, f.Now).Fleets[0]
}

// recordDays records cells, which are given by the half hour, on 16 nodes.
func recordDays(t *testing.T, days int, cells func(halfHour int) float64) (*history.Store, *historytest.Fleet) {
	t.Helper()
	store := historytest.Open(t, t.TempDir())
	f := withCalendar(priced(store, "chat", 16, 0))
	for i := range days * 48 {
		f.Cells = uint64(cells(i))
		f.Run(30 * time.Minute)
	}
	return store, f
}

func dailyWave(halfHour int) float64 { return 6500 - 3500*math.Cos(2*math.Pi*float64(halfHour)/48) }

func TestAScheduleIsOfferedThenKeptThenReplaced(t *testing.T) {
	t.Parallel()
	store, f := recordDays(t, 15, dailyWave)
	got := reviewWeek(t, store, f)
	offer := got.Schedule
	if !offer.Offered || offer.Saving.Or(0) < 0.25 || offer.BackTestWeeks != 1 || offer.Steps.SizeAt(12*60) != 13 || offer.Steps.SizeAt(0) > 7 {
		t.Fatalf("%+v", offer)
	}
	if want := (offer.BackTest.MeanNodes - 16) * 73; got.Decision != review.ApproveSchedule || math.Abs(got.CostChangePerMonth.Or(0)-want) > 0.01 {
		t.Errorf("want a decision that saves %.2f, got %s and %v", -want, got.Decision, got.CostChangePerMonth)
	}

	f.Spec.Settings.Strategy, f.Spec.Floors, f.Size = recommend.Scheduled, offer.Steps.Entries(), offer.Steps.SizeAt(0)
	f.Run(30 * time.Minute)
	if got = reviewWeek(t, store, f); got.Decision != review.Keep || !got.Schedule.Kept || !slices.Equal(got.Schedule.Steps, offer.Steps) || got.Apply != nil {
		t.Errorf("under that schedule, at night: %s: %+v", got.Decision, got.Schedule)
	}

	f.Spec.Floors, f.Size = calendar.Week{{Size: 7}}.Entries(), 7
	f.Run(30 * time.Minute)
	if got = reviewWeek(t, store, f); got.Decision != review.ApproveSchedule || got.CostChangePerMonth.Or(0) <= 0 {
		t.Errorf("under a schedule that is too small by day: %s for %v: %+v", got.Decision, got.CostChangePerMonth, got.Schedule)
	}
}

func TestNoScheduleIsOfferedThatItsBackTestDoesNotSupport(t *testing.T) {
	t.Parallel()
	store, f := recordDays(t, 15, func(i int) float64 {
		if i == 11*48+2 {
			return 11_000
		}
		return dailyWave(i)
	})
	if got := reviewWeek(t, store, f); got.Schedule.Refusal != review.Irregular || got.Offer != nil || got.Planning.Planned.MeanNodes >= 16 {
		t.Errorf("with a burst at night, want no offer, and a price for planning; got %+v and %+v", got.Schedule, got.Planning)
	}

	f.Spec.Settings.MinReplicas = 16
	f.Run(5 * time.Minute)
	if got := reviewWeek(t, store, f); got.Schedule.BackTest != nil || got.Schedule.Refusal == "" || got.Offer != nil {
		t.Errorf("with a high minimum: %+v", got.Schedule)
	}
}

// Eleven days are too few to test a schedule on, and enough to replay a week.
func TestTheDaemonsOutlookOffersAStrategyUntilItIsDeclinedOrTheSettingsChange(t *testing.T) {
	t.Parallel()
	store, f := recordDays(t, 11, dailyWave)
	var outlooks review.Outlooks
	refresh := func() (worked int) {
		historytest.Read(t, store)
		outlooks.Refresh(t.Context(), store, func() time.Time { return f.Now }, func(time.Duration) { worked++ })
		return worked
	}
	served := func() review.Fleet {
		return build(t, outlooks.Beside(historytest.Read(t, store)), f.Now, week).Fleets[0]
	}
	if got := served(); got.Decision != review.Keep || got.Planning != nil {
		t.Fatalf("with no outlook: %s, %+v", got.Decision, got.Planning)
	}

	first, again, got := refresh(), refresh(), served()
	if first != 1 || again != 0 || got.Decision != review.ChangeStrategy || got.CostChangePerMonth.Or(0) > -73 || got.Planning.Planned.Asks >= got.Planning.Reactive.Asks {
		t.Fatalf("after working out %d and %d outlooks: %s for %v: %+v", first, again, got.Decision, got.CostChangePerMonth, got.Planning)
	}
	for _, c := range got.Planning.Changes[1:] {
		if c.To > c.From && (c.To < 12 || c.At.Hour() >= 11) {
			t.Errorf("10,000 cells at noon need 12 nodes before then, and the plan has %+v", c)
		}
	}

	f.Spec.Floors = []calendar.Entry{{Until: calendar.At(f.Now.Add(4 * week)), Nodes: 16, Note: "too many approvals"}}
	f.Run(1)
	if got := served(); got.Decision != review.Keep || got.Offer != nil || got.Declined == nil || got.Declined.Decision != review.ChangeStrategy {
		t.Errorf("once declined: %s, %+v, %+v", got.Decision, got.Offer, got.Declined)
	}

	f.Spec.Settings.MinReplicas = 16
	if f.Run(1); served().Planning != nil || refresh() != 1 {
		t.Error("an outlook outlived the settings that it was for")
	}
}

func TestAnOutlookWithNoForecastIsTriedAgainSoonAndThenSeldom(t *testing.T) {
	store, f := recordDays(t, 1, dailyWave)
	historytest.Read(t, store)
	var outlooks review.Outlooks
	worked := 0
	for minute := range 60 {
		outlooks.Refresh(t.Context(), store, func() time.Time { return f.Now.Add(time.Duration(minute) * time.Minute) }, func(time.Duration) { worked++ })
	}
	if o := outlooks.Outlook(f.Spec.ID); worked != 7 || o.Plan != nil { // At 0, 1, 2, 4, 8, 16 and 32 minutes.
		t.Errorf("it was worked out %d times in an hour: %+v", worked, o)
	}
}

// Both traces have a point for every five minutes, and are reviewed at the end of their last whole week.
func TestAScheduleIsOfferedForRegularDemandAndNotForBursts(t *testing.T) {
	dir := testenv.OutsideData(t, "traces")
	for name, regular := range map[string]bool{"azure2019_vm_cpu": true, "twitter_aapl": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const week = int(7 * 24 * time.Hour / fleet.SampleWidth)
			samples := samplesOfTrace(t, filepath.Join(dir, name+".csv"))
			samples = samples[:len(samples)/week*week]
			store, last := historytest.Open(t, t.TempDir()), samples[len(samples)-1]
			f := historytest.New(store, "chat", last.End(), last.Size, last.PeakCells.Or(0))
			f.Run(time.Minute)
			if _, err := store.Fill(t.Context(), f.Spec.ID, samples); err != nil {
				t.Fatal(err)
			}
			if got := reviewWeek(t, store, f); got.Schedule.Offered != regular || (got.Schedule.Refusal == review.Irregular) == regular {
				t.Errorf("%+v", got.Schedule)
			}
		})
	}
}

// samplesOfTrace scales a trace to a mean of 7,000 cells, on a fixed fleet that carries its peak.
func samplesOfTrace(t *testing.T, path string) []fleet.Sample {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	points, err := trace.Read(file, trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var mean, peak float64
	for _, p := range points {
		mean, peak = mean+p.Value/float64(len(points)), max(peak, p.Value)
	}
	size, samples := int(peak/mean*7000/700)+1, make([]fleet.Sample, len(points))
	for i, p := range points {
		start, cells := p.Time.Truncate(fleet.SampleWidth), poller.Known(uint64(p.Value/mean*7000))
		samples[i] = fleet.Sample{
			Start: start, Observed: fleet.SampleWidth, Complete: fleet.SampleWidth, Assessed: true, Size: size, MeanSize: float64(size),
			Peak: recommend.Movable{Cells: cells}, PeakCells: cells, PeakAt: start, MeanCells: float64(cells.Or(0)),
			Limits: recommend.Capacity{Cells: poller.Known[uint64](1000)},
		}
	}
	return samples
}
