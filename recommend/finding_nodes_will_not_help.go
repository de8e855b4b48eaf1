package recommend

import "fmt"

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
		// A latch that comes and goes is one incident, and not a new one each time.
		if n.name == ReasonShedding || e.load.Shedding > 0 {
			f.Severity = Critical
		}
		if w := e.obs.Workload; w != nil && w.LimitsFixed && n.urgent {
			f.Remedy += e.toTakeEffect()
		}
		return f
	}
	return Finding{}
}
