package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// thresholdNotInForce reports nodes that are above the threshold that advice
// assumes, and are not shedding. celld's own threshold must then be higher.
func thresholdNotInForce(f *fleet, _ suspicion) Finding {
	used := func(s suspect) uint64 { return s.State.PressureBytes().Or(0) }
	above := f.suspects(func(s suspect) bool {
		return s.State != nil && s.State.Shedding.Is(false) && s.Limits.Threshold().IsKnown() && used(s) > s.Limits.Threshold().Or(0)
	})
	if len(above) == 0 {
		return Finding{}
	}
	worst := worstOf(above, used)
	threshold := worst.Limits.Threshold().Or(0)
	found := Finding{
		Severity: Warning, Nodes: names(above),
		Detail: words.Sentences(f.theseNodesAre(above)+" past the memory threshold and not shedding cells, so the kernel may kill celld",
			fmt.Sprintf("%s uses %s, and should have begun to shed at %s", worst.among(above), words.Bytes(used(worst)), words.Bytes(threshold)),
			"either celld does not know of its limit, or the exporter was given the wrong one"),
		Fix: Fix{
			Advice:  "Check that the exporter has a node's real memory. If so, tell celld too, because it does not see systemd's MemoryMax.",
			Options: []Option{set(Threshold, threshold/mebibyte)},
		},
	}
	if f.Workload != nil {
		found.Fix = advise("if the pod's memory limit was changed in place, restart the pod, because celld reads the limit only when it starts",
			"if the image or a Secret sets CELLD_MAX_RSS_MB, give that value as resources.maxRSSMB in the fleet's entry")
	}
	return found
}
