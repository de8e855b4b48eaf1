package recommend

import (
	"fmt"
	"slices"
)

// nodesWillNotHelp reports the first signal that the policy has silenced.
func nodesWillNotHelp(e *evaluation, _ suspicion) Finding {
	for i := range e.needs {
		n := &e.needs[i]
		if n.futile == "" {
			continue
		}
		f := Finding{Severity: Warning, Detail: n.detail, Remedy: n.futile}
		if n.nodes == 0 {
			f.Detail = fmt.Sprintf("%s keeps coming back on %s", n.name, nodeCount(e.current))
		}
		if e.load.Shedding > 0 || n.name == ReasonShedding && e.shedLately() {
			f.Severity = Critical
		}
		if w := e.obs.Workload; w != nil && w.LimitsFixed && n.urgent {
			f.Remedy += e.toTakeEffect()
		}
		return f
	}
	return Finding{}
}

// shedLately makes one incident of a latch that comes and goes.
func (e *evaluation) shedLately() bool {
	return slices.ContainsFunc(e.state.reliefs, func(r relief) bool {
		return r.name == ReasonShedding && e.within(r.firedAt, e.settings.ScaleDown.Window)
	})
}
