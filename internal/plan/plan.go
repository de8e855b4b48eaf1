package plan

import (
	"fmt"
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Unit turns demand back into what a person would count: cells or, where that is the tighter limit, memory.
type Unit struct {
	Memory bool
	// PerNode is the cells, or the bytes, of one full node.
	PerNode float64
}

// Describe gives demand to no more figures than a forecast can stand behind.
func (u Unit) Describe(demand float64) string {
	amount := min(demand*u.PerNode, 1e18)
	if u.Memory {
		return words.Bytes(uint64(amount)) + " of memory"
	}
	grain := math.Pow(10, max(math.Floor(math.Log10(amount))-2, 0))
	return words.Number(uint64(math.Round(amount/grain)*grain)) + " resident cells"
}

// describe says, in whole sentences, what a plan expects and when.
func describe(stretches []Stretch, size int, unit Unit, zone *time.Location) string {
	moment := func(t time.Time) string { return t.In(zone).Format("Monday at 15:04 MST") }
	now := stretches[0]
	peak := fmt.Sprintf("about %s on %s. That would fill %.0f%% of %s.",
		unit.Describe(now.Peak), moment(now.PeakAt), 100*now.Peak/float64(max(now.Size, 1)), words.Nodes(now.Size))
	switch {
	case now.Size > size:
		return "Demand is forecast to reach " + peak
	case len(stretches) == 1:
		return "The forecast peaks at " + peak + " No other change is planned for a day."
	}
	next := stretches[1]
	return fmt.Sprintf("The forecast peaks at %s The next planned change is to %s, on %s.", peak, words.Nodes(next.Size), moment(next.From))
}

func (p *Planner) planFor(settings recommend.Settings, size int, now time.Time) *recommend.Plan {
	if !p.model.capacity.Known() {
		return &recommend.Plan{Detail: needsLimit}
	}
	if key := (planKey{now.Truncate(part), size, settings.MinReplicas, settings.MaxReplicas, settings.Targets, p.last.action}); key != p.planKey {
		p.planKey, p.plan = key, p.replan(settings, size, now)
	}
	return new(p.plan)
}

const needsLimit = "a forecast needs a known cell cap or memory threshold"

func (p *Planner) replan(settings recommend.Settings, size int, now time.Time) recommend.Plan {
	m := p.model
	if !p.outlook.slot.Equal(m.open.start) {
		p.outlook = m.look(m.ahead + day + day/2)
	}
	plan := recommend.Plan{Detail: p.outlook.doubt}
	if expected := m.promise(); !math.IsNaN(expected) {
		plan.Expected, plan.Ceiling = poller.Known(expected), poller.Known(expected+p.outlook.risk.margin*spread(expected))
	}
	switch {
	case p.outlook.doubt == "":
		stretches := m.plan(&p.outlook, settings, size, p.last.action, now)
		plan.Size, plan.Detail = stretches[0].Size, describe(stretches, size, m.sizer().unit(), m.calendar.Location())
	case p.modelRetry.failing():
		plan.Detail = "the forecast cannot read its history, and will try again"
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
	for i, size := range cheapest(steps, &o.risk, m.sizer(), settings, size, asking) {
		s := steps[i]
		if last := len(stretches) - 1; last < 0 || stretches[last].Size != size {
			stretches = append(stretches, Stretch{s.start, size, s.expected, s.start})
		} else if s.expected > stretches[last].Peak {
			stretches[last].Peak, stretches[last].PeakAt = s.expected, s.start
		}
	}
	return stretches
}
