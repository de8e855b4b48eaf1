package findings

import (
	"cmp"

	"github.com/celld-exporter/celld-exporter/internal/remedy"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// forOwner puts a finding's remedy in words. A warning that the fleet's owner
// gives nobody a way to clear is only worth knowing.
func (f *fleet) forOwner(found Finding) Finding {
	if found.Severity == "" {
		return found
	}
	var possible bool
	if found.Remedy, possible = found.fix.For(f.Owner); !possible && found.Severity == Warning {
		found.Severity = Info
	}
	return found
}

// advise is a remedy that changes no setting of the nodes, and so is the same under every owner.
func advise(clauses ...string) remedy.Remedy {
	return remedy.Remedy{Advice: words.Sentences(clauses...)}
}

func set(setting remedy.Setting, value uint64) remedy.Option {
	return remedy.Option{{Setting: setting, Value: value}}
}

// evictIdleCells turns idle eviction on, at five minutes.
func evictIdleCells() remedy.Option { return set(remedy.IdleEviction, 300) }

// withoutIdleEviction is what is left under an owner that cannot turn it on.
const withoutIdleEviction = "Judge the load by latency, with a p95LatencyMs target, and not by how full the nodes are. " +
	"Ask the operator's maintainers for the field."

// moreMemory gives each node at least so many MiB, and a quarter more than it has.
func (f *fleet) moreMemory(node *poller.Node, mebibytes uint64) remedy.Option {
	mebibytes = max(mebibytes, roundedUp(1.25*float64(node.Limits.MemoryBytes.Or(0))))
	option := set(remedy.Memory, mebibytes)
	// celld derives its threshold from a container's limit, but never sees a systemd unit's.
	if node.Limits.MaxRSSBytes.Or(0) > 0 || f.Owner == nil {
		option = append(option, set(remedy.Threshold, usualThreshold(mebibytes))...)
	}
	return option
}

// higherThreshold gives a node a threshold of so many MiB, with more memory where that takes it.
func (f *fleet) higherThreshold(node *poller.Node, mebibytes uint64) remedy.Option {
	if memory := (mebibytes*5 + 3) / 4; memory > node.Limits.MemoryBytes.Or(0)/mebibyte {
		return f.moreMemory(node, memory)
	}
	return set(remedy.Threshold, mebibytes)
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

// kubectl returns a command for the fleet's namespace, or nothing where that is unknown.
func (f *fleet) kubectl(args ...string) string {
	if f.Owner == nil || f.Owner.Namespace == "" {
		return ""
	}
	return remedy.Kubectl(f.Owner.Namespace, args...)
}
