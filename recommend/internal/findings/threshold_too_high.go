package findings

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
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
			Severity: Warning, Nodes: names(high),
			Detail: words.Sentences(
				fmt.Sprintf("%s set to shed cells only at %s, which is %s of %s", f.theseNodesAre(high),
					words.Bytes(worst.Limits.MaxRSSBytes.Or(0)), words.Percent(share(worst)), words.Bytes(memory)),
				"a burst could get celld killed before it sheds"),
			Fix: shedInTime(worst.Node),
		}
	}

	if target := f.UsualMemoryTarget; f.Threshold.IsKnown() && !f.GateOff && float64(target) > roster.HeadroomShare*100 {
		found := Finding{
			Severity: Warning,
			Detail: words.Sentences(fmt.Sprintf("the memory target is %d%% of the threshold, so advice to add a node comes too late", target),
				"a new node stays unready while any other is above 80%"),
			Fix: advise("remove autoscaling.targets.memoryUtilization from the exporter's configuration, or set it to 60"),
		}
		if f.CellCap.IsKnown() { // The cap may well be reached first.
			found.Severity = Info
		}
		return found
	}

	if off := f.suspects(func(s suspect) bool { return s.Limits.MaxRSSBytes.Is(0) }); len(off) > 0 {
		return Finding{
			Severity: Info, Nodes: names(off),
			Detail: words.Sentences(f.theseNodesAre(off)+" set never to shed cells", "when memory runs out, the kernel kills celld"),
			Fix:    shedInTime(off[0].Node),
		}
	}
	return Finding{}
}

func shedInTime(node *poller.Node) Fix {
	memory := node.Limits.MemoryBytes.Or(0) / mebibyte
	if memory == 0 {
		return advise("set CELLD_MAX_RSS_MB to 80% of a node's memory", "that takes a restart")
	}
	return Fix{Options: []Option{set(Threshold, usualThreshold(memory))}, Otherwise: "Add nodes well before memory runs short."}
}
