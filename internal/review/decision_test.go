package review_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// Each fleet has four nodes and 2,600 cells, which need four, until its last ten minutes.
func TestTheDecisionIsTheLargestNeedWithinTheLimits(t *testing.T) {
	type change = func(*historytest.Fleet)
	end := historytest.Monday().Add(day)
	floor := func(size int, from time.Duration) []calendar.Entry {
		return []calendar.Entry{{From: calendar.At(end.Add(from)), Until: calendar.At(end.Add(from + day)), Nodes: size, Note: "launch"}}
	}
	fault := func(severity recommend.Severity) change {
		return func(f *historytest.Fleet) {
			f.Findings = []recommend.Finding{{Code: "node_unreachable", Severity: severity, Detail: "the evidence"}}
		}
	}
	type result struct {
		decision                        review.Decision
		approve, maximum, ahead, faults int
		cost                            float64
	}
	for name, test := range map[string]struct {
		last change
		want result
	}{
		"a floor in force":          {func(f *historytest.Fleet) { f.Spec.Floors = floor(9, -time.Hour) }, result{decision: review.Grow, approve: 9, cost: 365}},
		"a floor in three days":     {func(f *historytest.Fleet) { f.Spec.Floors = floor(9, 3*day) }, result{decision: review.Keep, ahead: 9}},
		"a floor above the maximum": {func(f *historytest.Fleet) { f.Spec.Floors, f.Spec.Settings.MaxReplicas = floor(9, 3*day), 6 }, result{decision: review.RaiseMaximum, maximum: 9, ahead: 9}},
		"a peak above the maximum":  {func(f *historytest.Fleet) { f.Cells, f.Spec.Settings.MaxReplicas = 3900, 5 }, result{decision: review.Grow, approve: 5, maximum: 6, cost: 73}},
		"shedding at the maximum":   {func(f *historytest.Fleet) { f.Shedding, f.Spec.Settings.MaxReplicas = true, 4 }, result{decision: review.RaiseMaximum, maximum: 5, cost: 73}},
		"a warning":                 {fault(recommend.Warning), result{decision: review.Fix, faults: 1}},
		"a finding for information": {fault(recommend.Info), result{decision: review.Keep}},
		"growth and a dead node":    {func(f *historytest.Fleet) { fault(recommend.Warning)(f); f.Cells = 3400 }, result{decision: review.Grow, approve: 5, faults: 1, cost: 73}},
		"no node answers":           {func(f *historytest.Fleet) { f.Silent = 4 }, result{decision: review.Fix}},
	} {
		store := historytest.Open(t, t.TempDir())
		f := withCalendar(priced(store, "chat", 4, 2600))
		f.Run(day - 10*time.Minute)
		test.last(f)
		f.Run(10 * time.Minute)
		r := ask(t, store, review.Request{}).Fleets[0]
		g := r.Grounds
		if got := (result{r.Decision, r.Approve.Or(0), g.Maximum.Size, g.Ahead.Size, len(g.Faults), r.CostChangePerMonth.Or(0)}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
		if live := f.Last.Advice.Condition().Attention(); live.NeedsPerson() && !r.NeedsDecision() || r.Urgent != (live == fleet.NeedsRescue) {
			t.Errorf("%s: the pages give the attention %d, and the review %s, urgent %t", name, live, r.Decision, r.Urgent)
		}
	}
}

func TestTheCalendarDeclinesADecisionUntilItsEntryEnds(t *testing.T) {
	end := historytest.Monday().Add(day)
	until := func(d time.Duration) calendar.Moment { return calendar.At(end.Add(d)) }
	for name, test := range map[string]struct {
		peak              uint64
		entry             calendar.Entry
		maximum           int
		decision          review.Decision
		approve, declined int
	}{
		"growth":                  {peak: 4800, entry: calendar.Entry{Until: until(week), AtMost: 5}, decision: review.Keep, declined: 7},
		"growth, in part":         {peak: 4800, entry: calendar.Entry{Until: until(week), AtMost: 6}, decision: review.Grow, approve: 6, declined: 7},
		"growth past the maximum": {peak: 4800, entry: calendar.Entry{Until: until(week), AtMost: 5}, maximum: 5, decision: review.Keep, declined: 7},
		"a ceiling removes none":  {peak: 3400, entry: calendar.Entry{Until: until(week), AtMost: 3}, decision: review.Keep},
		"a ceiling that ended":    {peak: 4800, entry: calendar.Entry{Until: until(-time.Hour), AtMost: 5}, decision: review.Grow, approve: 7},
		"a shrink":                {peak: 1800, entry: calendar.Entry{Until: until(week), Nodes: 5}, decision: review.Keep, declined: 3},
		"a floor that ended":      {peak: 1800, entry: calendar.Entry{Until: until(-time.Hour), Nodes: 5}, decision: review.Shrink, approve: 3},
		"a launch is no refusal":  {peak: 1800, entry: calendar.Entry{From: until(day), Until: until(2 * day), Nodes: 5}, decision: review.Keep},
	} {
		store := historytest.Open(t, t.TempDir())
		f := withCalendar(priced(store, "chat", 5, test.peak))
		test.entry.Note = "budget"
		f.Spec.Floors, f.Spec.Settings.MaxReplicas = []calendar.Entry{test.entry}, test.maximum
		f.Run(time.Hour)
		f.Cells = 1800
		f.Run(day - time.Hour)
		got, declined := ask(t, store, review.Request{}).Fleets[0], 0
		if d := got.Declined; d != nil && d.Note == "budget" && d.Until.Is(end.Add(week)) {
			declined = d.Size.Or(0)
		}
		if got.Decision != test.decision || got.Approve.Or(0) != test.approve || declined != test.declined {
			t.Errorf("%s: got %s to %v, with %+v declined", name, got.Decision, got.Approve, got.Declined)
		}
	}
}

func TestAdviceThatAFloorEndedIsDeclined(t *testing.T) {
	got := reviewed(t, 10, 2000, week, func(f *historytest.Fleet) {
		withCalendar(f).Run(time.Hour)
		f.Spec.Floors = []calendar.Entry{{Until: calendar.At(f.Now.Add(time.Hour)), Nodes: 10, Note: "not before the migration"}}
		f.Run(2 * time.Hour)
		f.Cells = 6900
		f.Run(time.Hour)
	})
	if outcomes(got) != "declined lapsed" || !strings.Contains(got.Recommendations[0].DeclinedBy.Or(""), "not before the migration") {
		t.Errorf("%+v", got.Recommendations)
	}
}

func TestTheGateIsInTheFirstStepUnlessItIsOff(t *testing.T) {
	for gate, want := range map[poller.Optional[bool]]bool{{}: true, poller.Known(true): true, poller.Known(false): false} {
		store := historytest.Open(t, t.TempDir())
		f := priced(store, "chat", 4, 8000)
		f.Limits.ReadinessGate = gate
		f.Run(time.Hour)
		f.Cells = 2000
		f.Run(day - time.Hour - 5*time.Minute)
		f.Shedding = true
		f.Run(5 * time.Minute)
		got := ask(t, store, review.Request{}).Fleets[0]
		if got.Decision != review.Grow || strings.Contains(got.Steps[0].Text, "CELLD_READY_FLEET_GATE_MS") != want {
			t.Errorf("with the gate %v: %s: %+v", gate, got.Decision, got.Steps)
		}
	}
}

func TestTheMoneyIsThatOfTheChangeItself(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	large := priced(store, "large", 20, 4300)
	large.Run(day / 2)
	large.Size = 10 // These ten are gone already, and are no saving.
	large.Run(day / 2)
	priced(store, "small", 3, 2500).Run(day)
	priced(store, "right", 3, 2000).Run(day)
	abroad := priced(store, "abroad", 3, 3400)
	abroad.Spec.Currency = "EUR"
	abroad.Run(day)
	want := []review.CostChange{{Currency: poller.Known("EUR"), PerMonth: 146}, {Currency: poller.Known("$"), PerMonth: 73 - 3*73}}
	if got := ask(t, store, review.Request{}).CostChanges; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAPlannedFleetIsNotSentBackToOneSize(t *testing.T) {
	for maximum, want := range map[int]review.Decision{0: review.Keep, 5: review.RaiseMaximum} {
		got := reviewed(t, 3, 5000, week, func(f *historytest.Fleet) {
			f.Spec.Settings.Strategy, f.Spec.Settings.MaxReplicas, f.Spec.Settings.PollInterval = recommend.Planned, maximum, fleet.SampleWidth
			f.Run(time.Hour)
			f.Cells = 1900
			f.Run(4 * day)
		})
		if got.Decision != want || !got.StandingSize.Is(6) {
			t.Errorf("at night, with a maximum of %d: %s, and a standing size of %v", maximum, got.Decision, got.StandingSize)
		}
	}
}

// A review is approved hours later, so it leaves a removal that is due tonight to live advice.
func TestAFleetOnAScheduleKeepsIt(t *testing.T) {
	week := calendar.Week{{At: 0, Size: 3}, {At: 3 * calendar.Midnight, Size: 9}}
	for name, setUp := range map[string]func(*historytest.Fleet){
		"its own scheduler": func(f *historytest.Fleet) { f.Spec.Settings.Strategy = recommend.Scheduled },
		"an autoscaler's": func(f *historytest.Fleet) {
			for i := range f.Spec.Floors {
				f.Spec.Floors[i].Automatic = true
			}
		},
	} {
		for _, size := range []int{3, 6} {
			store := historytest.Open(t, t.TempDir())
			f := withCalendar(priced(store, "chat", 9, 6000))
			f.Spec.Floors = week.Entries()
			setUp(f)
			f.Run(time.Hour)
			f.Size, f.Cells = size, 1500
			f.Run(day - time.Hour)
			got := ask(t, store, review.Request{}).Fleets[0]
			if got.Decision != review.Keep || got.Grounds.Need.Cause != review.OnSchedule {
				t.Errorf("%s, at %d: %s to %v for %v, and live advice says %q", name, size, got.Decision, got.Approve, got.CostChangePerMonth, f.Last.Advice.Headline)
			}
		}
	}
}
