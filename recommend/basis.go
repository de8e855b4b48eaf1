package recommend

import "github.com/celld-exporter/celld-exporter/poller"

// basis is what needs are counted against. Counts on different bases do not compare.
type basis struct {
	targets            Targets
	minimum            int
	cellCap, threshold poller.Optional[uint64]
}

// noteBasis forgets the needs that were counted against other targets or limits.
func (e *evaluation) noteBasis() {
	if e.load.Nodes == 0 {
		return
	}
	now := basis{e.targets, e.settings.MinReplicas, e.load.CellCap, e.load.Threshold}
	if before := e.state.basis; before != now && before != (basis{}) {
		e.state.addition.recent = nil
		e.state.calm.since = e.now
	}
	e.state.basis = now
}
