package replay

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// curve is simulated demand, in cells, at a number of days from a Monday's midnight.
type curve func(days float64) float64

func monday() time.Time { return time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC) }

func dayNumber(days float64) time.Time { return monday().Add(time.Duration(days * float64(day))) }

// office runs from 3,000 cells at 03:00 to 10,000 at 15:00, or to 6,500 at the weekend.
func office(days float64) float64 {
	rise := 7000.0
	if int(days-0.125)%7 >= 5 {
		rise /= 2
	}
	return 3000 + rise*(1-math.Cos(2*math.Pi*(days-0.125)))/2
}

// simulated samples a curve every 5 minutes, with seeded noise of up to a share either way.
func simulated(tb testing.TB, days int, noise float64, c curve) *Demand {
	tb.Helper()
	random := rand.New(rand.NewPCG(7, 7))
	points := make([]trace.Point, days*288)
	for i := range points {
		points[i] = trace.Point{Time: monday().Add(time.Duration(i) * 5 * time.Minute), Value: c(float64(i)/288) * (1 + noise*(2*random.Float64()-1))}
	}
	d, err := NewDemand(points, 1)
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

func options() Options {
	return Options{Settings: recommend.Settings{MinReplicas: 2, MaxReplicas: 200}.WithDefaults(), CellCap: 1000, ApprovalDelay: 30 * time.Minute}
}

// moment is a minute of a planned run, with the policy's view of it.
type moment struct {
	Minute
	advice   recommend.Recommendation
	expected float64
}

type moments []moment

// planFrom runs the planned strategy from a day on, with the days before as its history, less any that lose removes.
func planFrom(d *Demand, days float64, lose func(fleet.Sample) bool) (all moments) {
	past, d := d.split(dayNumber(days))
	if lose != nil {
		past = slices.DeleteFunc(past, lose)
	}
	o := options()
	policy := newExporterPolicy(&o, recommend.Planned, past)
	for m := range run(d, newCluster(1000, o.nodesFor(int(d.cells[0]), 70)), policy.advise, o.ApprovalDelay) {
		all = append(all, moment{m, policy.last, policy.plan.Expected.Or(0)})
	}
	return all
}

func (all moments) between(from, to float64) moments {
	return slices.DeleteFunc(slices.Clone(all), func(m moment) bool { return m.Time.Before(dayNumber(from)) || !m.Time.Before(dayNumber(to)) })
}

func (all moments) count(match func(moment) bool) (n int) {
	for _, m := range all {
		if match(m) {
			n++
		}
	}
	return n
}

func isOverloaded(m moment) bool { return m.Demand > m.Capacity }

func isReactive(m moment) bool {
	return !slices.ContainsFunc(m.advice.Signals, func(s recommend.Signal) bool { return s.Name == recommend.ReasonForecast && s.Required.IsKnown() })
}

// isSurprise is an ask up that the forecast did not make.
func isSurprise(m moment) bool {
	return m.Asked && m.advice.Action == recommend.ScaleUp && m.advice.Reason != recommend.ReasonForecast
}

// runsWell wants no overload, few asks, and nodes that are on average at least as full as given.
func (all moments) runsWell(t *testing.T, asksADay, fullness float64) {
	t.Helper()
	defer func() {
		for _, m := range all {
			if t.Failed() && m.Asked {
				t.Log(m.Time.Format("Mon 2 15:04"), m.Demand, m.advice.Summary)
			}
		}
	}()
	var cells, room float64
	for _, m := range all {
		cells, room = cells+float64(m.Demand), room+float64(m.Replicas*1000)
	}
	overloaded, asks := all.count(isOverloaded), float64(all.count(func(m moment) bool { return m.Asked }))/float64(len(all))*1440
	if overloaded > 0 || !(asks <= asksADay) || cells/room < fullness {
		t.Errorf("%d minutes overloaded, %.1f asks a day (want at most %v), %.2f full (want at least %v)", overloaded, asks, asksADay, cells/room, fullness)
	}
}

func TestARegularWeekIsAskedForAheadAndRarely(t *testing.T) {
	t.Parallel()
	all := planFrom(simulated(t, 28, 0.02, office), 21, nil)
	all.runsWell(t, 3, 0.6)
	if n := all.count(isSurprise); n > 0 {
		t.Errorf("%d asks came from load, and not from the forecast", n)
	}
	i := slices.IndexFunc(all, func(m moment) bool { return m.advice.Reason == recommend.ReasonForecast })
	if summary := all[i].advice.Summary; !strings.Contains(summary, "Demand is forecast to reach about ") || !strings.Contains(summary, " on Monday at ") {
		t.Errorf("the summary does not say what is expected, and when: %s", summary)
	}
}

func TestAStepUpIsAnsweredAtOnceAndLearntInTwoDays(t *testing.T) {
	t.Parallel()
	const step = 21.45
	all := planFrom(simulated(t, 27, 0.02, func(days float64) float64 {
		if days >= step {
			return 1.6 * office(days)
		}
		return office(days)
	}), 21, nil)

	after := all.between(step, 27)
	passed := slices.IndexFunc(after, func(m moment) bool { return m.Demand > m.Replicas*850 })
	if advice := after[passed+2].advice; advice.Action != recommend.ScaleUp {
		t.Errorf("a scale-up window after passing the peak target, the advice is to %s: %s", advice.Action, advice.Summary)
	}
	learnt := all.between(step+2, 27)
	learnt.runsWell(t, 3.5, 0.55)
	// What is expected of a slot is its peak, so it is judged at the top of the day, where demand is level.
	wrong := learnt.count(func(m moment) bool {
		return m.Time.Hour() == 15 && math.Abs(m.expected*1000/float64(m.Demand)-1) > 0.1
	})
	if reactive := learnt.count(isReactive); wrong+reactive > 0 {
		t.Errorf("two days on, the forecast is a tenth out for %d minutes, and advice is reactive for %d", wrong, reactive)
	}
}

func TestAHolidayDoesNotShrinkTheDayAfter(t *testing.T) {
	t.Parallel()
	all := planFrom(simulated(t, 25, 0.02, func(days float64) float64 {
		if int(days-0.125) == 22 {
			return 3000
		}
		return office(days)
	}), 21, nil)
	all.between(23.125, 25).runsWell(t, 3.5, 0.55)
}

func TestSteadyGrowthIsForeseen(t *testing.T) {
	t.Parallel()
	all := planFrom(simulated(t, 26, 0.02, func(days float64) float64 { return office(days) * math.Pow(1.03, days) }), 21, nil)
	all.runsWell(t, 3.5, 0.6)
	if n := all.count(isSurprise); n > 1 {
		t.Errorf("%d asks came from load, and not from the forecast", n)
	}
}

func TestAGapInHistory(t *testing.T) {
	t.Parallel()
	d := simulated(t, 25, 0.02, office)
	missing := func(from float64) func(fleet.Sample) bool {
		return func(s fleet.Sample) bool { return !s.Start.Before(dayNumber(from)) }
	}
	short := planFrom(d, 21, missing(19))
	short.runsWell(t, 3.5, 0.55)
	if n := short.count(isReactive); n > 0 {
		t.Errorf("a gap of two days gave %d reactive minutes", n)
	}

	long := planFrom(d, 21, missing(14))
	if before := long.between(21, 24); before.count(isReactive) != len(before) {
		t.Errorf("after a gap of a week, %d of %d minutes are reactive", before.count(isReactive), len(before))
	}
	if n := long.between(24.05, 25).count(isReactive); n > 0 {
		t.Errorf("%d minutes are still reactive after 72 hours", n)
	}
}

func TestSummerTimeMovesThePeakWithNoHarm(t *testing.T) {
	t.Parallel()
	planFrom(simulated(t, 25, 0.02, func(days float64) float64 {
		if days > 20.1 {
			days += 1.0 / 24
		}
		return office(days)
	}), 20, nil).runsWell(t, 3.5, 0.6)
}

func TestPureNoiseGetsOneSize(t *testing.T) {
	t.Parallel()
	planFrom(simulated(t, 26, 0.4, func(float64) float64 { return 7000 }), 21, nil).runsWell(t, 0.6, 0.55)
}

func TestAFleetOfTwoNodesIsLeftAlone(t *testing.T) {
	t.Parallel()
	all := planFrom(simulated(t, 25, 0.05, func(days float64) float64 { return office(days) * 0.15 }), 21, nil)
	all.runsWell(t, 0, 0.4)
}

func TestAForecastThatKeepsMissingGivesWayToReactiveAdvice(t *testing.T) {
	t.Parallel()
	all := planFrom(simulated(t, 23, 0.02, func(days float64) float64 {
		return office(days) * math.Pow(6, min(max(days-21, 0), 1))
	}), 21, nil)
	if all.count(func(m moment) bool { return strings.Contains(m.advice.Summary, "demand was far above the forecast") }) == 0 {
		t.Error("advice never said that the forecast was missing")
	}
}
