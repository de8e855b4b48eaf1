package findings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
	"github.com/celld-exporter/celld-exporter/recommend/internal/words"
)

// silence is a node's run of failed polls.
type silence struct {
	since time.Time
	// expected is true if it began as a start or a restart does.
	expected bool
}

func (f *fleet) noteSilence(s *silence, node *poller.Node, starting bool) {
	switch {
	case node.State != nil:
		*s = silence{}
	case s.since.IsZero():
		*s = silence{f.Now, starting || f.Rollout}
	}
}

// nodeUnreachable reports the nodes that have been silent for the scale-up window, by cause.
func nodeUnreachable(f *fleet, soFar suspicion) Finding {
	silent := f.suspects(func(s suspect) bool {
		if s.Failure == nil || roster.IsLeaving(s.Node) {
			return false
		}
		lasting := soFar.alarming() || f.Lasted(s.silence.since, f.UpWindow)
		return f.Once || s.member.Misses >= 2 && (lasting || s.member.Dead)
	})
	if len(silent) == 0 {
		return Finding{}
	}
	lost := slices.DeleteFunc(slices.Clone(silent), f.mayBeStarting)
	if len(lost) == 0 {
		return Finding{
			Severity: Info,
			Detail:   f.theseNodesAre(silent) + " not answering yet, after a start or a drain",
			Remedy:   fmt.Sprintf("wait: a node has %s to start", words.Span(f.timeToStart())),
		}
	}

	found := Finding{Severity: Warning}
	if 2*len(lost) > len(f.Nodes) {
		found.Severity = Critical
	}
	var details, remedies []string
	for _, group := range byCause(lost) {
		failure := group[0].Failure
		details = append(details, fmt.Sprintf("%s on %s (%s)", failure.Cause, namesOf(group), failure.Detail))
		if remedy := unreachableRemedy(failure.Cause, group[0].Pod != nil); !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	found.Detail = f.someNodesAre(len(lost)) + " not answering: " + strings.Join(details, "; ")
	found.Remedy = strings.Join(remedies, "; ")
	return found
}

// timeToStart is shorter for a fleet whose windows are.
func (f *fleet) timeToStart() time.Duration {
	return min(roster.LongestBoot, f.DownWindow*3/2)
}

func (f *fleet) mayBeStarting(s suspect) bool {
	if !s.silence.expected || s.Pod != nil && s.Pod.Ready || f.Lasted(s.silence.since, f.timeToStart()) {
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
