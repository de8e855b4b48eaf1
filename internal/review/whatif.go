package review

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Answer is what one fleet would have taken under a [WhatIf].
type Answer struct {
	// Nodes carry the peak, whatever the Maximum. MeanNodes is what a fleet that followed all its advice would have averaged.
	Nodes     poller.Optional[int]     `json:"nodes"`
	MeanNodes poller.Optional[float64] `json:"meanNodes"`
	Maximum   poller.Optional[int]     `json:"maximum"`
	// CostChangePerMonth is against the fleet as it is now.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
	Headline           string                   `json:"headline"`
	Reason             string                   `json:"reason"`
}

// answer puts the answer in place of everything that a person could apply.
func (e *evidence) answer(f *Fleet, q *WhatIf) {
	f.Approve, f.Apply, f.FirstStep, f.Steps = poller.Optional[int]{}, nil, nil, []fleet.Step{}
	f.CostChangePerMonth, f.WhatIf = poller.Optional[float64]{}, &Answer{}
	a, z := f.WhatIf, e.sizer
	if bounds := q.Autoscale; bounds != nil {
		e = new(*e) // The fleet's details are of its real settings.
		e.settings.MinReplicas, e.settings.MaxReplicas = bounds.MinReplicas.Or(e.settings.MinReplicas), bounds.MaxReplicas.Or(e.settings.MaxReplicas)
		z.targets.Cells, z.targets.Memory = bounds.Target.Or(z.targets.Cells), bounds.Target.Or(z.targets.Memory)
	}
	if maximum := e.settings.MaxReplicas; maximum > 0 {
		a.Maximum = poller.Known(maximum)
	}
	z.scale, z.capacity.Cells = q.Scale, q.MaxResidentCells.Else(z.capacity.Cells)
	z.capacity.MemoryBytes = poller.Limits{MemoryBytes: q.MemoryBytes}.Threshold().Else(z.capacity.MemoryBytes)

	n := z.needs(e.samples)
	switch threshold, limited := z.capacity.MemoryBytes.Get(); {
	case !z.capacity.Known():
		a.Headline, a.Reason = "No answer: the nodes' limits are unknown", "Say how much memory each node has, or what its cell cap is."
		return
	case n.peak() == 0:
		a.Headline, a.Reason = "No answer: no load was recorded", "History has no figure for this period that the nodes' limits apply to."
		return
	case limited && z.baseline >= threshold:
		a.Headline = "No number of such nodes would do"
		a.Reason = fmt.Sprintf("Each node uses %s with no cells, and would shed at %s.", layout.Bytes(poller.Known(z.baseline)), layout.Bytes(z.capacity.MemoryBytes))
		return
	}

	var why sentences
	e.explainPeak(&why, &z, n)
	minimum := e.settings.Bound(0, f.Current)
	size := max(n.from(f.Current), minimum)
	if size > n.from(f.Current) {
		why.add("The fleet's minimum is %d.", minimum)
	} else if size > n.peak() {
		e.explainMargin(&why, &z, n, size)
	}
	a.Headline = nodes(size)
	if e.idleEvictionOff() {
		a.Headline = "At most " + a.Headline
	}
	if size > a.Maximum.Or(size) {
		a.Headline += fmt.Sprintf("; your maximum is %d", e.settings.MaxReplicas)
	}
	fewest, most, mean := e.autoscaled(n)
	a.Nodes, a.MeanNodes = poller.Known(size), poller.Known(figure(mean))
	costOf := func(float64) poller.Optional[float64] { return poller.Optional[float64]{} }
	if price, ok := e.relativePrice(&why, q).Get(); ok && f.CurrentKnown {
		costOf = func(nodes float64) poller.Optional[float64] { return e.monthlyCost(nodes*price - float64(f.Current)) }
	}
	a.CostChangePerMonth = costOf(float64(size))
	if q.Autoscale != nil && fewest < most {
		why.add("If it followed all its advice at once, as under an autoscaler, the fleet would run %d to %s, and %.1f on average%s.", fewest, nodes(most), mean,
			when(costOf(mean), func(change float64) string { return " (" + signedMoney(change, f.Currency) + " a month)" }))
	}
	e.suggestNodeSize(&why, z, size, e.qualify(&why, f, q))
	a.Reason = why.String()
}

// autoscaled follows the period's needs from sample to sample, within the fleet's bounds.
func (e *evidence) autoscaled(n needs) (fewest, most int, mean float64) {
	sizes, size := make([]int, 0, len(e.samples)), 0
	for i := range e.samples {
		if n.atTarget[i] > 0 {
			size = e.settings.Bound(settle(size, n.atTarget[i], n.afterRemoval[i]), e.fleet.Size)
			sizes, mean = append(sizes, size), mean+float64(size)
		}
	}
	return slices.Min(sizes), slices.Max(sizes), mean / float64(len(sizes))
}

// relativePrice is what one of the question's nodes costs, in present ones.
func (e *evidence) relativePrice(why *sentences, q *WhatIf) poller.Optional[float64] {
	memory, resized := q.MemoryBytes.Get()
	if !resized {
		return poller.Known(1.0)
	}
	why.add("This assumes celld's default threshold for that memory.")
	present := e.fleet.Profile.NodeMemoryBytes.Or(0)
	if !e.fleet.Profile.CostPerNodeHour.IsKnown() {
		return poller.Optional[float64]{}
	} else if present == 0 {
		why.add("The present nodes' memory is unknown, so the new ones cannot be priced.")
		return poller.Optional[float64]{}
	}
	why.add("The cost assumes that a node's price is in proportion to its memory, which is %s now.", layout.Bytes(poller.Known(present)))
	return poller.Known(float64(memory) / float64(present))
}

// qualify adds what could make an answer wrong, and reports whether nothing could make it too low.
func (e *evidence) qualify(why *sentences, f *Fleet, q *WhatIf) (sure bool) {
	if e.idleEvictionOff() {
		why.add("%s So fewer nodes may do.", idleCellsCount)
	}
	if q.MemoryBytes.IsKnown() && !q.MaxResidentCells.IsKnown() && e.sizer.capacity.Cells.IsKnown() {
		why.add("The cell cap stays at %s unless you ask about another.", layout.Count(e.sizer.capacity.Cells))
	}
	if q.MaxResidentCells.IsKnown() && !q.MemoryBytes.IsKnown() && !e.sizer.capacity.MemoryBytes.IsKnown() {
		why.add("The nodes' memory is unknown, so nothing shows that this many cells fit in it.")
	}
	switch gap := e.gap(slices.Max(e.needs.afterRemoval)); {
	case f.Coverage < leastCoverage:
		why.add("History shows the whole fleet for only %s of the period, so the real peak may be higher.", percent(f.Coverage))
	case e.nodesWillNotHelp():
		why.add("Live advice has found that more nodes do not help this fleet. Fix that before you rely on this answer.")
	case e.worstStrain(e.samples) != nil:
		why.add("The fleet was short of room at times, which hides demand, so the real peak may be higher.")
	case gap != "":
		why.add("%s", gap)
	default:
		return true
	}
	return false
}
