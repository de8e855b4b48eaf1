package review

import (
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// WhatIf asks what the period would have taken with another load, other nodes or other settings.
// Whatever is unknown or nil stays as the fleet has it.
type WhatIf struct {
	// Scale multiplies the load.
	Scale float64 `json:"scale"`
	// MemoryBytes and MaxResidentCells are each node's. Since fleets differ, either may be a multiple of its own instead.
	MemoryBytes           poller.Optional[uint64]  `json:"memoryBytes"`
	MemoryScale           poller.Optional[float64] `json:"memoryScale"`
	MaxResidentCells      poller.Optional[uint64]  `json:"maxResidentCells"`
	MaxResidentCellsScale poller.Optional[float64] `json:"maxResidentCellsScale"`
	Autoscale             *Autoscale               `json:"autoscale"`
}

// Autoscale is a fleet's bounds, and its target for cells and memory.
type Autoscale struct {
	MinReplicas poller.Optional[int]               `json:"minReplicas"`
	MaxReplicas poller.Optional[int]               `json:"maxReplicas"`
	Target      poller.Optional[recommend.Percent] `json:"target"`
}

// Answer is what one fleet would have taken under a [WhatIf].
type Answer struct {
	// Nodes carry the peak, whatever the Maximum.
	Nodes   poller.Optional[int] `json:"nodes"`
	Maximum poller.Optional[int] `json:"maximum"`
	// CostChangePerMonth is against the fleet as it is now or, if it follows a schedule, as its real load would be sized.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
	// Headline and Reason are the rest in words.
	Headline string `json:"headline"`
	Reason   string `json:"reason"`

	// Need has the answer's size and cause. If too little was seen for Nodes to be known, it is the least that would do.
	Need Need `json:"-"`
	// Today is the size that the answer is compared with.
	Today int `json:"-"`
	// Understated is true when an overload or a gap in history may have hidden a higher peak.
	Understated bool `json:"-"`
}

// answer puts the answer in place of everything that a person could apply.
func (e *evidence) answer(f *Fleet, q *WhatIf) {
	f.Approve, f.Apply, f.FirstStep, f.Steps = poller.Optional[int]{}, nil, nil, []fleet.Step{}
	f.CostChangePerMonth, f.Offer, f.WhatIf = poller.Optional[float64]{}, nil, &Answer{Today: f.Current}
	a, asked := f.WhatIf, e.under(q)
	a.Maximum = knownIf(asked.settings.MaxReplicas > 0, asked.settings.MaxReplicas)
	peak, afterRemoval := asked.sizer.peak(asked.basis, recommend.ToAdd), asked.sizer.peak(asked.basis, recommend.ToRemove)
	switch threshold, limited := asked.sizer.capacity.MemoryBytes.Get(); {
	case e.lost() != 0:
		a.Need.Cause = e.lost()
	case f.Observed == 0, len(e.basis) == 0:
		a.Need.Cause = LittleHistory
	case peak.Size == 0:
		a.Need.Cause = NoLimits
	case limited && asked.sizer.baseline >= threshold:
		a.Need.Cause = NodesTooSmall
	case !asked.seenEnough():
		a.Need = asked.carrying(peak, Need{}, 0)
	}
	if a.Need.Cause != 0 {
		return
	}

	// A schedule's size at this minute is nothing to start from, or to compare with.
	current, comparable := f.Current, f.CurrentKnown
	if f.Grounds.Schedule != nil {
		current, comparable, a.Today = 0, f.Grounds.peak.Size > 0, e.carrying(f.Grounds.peak, Need{}, 0).Size
	}
	a.Need = asked.carrying(peak, afterRemoval, current)
	a.Nodes = poller.Known(a.Need.Size)
	if price, ok := e.relativePrice(q).Get(); ok && comparable {
		a.CostChangePerMonth = f.monthlyCost(float64(a.Need.Size)*price - float64(a.Today))
	}
	a.Understated = e.worstOverload(asked.basis).Cause != 0 || asked.gap(afterRemoval.Size).Cause != 0
}

// under returns the evidence with a question's load, nodes and settings.
func (e *evidence) under(q *WhatIf) *evidence {
	asked := *e
	z, settings := &asked.sizer, &asked.settings
	if bounds := q.Autoscale; bounds != nil {
		settings.MinReplicas, settings.MaxReplicas = bounds.MinReplicas.Or(settings.MinReplicas), bounds.MaxReplicas.Or(settings.MaxReplicas)
		z.targets.Cells, z.targets.Memory = bounds.Target.Or(z.targets.Cells), bounds.Target.Or(z.targets.Memory)
	}
	z.scale = q.Scale
	z.capacity.Cells = q.MaxResidentCells.Else(times(z.capacity.Cells, q.MaxResidentCellsScale.Or(1)))
	z.capacity.MemoryBytes = poller.Limits{MemoryBytes: q.MemoryBytes}.Threshold().Else(times(z.capacity.MemoryBytes, q.MemoryScale.Or(1)))
	return &asked
}

// relativePrice is what one of the question's nodes costs, in present ones. A node's price is taken to follow its memory.
func (e *evidence) relativePrice(q *WhatIf) poller.Optional[float64] {
	memory, resized := q.MemoryBytes.Get()
	if !resized {
		return poller.Known(q.MemoryScale.Or(1))
	}
	present := e.fleet.Profile.NodeMemoryBytes.Or(0)
	return knownIf(present > 0, float64(memory)/float64(present))
}
