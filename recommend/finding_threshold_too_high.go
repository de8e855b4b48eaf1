package recommend

import "fmt"

// thresholdTooHigh reports a threshold, or a target, that leaves no margin.
func thresholdTooHigh(e *evaluation, _ suspicion) Finding {
	share := func(s suspect) float64 {
		return float64(s.Limits.MaxRSSBytes.Or(0)) / float64(s.Limits.MemoryBytes.Or(0))
	}
	if high := e.suspects(func(s suspect) bool { return s.Limits.MemoryBytes.Or(0) > 0 && share(s) > 0.9 }); len(high) > 0 {
		worst := worstOf(high, share)
		memory := worst.Limits.MemoryBytes.Or(0)
		return Finding{
			Severity: Warning,
			Detail: fmt.Sprintf("%s set to shed only at %s, which is %s of %s, so a burst reaches the hard limit or the kernel's first",
				e.theseNodesAre(high), byteSize(worst.Limits.MaxRSSBytes.Or(0)), percent(share(worst)), byteSize(memory)),
			Remedy: fmt.Sprintf("set CELLD_MAX_RSS_MB=%d%s", memory/5*4/mebibyte, e.toTakeEffect()),
		}
	}

	if target := e.settings.Targets.Memory; e.load.Threshold.IsKnown() && float64(target) > headroomShare*float64(whole) {
		f := Finding{
			Severity: Warning,
			Detail:   fmt.Sprintf("the memory target is %d%% of the threshold, and headroom ends at 80%%, so a node added for memory would stay unready", target),
			Remedy:   "set autoscaling.targets.memoryUtilization to 70",
		}
		if e.load.CellCap.IsKnown() { // The cap may well be reached first.
			f.Severity = Info
		}
		return f
	}

	if off := e.suspects(func(s suspect) bool { return s.Limits.MaxRSSBytes.Is(0) }); len(off) > 0 {
		return Finding{
			Severity: Info,
			Detail:   e.theseNodesAre(off) + " set never to shed, so only the kernel limits memory, by killing celld",
			Remedy:   "unset CELLD_MAX_RSS_MB to shed at 80% of memory" + e.toTakeEffect(),
		}
	}
	return Finding{}
}
