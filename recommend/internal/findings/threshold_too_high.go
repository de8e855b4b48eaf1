package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// thresholdTooHigh reports a threshold, or a target, that leaves no margin.
func thresholdTooHigh(f *fleet, _ suspicion) Finding {
	share := func(s suspect) float64 {
		return float64(s.Limits.MaxRSSBytes.Or(0)) / float64(s.Limits.MemoryBytes.Or(0))
	}
	if high := f.suspects(func(s suspect) bool { return s.Limits.MemoryBytes.Or(0) > 0 && share(s) > 0.9 }); len(high) > 0 {
		worst := worstOf(high, share)
		memory := worst.Limits.MemoryBytes.Or(0)
		return Finding{
			Severity: Warning,
			Detail: fmt.Sprintf("%s set to shed only at %s, which is %s of %s, so a burst reaches the hard limit or the kernel's first",
				f.theseNodesAre(high), words.Bytes(worst.Limits.MaxRSSBytes.Or(0)), words.Percent(share(worst)), words.Bytes(memory)),
			Remedy: fmt.Sprintf("set CELLD_MAX_RSS_MB=%d%s", memory/5*4/mebibyte, f.toTakeEffect()),
		}
	}

	if target := f.UsualMemoryTarget; f.Threshold.IsKnown() && float64(target) > headroomShare*100 {
		found := Finding{
			Severity: Warning,
			Detail:   fmt.Sprintf("the memory target is %d%% of the threshold, and headroom ends at 80%%, so a node added for memory would stay unready", target),
			Remedy:   "set autoscaling.targets.memoryUtilization to 70",
		}
		if f.CellCap.IsKnown() { // The cap may well be reached first.
			found.Severity = Info
		}
		return found
	}

	if off := f.suspects(func(s suspect) bool { return s.Limits.MaxRSSBytes.Is(0) }); len(off) > 0 {
		return Finding{
			Severity: Info,
			Detail:   f.theseNodesAre(off) + " set never to shed, so only the kernel limits memory, by killing celld",
			Remedy:   "unset CELLD_MAX_RSS_MB to shed at 80% of memory" + f.toTakeEffect(),
		}
	}
	return Finding{}
}
