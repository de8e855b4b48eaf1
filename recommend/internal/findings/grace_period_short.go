package findings

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// defaultDrainTime is celld's default for CELLD_SHUTDOWN_TOTAL_MS.
const defaultDrainTime = 40 * time.Second

// gracePeriodShort reports pods that Kubernetes would kill before celld has handed their cells over.
func gracePeriodShort(f *fleet, _ suspicion) Finding {
	drain := func(s suspect) time.Duration { return s.Pod.DrainTime.Or(defaultDrainTime) }
	short := f.suspects(func(s suspect) bool { return s.Pod != nil && s.Pod.GracePeriod.Or(drain(s)) < drain(s) })
	if len(short) == 0 {
		return Finding{}
	}
	worst := worstOf(short, drain)
	return Finding{
		Severity: Warning, Nodes: names(short),
		Detail: words.Sentences(f.theseNodesAre(short)+" given "+words.Duration(worst.Pod.GracePeriod.Or(0))+" to stop",
			"handing cells over may take "+words.Duration(drain(worst))+", so Kubernetes may kill celld before it has finished"),
		Fix: Fix{
			Options:   []Option{set(GracePeriod, uint64(drain(worst)/time.Second)+20)},
			Otherwise: "Restart and remove nodes at quiet hours, when a drain is quick.",
		},
	}
}
