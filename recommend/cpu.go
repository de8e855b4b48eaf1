package recommend

import (
	"fmt"
	"math"

	"github.com/celld-exporter/celld-exporter/poller"
)

// idleCPU is the level below which CPU allows a removal.
const idleCPU Percent = 35

// cpu asks for one more node while the average is above its target. It allows a
// removal only below 35% and at most half the target.
func cpu(e *evaluation) reading {
	const ifUnread = "run celld v0.4.1 or later with a bucket, or remove the fleet's cpuPercent target"
	target := float64(e.targets.CPU)
	if target <= 0 {
		return reading{detail: "off: no cpuPercent target is set"}
	}
	share, known := e.load.CPU.Get()
	if !known {
		return reading{ifUnread: ifUnread, detail: "no node reports its CPU, which takes celld v0.4.1 and a bucket"}
	}
	// Rounding to celld's own precision keeps 70% from being a hair above 70%.
	used := math.Round(share*1e4) / 100
	r := e.gauge(used, target, func(side string) string {
		return fmt.Sprintf("CPU averages %s, %s the %d%% target", percent(share), side, e.targets.CPU)
	})

	floor := e.current
	if used < float64(idleCPU) && used <= target/2 {
		floor = int(math.Ceil(float64(e.current) * used / target))
	}
	r.toKeep, r.toRemove = max(r.toKeep, floor), max(r.toRemove, floor)
	if silent := e.count(func(s *poller.State) bool { return !s.CPUPercentX100.IsKnown() }); silent > 0 {
		r.ifUnread = ifUnread
		r.detail += ", without " + nodeCount(silent) + " that reported no CPU"
	}
	return r
}

// busyShare is the mean share of CPU in use, where that is of the CPUs that the
// nodes really have and not of the default of one.
func (e *evaluation) busyShare() poller.Optional[float64] {
	for i := range e.obs.Snapshot.Nodes {
		if !e.obs.Snapshot.Nodes[i].Limits.MilliCPUs.IsKnown() {
			return poller.Optional[float64]{}
		}
	}
	return e.load.CPU
}
