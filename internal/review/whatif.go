package review

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Answer is what one fleet would have taken under a [WhatIf].
type Answer struct {
	// Nodes carry the peak, whatever the Maximum. MeanNodes is what a fleet that followed all its advice would have averaged.
	Nodes     poller.Optional[int]     `json:"nodes"`
	MeanNodes poller.Optional[float64] `json:"meanNodes"`
	Maximum   poller.Optional[int]     `json:"maximum"`
	// CostChangePerMonth is against the fleet as it is now or, if it follows a schedule, as its real load would be sized.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
	Headline           string                   `json:"headline"`
	Reason             string                   `json:"reason"`
}

// answer puts the answer in place of everything that a person could apply.
func (e *evidence) answer(f *Fleet, q *WhatIf) {
	f.Approve, f.Apply, f.FirstStep, f.Steps = poller.Optional[int]{}, nil, nil, []fleet.Step{}
	f.CostChangePerMonth, f.WhatIf = poller.Optional[float64]{}, &Answer{}
	a, z, actual := f.WhatIf, e.sizer, e
	if lack, why := e.lost(); lack != "" {
		a.Headline, a.Reason = "No answer: "+lack, why.String()
		return
	}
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
		a.Reason = fmt.Sprintf("Each node uses %s with no cells, and would shed at %s.", report.Bytes(poller.Known(z.baseline)), report.Bytes(z.capacity.MemoryBytes))
		return
	case f.Coverage < leastCoverage:
		e.answerInPart(f, &z, n)
		return
	}

	var why sentences
	e.explainPeak(&why, &z, n)
	size := e.fixedSize(n)
	if size > e.carrying(n) {
		why.add("The fleet's minimum is %d.", size)
	} else if size > n.peak() {
		e.explainMargin(&why, &z, n, size)
	}
	a.Headline = nodes(size)
	if e.idleEvictionOff() {
		a.Headline = "At most " + a.Headline
	}
	// before and meanBefore are what the answer's two costs are set against.
	before, meanBefore, canCompare := f.Current, float64(f.Current), f.CurrentKnown
	if onSchedule(&e.fleet) {
		if canCompare = actual.needs.peak() > 0; canCompare {
			before = actual.fixedSize(actual.needs)
			_, _, meanBefore = actual.autoscaled(actual.needs)
			a.Headline += fmt.Sprintf(" at the peak, against %d today", before)
			why.add("The fleet follows a schedule, so its size at this minute is nothing to compare with. "+
				"The comparison is with a fixed %s, which its real peak needs.", nodes(before))
		}
	}
	a.Headline += a.overMaximum(size)
	fewest, most, mean := e.autoscaled(n)
	a.Nodes, a.MeanNodes = poller.Known(size), poller.Known(figure(mean))
	costOf := func(_, _ float64) poller.Optional[float64] { return poller.Optional[float64]{} }
	if price, ok := e.relativePrice(&why, q).Get(); ok && canCompare {
		costOf = func(nodes, before float64) poller.Optional[float64] { return e.monthlyCost(nodes*price - before) }
	}
	a.CostChangePerMonth = costOf(float64(size), float64(before))
	if q.Autoscale != nil && fewest < most {
		why.add("If it followed all its advice at once, as under an autoscaler, the fleet would run %d to %s, and %.1f on average%s.", fewest, nodes(most), mean,
			when(costOf(mean, meanBefore), func(change float64) string { return " (" + signedMoney(change, f.Currency) + " a month)" }))
	}
	e.suggestNodeSize(&why, z, size, e.qualify(&why, q))
	a.Reason = why.String()
}

// answerInPart is for a fleet whose peak may have gone unseen. What was seen can show a need for more nodes, and never for fewer.
func (e *evidence) answerInPart(f *Fleet, z *sizer, n needs) {
	var why sentences
	e.explainCoverage(&why, f.Coverage)
	a := f.WhatIf
	a.Headline = "No answer: there is too little history"
	if n.peak() > f.Current && !e.idleEvictionOff() {
		a.Headline = "At least " + nodes(n.peak()) + a.overMaximum(n.peak())
		e.explainPeak(&why, z, n)
		why.add("The real peak may be higher.")
	}
	a.Reason = why.String()
}

// overMaximum is the end of a headline, for a size that the fleet may not have.
func (a *Answer) overMaximum(size int) string {
	if maximum := a.Maximum.Or(size); size > maximum {
		return fmt.Sprintf("; your maximum is %d", maximum)
	}
	return ""
}

// carrying returns the size that carries the peak. Under a schedule it does not depend on the size at this minute.
func (e *evidence) carrying(n needs) int {
	if onSchedule(&e.fleet) {
		return n.peak()
	}
	return n.from(e.fleet.Size)
}

// fixedSize is that size, or the fleet's minimum.
func (e *evidence) fixedSize(n needs) int {
	return max(e.carrying(n), e.settings.Bound(0, e.fleet.Size))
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
	why.add("The cost assumes that a node's price is in proportion to its memory, which is %s now.", report.Bytes(poller.Known(present)))
	return poller.Known(float64(memory) / float64(present))
}

// qualify adds what could make an answer wrong, and reports whether nothing could make it too low.
func (e *evidence) qualify(why *sentences, q *WhatIf) (sure bool) {
	if e.idleEvictionOff() {
		why.add("%s So fewer nodes may do.", idleCellsCount)
	}
	if q.MemoryBytes.IsKnown() && !q.MaxResidentCells.IsKnown() && e.sizer.capacity.Cells.IsKnown() {
		why.add("The cell cap stays at %s unless you ask about another.", report.Count(e.sizer.capacity.Cells))
	}
	if q.MaxResidentCells.IsKnown() && !q.MemoryBytes.IsKnown() && !e.sizer.capacity.MemoryBytes.IsKnown() {
		why.add("The nodes' memory is unknown, so nothing shows that this many cells fit in it.")
	}
	switch gap := e.gap(slices.Max(e.needs.afterRemoval)); {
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
