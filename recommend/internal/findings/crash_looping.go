package findings

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// loopRestarts within a crash window make a loop.
const loopRestarts = 3

// restarts follows one node's process.
type restarts struct {
	// count is the pod's.
	count poller.Optional[uint64]
	// recent counts those in the crash window that no drain announced.
	recent window.Tally
	// foundDown is true while a pod that had restarted before it was first seen has yet to be ready.
	foundDown bool
}

// crashWindow holds several of the kubelet's longest back-offs, which are 5m.
func (f *fleet) crashWindow() time.Duration { return 3 * f.DownWindow }

// noteCrashes counts a pod's restarts or, without a pod, a new process that no drain announced.
func (f *fleet) noteCrashes(r *restarts, node *poller.Node, unannounced bool) {
	var crashes uint64
	if pod := node.Pod; pod != nil {
		before, known := r.count.Get()
		r.count = poller.Known(pod.Restarts)
		r.foundDown = !pod.Ready && !pod.Terminating && node.State == nil && pod.Restarts >= restartsInLoop(node) && (r.foundDown || !known)
		if known && pod.Restarts > before {
			crashes = pod.Restarts - before
		} else if pod.Restarts < before {
			r.recent = nil // The pod was replaced.
		}
	} else if unannounced {
		crashes = 1
	}
	r.recent = r.recent.Next(false, f.Now, f.crashWindow())
	for range min(crashes, window.TallySlots) {
		r.recent = r.recent.Next(true, f.Now, f.crashWindow())
	}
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
func crashLooping(f *fleet, soFar suspicion) Finding {
	span := f.crashWindow()
	recent := func(s suspect) int { return s.restarts.recent.Since(f.Now.Add(-span)) }
	looping := f.suspects(func(s suspect) bool {
		// A loop that is fast enough to be raised restarts in every half window.
		lately := s.restarts.recent.Since(f.Now.Add(-span/2)) > 0
		return s.restarts.foundDown || lately && (uint64(recent(s)) >= restartsInLoop(s.Node) || soFar.raised && recent(s) > 1)
	})
	if len(looping) == 0 {
		return Finding{}
	}

	worst := worstOf(looping, recent)
	evidence := fmt.Sprintf("%s restarted %s within %s", worst.among(looping), words.Counted(recent(worst), "time"), words.Duration(span))
	if worst.restarts.foundDown {
		evidence = fmt.Sprintf("%s has restarted %s, and is down", worst.among(looping), words.Counted(worst.Pod.Restarts, "time"))
	}
	found := Finding{Severity: Critical, Nodes: names(looping), Detail: words.Sentences(f.theseNodesAre(looping)+" restarting again and again", evidence)}
	if isSelfFenced(worst.Node) {
		found.Detail += " It last fenced itself (exit code 3), which celld does when it cannot renew its lease."
		found.Fix = advise("check the bucket's latency and credentials", "check that the node is not starved of CPU")
		return found
	}
	found.Fix = advise("read why it ended in celld's log")
	killed := "if the kernel killed it for memory"
	if worst.Pod != nil {
		found.Fix, killed = advise("read why it ended, in the log of the pod's previous container"), "if it was OOMKilled"
	}
	if worst.Limits.MemoryBytes.Or(0) == 0 {
		found.Fix.Advice += " " + words.Sentences(killed+", give it more memory, or keep its memory threshold at 80% of its memory or less")
	} else {
		found.Fix.Options = []Option{f.moreMemory(worst.Node, 0).provided(killed)}
	}
	return found
}
