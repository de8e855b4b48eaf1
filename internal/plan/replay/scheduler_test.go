package replay

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// scheduleFrom runs the scheduled strategy from day 14, and returns the first schedule and each minute.
func scheduleFrom(d *Demand, o Options) (first calendar.Week, all moments) {
	past, d := d.split(dayNumber(14))
	s := newScheduler(&o, past, d.start)
	for m := range run(d, newCluster(1000, 6), s.advise, o.ApprovalDelay) {
		if all = append(all, moment{Minute: m, advice: s.policy.last}); first == nil {
			first = s.week
		}
	}
	return first, all
}

func TestAWeeksScheduleUsesNothingFromThatWeek(t *testing.T) {
	t.Parallel()
	doubledFrom := func(from float64) calendar.Week {
		week, _ := scheduleFrom(simulated(t, 15, 0.02, func(days float64) float64 {
			if days >= from {
				return 2 * office(days)
			}
			return office(days)
		}), options())
		return week
	}
	usual := doubledFrom(99)
	if got := doubledFrom(14); usual == nil || !slices.Equal(got, usual) {
		t.Errorf("the week's own load changed its schedule from\n%v to\n%v", usual, got)
	}
	if slices.Equal(doubledFrom(13), usual) {
		t.Error("the day before did not change the schedule either, so this shows nothing")
	}
}

func TestARegularWeekNeedsNoAskAndFewSteps(t *testing.T) {
	t.Parallel()
	for webSockets, most := range map[bool]int{false: 8, true: 4} {
		o := options()
		o.Settings = recommend.Settings{MinReplicas: 2, WebSockets: webSockets}.WithDefaults()
		week, all := scheduleFrom(simulated(t, 17, 0.02, office), o)
		all.runsWell(t, 0, 0.6)
		for day := range 7 {
			if steps := week.Day(day); len(steps) > most || len(steps) < 2 {
				t.Errorf("with WebSockets %t, day %d has the steps %v", webSockets, day, steps)
			}
		}
	}
}

func TestASizeRaisedInAnEmergencyOutlastsTheNextSteps(t *testing.T) {
	t.Parallel()
	_, all := scheduleFrom(simulated(t, 17, 0.02, func(days float64) float64 {
		if days > 14.6 && days < 14.7 {
			return 1.5 * office(days)
		}
		return office(days)
	}), options())
	raised := slices.MaxFunc(all, func(a, b moment) int { return a.Replicas - b.Replicas })
	undone := all.count(func(m moment) bool {
		return m.Time.After(raised.Time) && m.Time.Sub(raised.Time) < 24*time.Hour && m.advice.SafeSize < m.advice.Current
	})
	if last := all[len(all)-1]; raised.Replicas < 18 || undone > 0 || last.Replicas > 8 {
		t.Errorf("the fleet was raised to %d, might have shrunk in %d minutes of the next day, and ended at %d", raised.Replicas, undone, last.Replicas)
	}
}

func TestALaunchInTheCalendarIsAskedForAhead(t *testing.T) {
	t.Parallel()
	o := options()
	o.Settings.LeadTime = 45 * time.Minute // Time to approve, and to boot.
	o.Calendar.Entries = []calendar.Entry{{From: calendar.At(dayNumber(14.5)), Until: calendar.At(dayNumber(14.75)), Load: 3}}
	_, all := scheduleFrom(simulated(t, 15, 0.02, func(days float64) float64 {
		if days > 14.5 && days < 14.74 {
			return 3 * office(days)
		}
		return office(days)
	}), o)
	asks := slices.DeleteFunc(slices.Clone(all), func(m moment) bool { return !m.Asked || m.advice.Action != recommend.ScaleUp })
	if all.count(isOverloaded) > 0 || len(asks) != 1 || asks[0].advice.Reason != recommend.ReasonCalendar {
		t.Errorf("%d minutes were overloaded, and the asks up were %+v", all.count(isOverloaded), asks)
	}
}

func TestAnHPAThatIgnoresSmallStepsKeepsMoreNodesAndSeldomAsks(t *testing.T) {
	t.Parallel()
	d := simulated(t, 15, 0.02, func(days float64) float64 { return 3 * office(days) })
	o := options()
	exact, _, exactErr := BackTest(t.Context(), d, o)
	o.TolerantHPA = true
	tolerant, _, err := BackTest(t.Context(), d, o)
	if exactErr != nil || err != nil || tolerant.MeanNodes < exact.MeanNodes*1.01 || tolerant.Asks > 5 {
		t.Errorf("got %+v, and %+v where each step is taken; %v, %v", tolerant, exact, err, exactErr)
	}
}

func TestAnHPAIsTakenToIgnoreSmallStepsUnlessItShowsOtherwise(t *testing.T) {
	const workload = "statefulsets.apps/chat"
	for owner, want := range map[fleet.Owner]bool{
		{}:                   false,
		{Command: "resize"}:  false,
		{Resource: workload}: true,
		{Resource: workload, Guard: fleet.Guard{Trigger: "guard"}}:                 false,
		{Resource: workload, Guard: fleet.Guard{Trigger: "guard", Tolerant: true}}: true,
	} {
		if _, o := Recorded(&history.Fleet{Profile: history.Profile{Owner: owner}}, nil); o.TolerantHPA != want {
			t.Errorf("%+v: got %t", owner, o.TolerantHPA)
		}
	}
}

// The command's own figures, in test/replay, are for a cluster that takes each step.
func TestFiguresWhereSmallStepsAreIgnored(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"azure2019_vm_cpu", "hypixel_2025_hourly", "nyc_taxi"} {
		points, err := trace.Read(strings.NewReader(testenv.ReadFile(t, testenv.OutsideData(t, "traces/"+name+".csv"))), trace.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var mean float64
		for _, p := range points {
			mean += p.Value / float64(len(points))
		}
		d, err := NewDemand(points, 7000/mean)
		if err != nil {
			t.Fatal(err)
		}
		o := options()
		o.WarmUp, o.TolerantHPA = week, true
		s := o.score(t.Context(), d, Scheduled, newScheduler(&o, nil, d.start.Add(week)).advise)
		nodes := s.MeanNodes / o.score(t.Context(), d, KEDA, (&keda{settings: o.Settings}).advise).MeanNodes
		if s.OverloadedMinutes > 3 || nodes > 1.2 || s.Asks > 3 {
			t.Errorf("%s: got %+v", name, s)
		}
		fmt.Printf("| %s | scheduled, small steps ignored | %.1f | %.2f | %.1f |\n", name, s.OverloadedMinutes, nodes, s.Asks)
	}
}
