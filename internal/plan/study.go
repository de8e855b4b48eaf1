package plan

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// learn takes in recorded samples, calling visit, if it is not nil, after each.
func (m *model) learn(samples []fleet.Sample, visit func()) {
	for i := range samples {
		s := &samples[i]
		load := s.Movable(m.capacity)
		// A sample does not say that its nodes were strained all at once, so the load must show that most were.
		full := s.Shedding+s.Queueing > 0 && s.Limits.Fill(load).Or(0) >= 0.9*float64(s.Size-s.Limits.Routers)
		m.observe(s.Start, observed{load, s.Complete > 0, full})
		if visit != nil {
			visit()
		}
	}
}

// Expectation is the demand that was, or is, forecast for the [Slot] from Start.
type Expectation struct {
	Start  time.Time
	Demand float64
}

// Study is a forecast worked out from a fleet's history.
type Study struct {
	// Past is what would have been forecast for each slot, in time to ask for its nodes.
	Past []Expectation
	// Coming is the forecast for the next week, and Plan its sizes. Both are empty when there is a Doubt.
	Coming []Expectation
	Plan   []Stretch
	Doubt  string
	Unit   Unit

	schedule func() Schedule
}

// Schedule returns the schedule for the week ahead.
func (s *Study) Schedule() Schedule {
	if s.Doubt != "" {
		return Schedule{Doubt: s.Doubt}
	}
	return s.schedule()
}

// NewStudy forecasts from a fleet's samples, which should reach back as far as [Memory].
func NewStudy(f fleet.Sizing, samples []fleet.Sample, now time.Time) Study {
	settings, capacity := f.Settings, f.Capacity
	switch {
	case !capacity.Known():
		return Study{Doubt: needsLimit}
	case f.IdleEviction.Is(false):
		return Study{Doubt: "idle eviction is off, which hides demand"}
	}
	var study Study
	m := newModel(capacity, f.Calendar, settings.LeadTime)
	m.learn(samples, func() {
		last := len(study.Past) - 1
		if expected := m.promise(); !math.IsNaN(expected) && (last < 0 || !study.Past[last].Start.Equal(m.open.start)) {
			study.Past = append(study.Past, Expectation{m.open.start, expected})
		}
	})
	study.Unit = m.sizer().unit()

	m.advance(now)
	o := m.look(week)
	if study.Doubt = o.doubt; o.doubt != "" {
		return study
	}
	for i, demand := range m.expect(o.outline) {
		study.Coming = append(study.Coming, Expectation{m.slotStart(i), demand})
	}
	study.schedule = func() Schedule { return m.schedule(settings, f.Calendar, f.Size) }
	study.Plan = m.plan(&o, settings, f.Size, recommend.Hold, now)
	return study
}
