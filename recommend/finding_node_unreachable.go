package recommend

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// silence is a node's run of failed polls.
type silence struct {
	since time.Time
	// expected is true if it began as a start or a restart does.
	expected bool
}

func (e *evaluation) noteSilence(s *silence, node *poller.Node, starting bool) {
	switch {
	case node.State != nil:
		*s = silence{}
	case s.since.IsZero():
		*s = silence{e.now, starting || e.pause.reason == ReasonRollout}
	}
}

// nodeUnreachable reports the nodes that have been silent for the scale-up window, by cause.
func nodeUnreachable(e *evaluation, soFar suspicion) Finding {
	silent := e.suspects(func(s suspect) bool {
		if s.Failure == nil || isLeaving(s.Node) {
			return false
		}
		lasting := soFar.alarming() || e.lasted(s.silence.since, e.settings.ScaleUp.Window)
		return e.once || s.member.misses >= 2 && (lasting || s.member.dead)
	})
	if len(silent) == 0 {
		return Finding{}
	}
	lost := slices.DeleteFunc(slices.Clone(silent), e.mayBeStarting)
	if len(lost) == 0 {
		return Finding{
			Severity: Info,
			Detail:   e.theseNodesAre(silent) + " not answering yet, after a start or a drain",
			Remedy:   fmt.Sprintf("wait: a node has %s to start", span(e.timeToStart())),
		}
	}

	f := Finding{Severity: Warning}
	if 2*len(lost) > e.load.Nodes {
		f.Severity = Critical
	}
	var details, remedies []string
	for _, group := range byCause(lost) {
		failure := group[0].Failure
		details = append(details, fmt.Sprintf("%s on %s (%s)", failure.Cause, namesOf(group), failure.Detail))
		if remedy := unreachableRemedy(failure.Cause, group[0].Pod != nil); !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	f.Detail = e.someNodesAre(len(lost)) + " not answering: " + strings.Join(details, "; ")
	f.Remedy = strings.Join(remedies, "; ")
	return f
}

// timeToStart is shorter for a fleet whose windows are.
func (e *evaluation) timeToStart() time.Duration {
	return min(longestBoot, e.settings.ScaleDown.Window*3/2)
}

func (e *evaluation) mayBeStarting(s suspect) bool {
	if !s.silence.expected || s.Pod != nil && s.Pod.Ready || e.lasted(s.silence.since, e.timeToStart()) {
		return false
	}
	return slices.Contains([]poller.Cause{
		poller.CauseRefused, poller.CauseRecovering, poller.CauseTimeout, poller.CauseReset, poller.CauseDNS, poller.CauseNetwork,
	}, s.Failure.Cause)
}

// byCause groups nodes by why their polls failed, the largest group first.
func byCause(nodes []suspect) [][]suspect {
	var groups [][]suspect
	for _, node := range nodes {
		i := slices.IndexFunc(groups, func(group []suspect) bool { return group[0].Failure.Cause == node.Failure.Cause })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], node)
	}
	slices.SortStableFunc(groups, func(a, b []suspect) int { return len(b) - len(a) })
	return groups
}

func unreachableRemedy(cause poller.Cause, inPod bool) string {
	switch cause {
	case poller.CauseRefused:
		return "start celld with CELLD_INTERNAL_ADDR set to the address that is polled: by default it listens on a random loopback port"
	case poller.CauseTimeout, poller.CauseNetwork, poller.CauseReset:
		if inPod {
			return "a NetworkPolicy or the mesh is the likely cause: 'celld-exporter manifest access' prints what lets the exporter in"
		}
		return "open the internal port to the exporter in any firewall between them, and see that celld is not frozen"
	case poller.CauseDNS:
		return "correct the host name, or remove the target if the node is gone"
	case poller.CauseUnauthorized:
		return "set the fleet's bearerTokenFile or, in a mesh, apply what 'celld-exporter manifest access' prints"
	case poller.CauseRecovering:
		return "let the node finish recovering its predecessor's log, which a restart would begin again, and see that it can reach the bucket"
	case poller.CauseNotCelld, poller.CauseRedirect:
		return "poll celld's internal listener (CELLD_INTERNAL_ADDR, often port 8081): on the public one, /state goes to the application"
	case poller.CauseStopped:
		return "celld's runtime has stopped inside a live process: read its log, and restart it"
	case poller.CauseLocal:
		return "the fault is on the exporter's side: check the target's address, the token file and the exporter's limit on open files"
	}
	return "look for a proxy between the exporter and celld's internal listener, and read celld's log"
}
