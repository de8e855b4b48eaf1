package findings

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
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
		Severity: Warning,
		Detail: fmt.Sprintf("%s given %s to stop, and celld may take %s to hand its cells over",
			f.theseNodesAre(short), words.Span(worst.Pod.GracePeriod.Or(0)), words.Span(drain(worst))),
		Remedy: fmt.Sprintf("set the pod's terminationGracePeriodSeconds to %d; that replaces the pods", drain(worst)/time.Second+20),
	}
}
