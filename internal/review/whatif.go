package review

import (
	"cmp"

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
	// Nodes carry the peak, whatever the Maximum. MeanNodes is what a fleet that followed all its advice would have averaged.
	Nodes     poller.Optional[int]     `json:"nodes"`
	MeanNodes poller.Optional[float64] `json:"meanNodes"`
	Maximum   poller.Optional[int]     `json:"maximum"`
	// CostChangePerMonth is against the fleet as it is now or, if it follows a schedule, as its real load would be sized.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
	// Headline and Reason are the rest in words.
	Headline string `json:"headline"`
	Reason   string `json:"reason"`

	// Need has the answer's size and cause. If too little was seen for Nodes to be known, it is the least that would do.
	Need Need        `json:"-"`
	Peak *PeakSizing `json:"-"`
	// Today is the size that the answer is compared with.
	Today int `json:"-"`
	// Caveat is why the real peak may be higher. Its Cause is 0 if nothing suggests that.
	Caveat     Need        `json:"-"`
	OtherNodes *OtherNodes `json:"-"`
}

// answer puts the answer in place of everything that a person could apply.
func (e *evidence) answer(f *Fleet, q *WhatIf) {
	f.Approve, f.Apply, f.FirstStep, f.Steps = poller.Optional[int]{}, nil, nil, []fleet.Step{}
	f.CostChangePerMonth, f.Offer, f.WhatIf = poller.Optional[float64]{}, nil, &Answer{Today: f.Current}
	a, asked := f.WhatIf, e.under(q)
	if maximum := asked.settings.MaxReplicas; maximum > 0 {
		a.Maximum = poller.Known(maximum)
	}
	a.Peak = asked.sizer.peak(asked.basis, e.to.Location())
	switch threshold, limited := asked.sizer.capacity.MemoryBytes.Get(); {
	case e.lost() != 0:
		a.Need.Cause = e.lost()
	case f.Observed == 0:
		a.Need.Cause = LittleHistory
	case a.Peak == nil:
		a.Need.Cause = NoLimits
	case limited && asked.sizer.baseline >= threshold:
		a.Need.Cause = NodesTooSmall
	}
	if a.Need.Cause != 0 {
		return
	}

	// A schedule's size at this minute is nothing to start from, or to compare with.
	current, comparable := f.Current, f.CurrentKnown
	if f.Grounds.Schedule != nil {
		if current, comparable = 0, f.Grounds.Peak != nil; comparable {
			a.Today = e.carrying(f.Grounds.Peak, 0).Size
		}
	}
	if !asked.seenEnough() {
		a.Need = asked.carrying(a.Peak, 0)
		return
	}
	a.Need = asked.carrying(a.Peak, current)
	a.Nodes, a.MeanNodes = poller.Known(a.Need.Size), poller.Known(figure(asked.meanSize()))
	if price, ok := e.relativePrice(q).Get(); ok && comparable {
		a.CostChangePerMonth = e.monthlyCost(float64(a.Need.Size)*price - float64(a.Today))
	}
	if a.Caveat = cmp.Or(e.worstStrain(asked.basis.samples), asked.gap(a.Peak.AfterRemoval)); e.nodesWillNotHelp() {
		a.Caveat = e.present(NodesWillNotHelp)
	}
	a.OtherNodes = asked.otherNodes(asked.sizer, asked.basis.samples, a.Need.Size, a.Caveat.Cause == 0)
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
	if len(e.basis.samples) == 0 { // With idle eviction off, the whole period still gives an upper bound.
		asked.began = e.from
	}
	asked.basis = z.over(fleet.Between(e.samples, asked.began, e.to))
	return &asked
}

// meanSize follows the needs from sample to sample, within the fleet's bounds, as an autoscaler would.
func (e *evidence) meanSize() float64 {
	var size, sum, count int
	for i, atTarget := range e.basis.atTarget {
		if atTarget > 0 {
			size = e.settings.Bound(max(atTarget, min(size, e.basis.afterRemoval[i])), e.fleet.Size)
			size = max(size, e.minimum())
			sum, count = sum+size, count+1
		}
	}
	return float64(sum) / float64(count)
}

// relativePrice is what one of the question's nodes costs, in present ones. A node's price is taken to follow its memory.
func (e *evidence) relativePrice(q *WhatIf) poller.Optional[float64] {
	memory, resized := q.MemoryBytes.Get()
	switch present := e.fleet.Profile.NodeMemoryBytes.Or(0); {
	case !resized:
		return poller.Known(q.MemoryScale.Or(1))
	case present > 0:
		return poller.Known(float64(memory) / float64(present))
	}
	return poller.Optional[float64]{}
}

// OtherNodes is a size of node that would serve better than the present one.
type OtherNodes struct {
	// Nodes would carry the peak, if each had Factor times the memory, cap and CPUs.
	Nodes  int
	Factor float64
	// Saving is the share of the cost that they would save. It is 0 for nodes that only fit within the maximum.
	Saving float64
}

// otherNodes returns nodes that would serve better than count of the present ones, or nil.
func (e *evidence) otherNodes(z sizer, samples []fleet.Sample, count int, mayBeSmaller bool) *OtherNodes {
	const worthAChange = 0.25
	within := func(n int) bool { return e.settings.MaxReplicas == 0 || n <= e.settings.MaxReplicas }
	sized := func(factor float64, margin recommend.Margin) *OtherNodes {
		other, c := z, z.capacity
		if z.targets.CPU > 0 {
			c.MilliCPUs = c.MilliCPUs.Else(poller.Known(oneCore))
		}
		other.capacity.Cells, other.capacity.MemoryBytes, other.capacity.MilliCPUs = times(c.Cells, factor), times(c.MemoryBytes, factor), times(c.MilliCPUs, factor)
		return &OtherNodes{Nodes: max(other.most(samples, margin), e.minimum(), 1), Factor: factor}
	}
	if !within(count) {
		for _, factor := range []float64{2, 4, 8} {
			if other := sized(factor, recommend.ToAdd); within(other.Nodes) {
				return other
			}
		}
		return nil
	}
	// Smaller nodes are cheaper where the minimum leaves nodes idle, and larger ones where each node's own memory is much of the cost.
	var other *OtherNodes
	switch atMinimum := count == e.minimum(); {
	case atMinimum && mayBeSmaller:
		other = sized(0.5, recommend.ToRemove)
	case !atMinimum && z.baseline > 0:
		other = sized(2, recommend.ToRemove)
	default:
		return nil
	}
	if other.Saving = 1 - float64(other.Nodes)*other.Factor/float64(count); other.Saving < worthAChange || !within(other.Nodes) {
		return nil
	}
	return other
}
