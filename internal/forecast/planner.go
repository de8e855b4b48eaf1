package forecast

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Planner follows one fleet from poll to poll, and gives the policy its plan.
// The zero Planner starts with no past.
type Planner struct {
	// Recall, if set, returns the fleet's recorded samples from one time to another.
	Recall func(from, to time.Time) []history.Sample

	basis basis
	model *model
	// outlook stands for a slot, and plan for as long as its occasion does.
	outlook  outlook
	plan     recommend.Plan
	occasion occasion
}

// basis is what a model was learnt under. When it changes, the past is read again.
type basis struct {
	cellCap, threshold poller.Optional[uint64]
	leadTime           time.Duration
}

type outlook struct {
	slot    time.Time
	outline []float64
	risk    risk
	doubt   string
}

type occasion struct {
	part                   time.Time
	size, minimum, maximum int
	target                 recommend.Percent
	asking                 recommend.Action
}

// Plan takes in a poll, and returns the plan for it: nil unless the strategy is
// planned. asking is the action that was advised at the poll before.
func (p *Planner) Plan(settings recommend.Settings, obs *recommend.Observation, asking recommend.Action) *recommend.Plan {
	if settings.Strategy != recommend.Planned {
		*p = Planner{Recall: p.Recall}
		return nil
	}
	settings = settings.WithDefaults()
	load, now := obs.Load(), obs.Snapshot.Time.Round(0)
	if b := (basis{load.CellCap, load.Threshold, settings.LeadTime}); load.Nodes > 0 && (p.model == nil || b != p.basis) {
		*p = Planner{Recall: p.Recall, basis: b, model: newModel(b.leadTime)}
		if p.Recall != nil {
			p.model.learn(p.Recall(now.Add(-Memory), now), b, nil)
		}
	}
	if p.model == nil || !p.basis.cellCap.IsKnown() && !p.basis.threshold.IsKnown() {
		return &recommend.Plan{Detail: "a forecast needs a known cell cap or memory threshold"}
	}

	p.model.advance(now)
	if demand, ok := load.Demand().Get(); ok {
		complete := load.Answered == load.Nodes && obs.Stale == ""
		p.model.observe(now, reading{demand, complete, 2*max(load.Shedding, load.Queueing) > load.Answered})
	}
	o := occasion{now.Truncate(part), obs.Size(), settings.MinReplicas, settings.MaxReplicas, settings.Targets.Peak, asking}
	if o != p.occasion {
		p.occasion = o
		p.plan = p.replan(settings, unitOf(load), now)
	}
	return new(p.plan)
}

func (p *Planner) replan(settings recommend.Settings, unit Unit, now time.Time) recommend.Plan {
	m := p.model
	if !p.outlook.slot.Equal(m.open.start) {
		p.outlook = m.look(m.ahead + day + day/2)
	}
	plan := recommend.Plan{Detail: p.outlook.doubt}
	if expected := m.promise(); !math.IsNaN(expected) {
		plan.Expected, plan.Ceiling = poller.Known(expected), poller.Known(expected+p.outlook.risk.margin*spread(expected))
	}
	if p.outlook.doubt == "" {
		size := p.occasion.size
		stretches := m.plan(&p.outlook, settings, size, p.occasion.asking, now)
		plan.Size, plan.Detail = stretches[0].Size, describe(stretches, size, unit)
	}
	return plan
}

func (m *model) look(slots int) outlook {
	return outlook{m.open.start, m.outline(slots), m.risk(), m.doubt()}
}

// Stretch is a time for which a plan keeps one size.
type Stretch struct {
	// From is when the size is needed, or when a smaller one will do.
	From time.Time
	Size int
	// Peak is the most demand that is expected in the stretch, at PeakAt.
	Peak   float64
	PeakAt time.Time
}

func (m *model) plan(o *outlook, settings recommend.Settings, size int, asking recommend.Action, now time.Time) []Stretch {
	steps := m.steps(m.expect(o.outline), settings, size, now)
	var stretches []Stretch
	for i, size := range cheapest(steps, &o.risk, settings, size, asking) {
		s := steps[i]
		if last := len(stretches) - 1; last < 0 || stretches[last].Size != size {
			stretches = append(stretches, Stretch{s.start, size, s.expected, s.start})
		} else if s.expected > stretches[last].Peak {
			stretches[last].Peak, stretches[last].PeakAt = s.expected, s.start
		}
	}
	return stretches
}
