package findings

import (
	"cmp"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// advise is a fix that changes no setting of the nodes.
func advise(clauses ...string) Fix {
	return Fix{Advice: words.Sentences(clauses...)}
}

func set(setting Setting, value uint64) Option {
	return Option{Changes: []Change{{setting, value}}}
}

// and adds a change to an option.
func (o Option) and(setting Setting, value uint64) Option {
	o.Changes = append(slices.Clip(o.Changes), Change{setting, value})
	return o
}

// provided makes an option depend on a clause.
func (o Option) provided(clause string) Option {
	o.If = clause
	return o
}

// evictIdleCells turns idle eviction on, at five minutes.
func evictIdleCells() Option { return set(IdleEviction, IdleEvictionSeconds) }

// withoutIdleEviction is what is left under an owner that cannot turn it on.
const withoutIdleEviction = "Judge the load by latency, with a p95LatencyMs target, and not by how full the nodes are. " +
	"Ask the operator's maintainers for the field."

// moreMemory gives each node at least so many MiB, and a quarter more than it has.
func (f *fleet) moreMemory(node *poller.Node, mebibytes uint64) Option {
	mebibytes = max(mebibytes, roundedUp(1.25*float64(node.Limits.MemoryBytes.Or(0))))
	option := set(MemoryLimit, mebibytes)
	// celld derives its threshold from a container's limit, but never sees a systemd unit's.
	if node.Limits.MaxRSSBytes.Or(0) > 0 || f.Workload == nil {
		option = option.and(Threshold, usualThreshold(mebibytes))
	}
	return option
}

// higherThreshold gives a node a threshold of so many MiB, with more memory where that takes it.
func (f *fleet) higherThreshold(node *poller.Node, mebibytes uint64) Option {
	if memory := (mebibytes*5 + 3) / 4; memory > node.Limits.MemoryBytes.Or(0)/mebibyte {
		return f.moreMemory(node, memory)
	}
	return set(Threshold, mebibytes)
}

// usualThreshold is celld's default for an amount of memory.
func usualThreshold(memory uint64) uint64 { return memory * 4 / 5 }

const (
	// isolateCells is how many cells share one of celld's isolates.
	isolateCells = 32
	// descriptorsPerCell is celld's own budget.
	descriptorsPerCell = 8
	// usualDescriptors stands in for a limit on open files that no node reports.
	usualDescriptors = 65536
)

// usableCap lowers a cell cap to one that leaves every node descriptors to
// spare. From 32 up it is a multiple of 32, because any other can thrash.
func (f *fleet) usableCap(cells uint64) uint64 {
	for i := range f.Nodes {
		if state := f.Nodes[i].State; state != nil {
			limit := cmp.Or(state.FDLimit.Or(0), usualDescriptors)
			cells = min(cells, uint64(lowDescriptors*float64(limit/descriptorsPerCell)))
		}
	}
	if cells < isolateCells {
		return max(cells, 1)
	}
	return cells - cells%isolateCells
}
