package review

import (
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// worthAChange is the share of the cost that other nodes must come down to before they are worth a mention.
const worthAChange = 0.75

// suggestNodeSize says so where larger or smaller nodes would serve better than a count of the present ones.
func (e *evidence) suggestNodeSize(why *sentences, z sizer, count int, mayBeSmaller bool) {
	maximum := e.settings.MaxReplicas
	within := func(n int) bool { return maximum == 0 || n <= maximum }
	cheaper := func(n int, factor float64, words string) bool {
		share := float64(n) * factor / float64(count)
		if within(n) && share <= worthAChange {
			why.add("Nodes of %s the size would cost about %s less, since %d of them would carry the peak.", words, wholePercent(1-share), n)
			return true
		}
		return false
	}
	// Larger nodes are cheaper where each node's own memory is much of the cost, and smaller ones where the minimum leaves nodes idle.
	switch {
	case !within(count):
		for i, words := range []string{"twice", "four times", "eight times"} {
			if n := e.nodesOfSize(z, float64(int(2)<<i), recommend.ToAdd); within(n) {
				why.add("Larger nodes would fit within the maximum: %s of %s the size would carry the peak.", nodes(n), words)
				return
			}
		}
	case z.baseline > 0 && count <= e.nodesOfSize(z, 1, recommend.ToRemove) && cheaper(e.nodesOfSize(z, 2, recommend.ToRemove), 2, "twice"):
		why.add("Each node uses %s for itself, whatever its size.", report.Bytes(poller.Known(z.baseline)))
	case mayBeSmaller && count == e.settings.Bound(0, e.fleet.Size):
		cheaper(e.nodesOfSize(z, 0.5, recommend.ToRemove), 0.5, "half")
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
