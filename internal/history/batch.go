package history

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// batch is what the file lacks of one fleet. Its samples and times are to be added to those there.
type batch struct {
	fleet  Fleet
	state  recommend.State
	openID string
	Period
	// pressing is true if it cannot wait for the next flush.
	pressing bool
}

func (b *batch) add(later *batch) {
	b.fleet, b.state, b.openID = later.fleet, later.state, later.openID
	for i := range later.Samples {
		b.Samples = fold(b.Samples, &later.Samples[i], (*fleet.Sample).Extend)
	}
	for _, advice := range later.Advice {
		b.addAdvice(advice)
	}
	for _, finding := range later.Findings {
		b.addFinding(finding)
	}
	b.Resizes = append(b.Resizes, later.Resizes...)
}

func (b *batch) addAdvice(later Advice) {
	if len(b.Advice) == 0 || b.Advice[len(b.Advice)-1].ID != later.ID {
		b.Advice = append(b.Advice, later)
		return
	}
	a := &b.Advice[len(b.Advice)-1]
	a.To, a.Summary, a.Until, a.Urgent = later.To, later.Summary, later.Until, a.Urgent || later.Urgent
	a.DeclinedBy = later.DeclinedBy
	a.Shedding += later.Shedding
	a.Queueing += later.Queueing
}

// FindingLull is the longest that a finding may clear for and still be in the same spell.
const FindingLull = time.Hour

func (b *batch) addFinding(later Finding) {
	i := slices.IndexFunc(b.Findings, func(f Finding) bool { return f.Code == later.Code })
	if i < 0 {
		b.Findings = append(b.Findings, later)
		return
	}
	if later.Since.Sub(b.Findings[i].Until) <= FindingLull {
		later.Since = b.Findings[i].Since
	}
	b.Findings[i] = later
}

// trim drops the oldest of each list beyond limit.
func (b *batch) trim(limit int) {
	b.Samples, b.Advice, b.Resizes = newest(b.Samples, limit), newest(b.Advice, limit), newest(b.Resizes, limit)
}

func newest[T any](list []T, limit int) []T {
	return slices.Delete(list, 0, max(0, len(list)-limit))
}
