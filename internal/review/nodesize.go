package review

import (
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// worthAChange is the share of the cost that other nodes must come down to before they are worth a mention.
const worthAChange = 0.7

// suggestNodeSize says so where larger or smaller nodes would serve better than a count of the present ones.
func (e *evidence) suggestNodeSize(why *sentences, z sizer, count int, mayBeSmaller bool) {
	maximum := e.settings.MaxReplicas
	for _, other := range []struct {
		factor float64
		words  string
	}{{2, "twice"}, {4, "four times"}, {8, "eight times"}, {0.5, "half"}} {
		margin := recommend.ToAdd
		if other.factor < 1 {
			margin = recommend.ToRemove
		}
		if other.factor < 1 && !mayBeSmaller {
			continue
		}
		n := e.nodesOfSize(z, other.factor, margin)
		switch {
		case maximum > 0 && n > maximum:
		case maximum > 0 && count > maximum:
			why.add("Larger nodes would fit within the maximum: %s of %s the size would carry the peak.", nodes(n), other.words)
			return
		case float64(n)*other.factor <= worthAChange*float64(count) && count <= max(e.settings.Bound(0, e.fleet.Size), e.nodesOfSize(z, 1, margin)):
			why.add("Nodes of %s the size would cost about %s less, since %d of them would carry the peak.",
				other.words, wholePercent(1-float64(n)*other.factor/float64(count)), n)
			return
		}
	}
}

// nodesOfSize returns how many nodes the peak takes, if each has factor times the memory, cap and CPUs.
func (e *evidence) nodesOfSize(z sizer, factor float64, margin recommend.Margin) int {
	onto := z.capacity
	if z.targets.CPU > 0 {
		onto.MilliCPUs = onto.MilliCPUs.Else(poller.Known[uint64](1000))
	}
	onto.Cells, onto.MemoryBytes, onto.MilliCPUs = times(onto.Cells, factor), times(onto.MemoryBytes, factor), times(onto.MilliCPUs, factor)
	most := e.settings.Bound(0, e.fleet.Size)
	for i := range e.samples {
		most = max(most, onto.Size(z.load(&e.samples[i], margin), z.targets, margin).Nodes().Or(0))
	}
	return most
}
