package recommend

import (
	"fmt"
	"math"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// idleCPU is the level below which a CPU target allows a removal.
const idleCPU Percent = 35

// measureCPU asks for more nodes while the average is above its target. It allows a
// removal only below 35% and at most half the target.
func measureCPU(f *facts) reading {
	target := float64(f.targets.CPU)
	if target <= 0 {
		return reading{}
	}
	share, known := f.load.CPU.Get()
	if !known {
		return reading{unreadable: true}
	}
	// Rounding to celld's own precision keeps 70% from being a hair above 70%.
	used := math.Round(share*1e4) / 100
	r := gauged(f, used, target)
	floor := f.current
	if used < float64(idleCPU) && used <= target/2 {
		floor = int(math.Ceil(float64(f.current) * used / target))
	}
	r.toKeep, r.toRemove = max(r.toKeep, floor), max(r.toRemove, floor)
	r.unreadable = f.count(hidesCPU) > 0
	return r
}

func hidesCPU(s *poller.State) bool { return !s.CPUPercentX100.IsKnown() }

// busyShare is the mean share of CPU in use, where that is of the CPUs that the
// nodes really have and not of the default of one.
func busyShare(f *facts) poller.Optional[float64] {
	for node := range f.members() {
		if !node.Limits.MilliCPUs.IsKnown() {
			return poller.Optional[float64]{}
		}
	}
	return f.load.CPU
}

func describeCPU(f *facts, r *reading, t tense) string {
	switch {
	case f.targets.CPU <= 0:
		return "off: no cpuPercent target is set"
	case r.unreadable && r.nodes == 0:
		return words.Nodes(f.count(hidesCPU)) + " reported no CPU, which takes celld v0.4.1 and a bucket"
	}
	return fmt.Sprintf("CPU %s at %s on average, which %[1]s %[3]s the %[4]d%% target",
		t.are(1), words.Percent(f.load.CPU.Or(0)), side(r.nodes > 0), f.targets.CPU)
}
