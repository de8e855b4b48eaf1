package forecast

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// LoadOf returns a sample's peak load, against the limits that the fleet has now.
func LoadOf(s *history.Sample, cellCap, threshold poller.Optional[uint64]) recommend.Load {
	return recommend.Load{Cells: s.PeakCells, CellCap: cellCap, MemoryBytes: s.PeakMemory, Threshold: threshold}
}

// learn takes in recorded samples, calling visit, if it is not nil, after each.
func (m *model) learn(samples []history.Sample, b basis, visit func()) {
	for i := range samples {
		s := &samples[i]
		demand, ok := LoadOf(s, b.cellCap, b.threshold).Demand().Get()
		if !ok {
			continue
		}
		// A sample does not say how many nodes were strained, so the load must show that most were.
		full := s.Shedding+s.Queueing > 0 && LoadOf(s, s.Limits.Cells, s.Limits.MemoryBytes).Demand().Or(0) >= 0.9*float64(s.Size)
		m.observe(s.Start, reading{demand, s.Complete > 0, full})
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
}

// NewStudy forecasts from a fleet's samples, which should reach back as far as [Memory].
func NewStudy(fleet *history.Fleet, samples []history.Sample, now time.Time) Study {
	settings, profile := fleet.Settings(), &fleet.Profile
	switch {
	case !profile.Capacity.Cells.IsKnown() && !profile.Capacity.MemoryBytes.IsKnown():
		return Study{Doubt: "a forecast needs a known cell cap or memory threshold"}
	case profile.IdleEviction.Is(false):
		return Study{Doubt: "idle eviction is off, which hides demand"}
	}
	var study Study
	m := newModel(settings.LeadTime)
	m.learn(samples, basis{profile.Capacity.Cells, profile.Capacity.MemoryBytes, settings.LeadTime}, func() {
		last := len(study.Past) - 1
		if expected := m.promise(); !math.IsNaN(expected) && (last < 0 || !study.Past[last].Start.Equal(m.open.start)) {
			study.Past = append(study.Past, Expectation{m.open.start, expected})
		}
	})
	var busiest recommend.Load
	for i := range samples {
		if load := LoadOf(&samples[i], profile.Capacity.Cells, profile.Capacity.MemoryBytes); load.Demand().Or(-1) > busiest.Demand().Or(-1) {
			busiest = load
		}
	}
	study.Unit = unitOf(busiest)

	m.advance(now)
	o := m.look(week)
	if study.Doubt = o.doubt; o.doubt != "" {
		return study
	}
	for i, demand := range m.expect(o.outline) {
		study.Coming = append(study.Coming, Expectation{m.open.start.Add(time.Duration(i) * Slot), demand})
	}
	study.Plan = m.plan(&o, settings, fleet.Size, recommend.Hold, now)
	return study
}
