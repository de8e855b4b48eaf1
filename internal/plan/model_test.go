package plan

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// taught returns a model that has seen demand every five minutes for some days, and the time after that.
func taught(days int, at func(days float64) observed) (*model, time.Time) {
	m, now := newModel(thousandCells(), calendar.Calendar{}, 30*time.Minute), time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for i := range days * 288 {
		m.observe(now, at(float64(i)/288))
		now = now.Add(part)
	}
	m.advance(now)
	return m, now
}

func thousandCells() recommend.Capacity { return recommend.Capacity{Cells: poller.Known[uint64](1000)} }

func cells(demand float64) recommend.Movable {
	return recommend.Movable{Cells: poller.Known(uint64(min(demand*1000, 1<<62)))}
}

func seen(demand float64) observed { return observed{load: cells(demand), complete: true} }

// planAt takes a poll through a planner and the policy, and returns its plan.
func planAt(p *Planner, strategy recommend.Strategy, obs recommend.Observation) *recommend.Plan {
	settings := recommend.Settings{Strategy: strategy}
	p.Prepare(settings, calendar.Calendar{}, &obs)
	p.Learn(&obs, &recommend.Recommendation{Load: obs.Load(), Assessment: recommend.EvaluateOnce(settings, obs, obs.Snapshot.Time).Assessment})
	return obs.Plan
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.05*want) {
		t.Errorf("%s is %.2f, want about %.2f", what, got, want)
	}
}

func TestTheWeekHasAShape(t *testing.T) {
	m, _ := taught(21, func(days float64) observed {
		if int(days)%7 == 2 {
			return seen(12)
		}
		return seen(6)
	})
	outline := m.outline(week)
	near(t, "Tuesday noon", outline[day+day/2], 6)
	near(t, "Wednesday noon", outline[2*day+day/2], 12)
}

func TestHiddenDemandIsAFloor(t *testing.T) {
	for name, c := range map[string]struct {
		lately observed
		want   float64
	}{
		"a full fleet does not lower the forecast":   {observed{load: cells(5), complete: true, full: true}, 10},
		"nor do silent nodes":                        {observed{load: cells(5)}, 10},
		"silent nodes do not keep it from rising":    {observed{load: cells(15)}, 15},
		"and demand that was seen whole is believed": {seen(5), 5},
	} {
		m, _ := taught(11, func(days float64) observed {
			if days >= 7 {
				return c.lately
			}
			return seen(10)
		})
		near(t, name+": it", m.outline(day)[day/2], c.want)
	}
}

func TestTheMarginFollowsTheErrors(t *testing.T) {
	margin := func(noise float64) float64 {
		m, _ := taught(10, func(days float64) observed { return seen(10 + noise*math.Sin(math.Floor(days*48)*math.Floor(days*48))) })
		return m.risk().margin * spread(10)
	}
	if calm, noisy := margin(0.1), margin(3); calm > 0.3 || noisy < 2.5 || noisy > 6 {
		t.Errorf("the margins are %.2f and %.2f nodes", calm, noisy)
	}
}

func TestAClockThatStepsBackKeepsTheEarlierPast(t *testing.T) {
	m, now := taught(7, func(float64) observed { return seen(10) })
	m.observe(now.Add(-24*time.Hour), seen(10))
	if len(m.past) != 6*day || m.doubt() != "" {
		t.Errorf("%d slots are left: %s", len(m.past), m.doubt())
	}
}

func TestWhatCannotBePlannedSaysWhy(t *testing.T) {
	obs := &recommend.Observation{Snapshot: poller.Snapshot{Time: time.Now(), Nodes: []poller.Node{{State: &poller.State{Occupied: 5}}}}}
	var p Planner
	if plan := planAt(&p, recommend.Reactive, *obs); plan != nil {
		t.Errorf("a reactive fleet has the plan %+v", plan)
	}
	for _, want := range []string{"a known cell cap or memory threshold", "72 hours of history from the last week, and has 0"} {
		if plan := planAt(&p, recommend.Planned, *obs); plan.Size != 0 || !strings.Contains(plan.Detail, want) {
			t.Errorf("got %+v, want %q", plan, want)
		}
		obs.Snapshot.Nodes[0].Limits.MaxResidentCells = poller.Known[uint64](1000)
		planAt(&p, recommend.Planned, *obs)
	}
}

func TestAPlanStaysWithinBoundsAtAnyLoad(t *testing.T) {
	for _, demand := range []float64{0, 7, 4000, 1e15} {
		m, now := taught(4, func(float64) observed { return seen(demand) })
		o := m.look(day)
		for _, maximum := range []int{0, 6} {
			settings := recommend.Settings{MinReplicas: 3, MaxReplicas: maximum}.WithDefaults()
			for _, s := range m.plan(&o, settings, 5, recommend.Hold, now) {
				want := settings.Bound(int(min(demand/0.85, math.MaxInt32)), 5)
				if s.Size < want || s.Size != settings.Bound(s.Size, 5) {
					t.Errorf("demand of %v under a maximum of %d gets %d nodes", demand, maximum, s.Size)
				}
			}
		}
	}
}

func TestAPlanIsForTheSizeThatTheFleetHasNow(t *testing.T) {
	m, now := taught(5, func(float64) observed { return seen(10) })
	limit := poller.Known[uint64](1000)
	p := Planner{model: m}
	node := poller.Node{Target: poller.Target{Limits: poller.Limits{MaxResidentCells: limit}}, State: &poller.State{Occupied: 10_000}}
	// 10,000 cells need 12 nodes.
	for _, c := range []struct {
		size int
		says string
	}{{12, "The forecast peaks at"}, {11, "Demand is forecast to reach"}, {12, "The forecast peaks at"}} {
		obs := &recommend.Observation{Snapshot: poller.Snapshot{Time: now, Nodes: []poller.Node{node}}, Workload: &recommend.Workload{Desired: c.size}}
		if plan := planAt(&p, recommend.Planned, *obs); plan.Size != 12 || !strings.HasPrefix(plan.Detail, c.says) {
			t.Errorf("with %d nodes: %+v", c.size, plan)
		}
	}
}

func TestALongLeadTimeDoesNotSkipThePeakBeforeIt(t *testing.T) {
	m, midnight := taught(7, func(days float64) observed {
		if _, part := math.Modf(days); part >= 9.0/24 && part < 17.0/24 {
			return seen(40)
		}
		return seen(5)
	})
	now := midnight.Add(6 * time.Hour)
	m.advance(now)
	o := m.look(2 * day)
	for _, lead := range []time.Duration{12 * time.Hour, 7 * 24 * time.Hour} {
		if size := m.plan(&o, recommend.Settings{LeadTime: lead}.WithDefaults(), 52, recommend.Hold, now)[0].Size; size < 48 {
			t.Errorf("with a lead of %s, the plan three hours before a peak of 40 is for %d nodes", lead, size)
		}
	}
}
