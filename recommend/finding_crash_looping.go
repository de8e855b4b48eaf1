package recommend

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// loopRestarts within a crash window make a loop.
const loopRestarts = 3

// restarts follows one node's process.
type restarts struct {
	// count is the pod's. Without one, a restart shows only in celld's counters, such as publishes, going down.
	count     poller.Optional[uint64]
	publishes uint64
	// recent counts those in the crash window that no drain announced.
	recent tally
	// foundDown is true while a pod that had restarted before it was first seen has yet to be ready.
	foundDown bool
}

// crashWindow holds several of the kubelet's longest back-offs, which are 5m.
func (e *evaluation) crashWindow() time.Duration { return 3 * e.settings.ScaleDown.Window }

// noteRestart reports whether the node's process is new since the last poll.
func (e *evaluation) noteRestart(r *restarts, node *poller.Node, announced bool) bool {
	var restarted bool
	var crashes uint64
	if node.State != nil {
		before := r.publishes
		r.publishes = node.State.Publishes.Or(before)
		restarted = r.publishes < before
	}
	if pod := node.Pod; pod != nil {
		before, known := r.count.Get()
		r.count = poller.Known(pod.Restarts)
		r.foundDown = !pod.Ready && !pod.Terminating && node.State == nil && pod.Restarts >= restartsInLoop(node) && (r.foundDown || !known)
		if known && pod.Restarts > before {
			crashes, restarted = pod.Restarts-before, true
		} else if pod.Restarts < before {
			r.recent = nil // The pod was replaced.
		}
	} else if restarted && !announced {
		crashes = 1
	}
	r.recent = r.recent.next(false, e.now, e.crashWindow())
	for range min(crashes, tallySlots) {
		r.recent = r.recent.next(true, e.now, e.crashWindow())
	}
	return restarted
}

func isSelfFenced(node *poller.Node) bool { return node.Pod != nil && node.Pod.SelfFenced }

// restartsInLoop is lower for a node that fences itself, which no person does to it.
func restartsInLoop(node *poller.Node) uint64 {
	if isSelfFenced(node) {
		return loopRestarts - 1
	}
	return loopRestarts
}

// crashLooping reports the nodes whose process keeps ending.
func crashLooping(e *evaluation, soFar suspicion) Finding {
	window := e.crashWindow()
	recent := func(s suspect) int { return s.restarts.recent.since(e.now.Add(-window)) }
	looping := e.suspects(func(s suspect) bool {
		// A loop that is fast enough to be raised restarts in every half window.
		lately := s.restarts.recent.since(e.now.Add(-window/2)) > 0
		return s.restarts.foundDown || lately && (uint64(recent(s)) >= restartsInLoop(s.Node) || soFar.raised && recent(s) > 1)
	})
	if len(looping) == 0 {
		return Finding{}
	}

	worst := worstOf(looping, recent)
	evidence := fmt.Sprintf("%s restarted %s within %s", worst.among(looping), counted(recent(worst), "time"), span(window))
	if worst.restarts.foundDown {
		evidence = fmt.Sprintf("%s has restarted %s, and is down", worst.among(looping), counted(worst.Pod.Restarts, "time"))
	}
	f := Finding{Severity: Critical, Detail: e.theseNodesAre(looping) + " restarting again and again: " + evidence}
	switch {
	case isSelfFenced(worst.Node):
		f.Detail += "; it last fenced itself (exit code 3)"
		f.Remedy = "celld fences itself when it cannot renew its lease: check the bucket's latency and credentials, and that the node is not starved of CPU"
	case worst.Pod != nil:
		f.Remedy = "read why it ended with 'kubectl logs --previous'; if it was OOMKilled, raise its memory limit, or set CELLD_MAX_RSS_MB to 80% of it or less"
	default:
		f.Remedy = "read why it ended in celld's log; if the kernel killed it, give it more memory, or set CELLD_MAX_RSS_MB to 80% of its memory or less"
	}
	return f
}
