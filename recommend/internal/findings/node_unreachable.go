package findings

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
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
			Severity: Info, Nodes: names(silent),
			Detail: words.Sentences(f.theseNodesAre(silent) + " not answering yet, after a start or a drain"),
			Fix:    advise("wait", "this becomes a warning if it lasts "+words.Duration(f.timeToStart())),
		}
	}

	found := Finding{Severity: Warning, Nodes: names(lost)}
	if 2*len(lost) > len(f.Nodes) {
		found.Severity = Critical
	}
	details := []string{words.SomeNodes(len(lost), len(f.Nodes)) + words.Agreeing(len(lost), " is", " are") + " not answering"}
	var advice, underOperator []string
	for _, group := range byCause(lost) {
		details = append(details, fmt.Sprintf("polling %s failed: %s", namesOf(group), group[0].Failure.Detail))
		text := words.Sentences(f.howToReach(group[0].Node)...)
		if slices.Contains(advice, text) {
			continue
		}
		advice = append(advice, text)
		if group[0].Failure.Cause == poller.CauseRefused { // An operator sets the listener itself.
			text = "check that celld is running, and read its log"
		}
		underOperator = append(underOperator, text)
	}
	found.Detail, found.Fix = words.Sentences(details...), advise(advice...)
	found.Fix.UnderOperator = words.Sentences(underOperator...)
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

func (f *fleet) howToReach(node *poller.Node) []string {
	switch node.Failure.Cause {
	case poller.CauseRefused:
		return f.howToListen(node)
	case poller.CauseTimeout, poller.CauseNetwork, poller.CauseReset:
		if node.Pod != nil {
			return []string{"run 'celld-exporter manifest access', and apply what it prints", "a NetworkPolicy or the mesh is the likely cause"}
		}
		return []string{"open the node's internal port to the exporter in any firewall between them", "if it is open, check that celld is not frozen"}
	case poller.CauseDNS:
		return []string{"correct the host name, or remove the target if the node is gone"}
	case poller.CauseUnauthorized:
		if node.Pod != nil {
			return []string{"in a mesh, run 'celld-exporter manifest access', and apply what it prints", "if celld wants a token, set the fleet's bearerTokenFile"}
		}
		return []string{"put the token that the node wants in a file, and name that as the fleet's bearerTokenFile"}
	case poller.CauseRecovering:
		return []string{"let the node finish recovering its predecessor's log", "a restart would begin that again", "check that it can reach the bucket"}
	case poller.CauseNotCelld, poller.CauseRedirect:
		return []string{"poll celld's internal listener (CELLD_INTERNAL_ADDR, often port 8081)", "on the public port, /state goes to your application"}
	case poller.CauseStopped:
		return []string{"read celld's log, and restart the node", "its process is alive, but its runtime has stopped"}
	case poller.CauseLocal:
		return []string{"check the target's address, the token file and the exporter's own limit on open files", "the fault is on the exporter's side"}
	}
	return []string{"look for a proxy between the exporter and celld's internal listener", "if there is none, read celld's log"}
}

// howToListen names both settings, because celld does not start on an address other than loopback without CELLD_ADVERTISE.
func (f *fleet) howToListen(node *poller.Node) []string {
	const running = "check that celld is running"
	host, port, err := net.SplitHostPort(node.Address)
	if err != nil {
		port = "8081"
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if address, _ := netip.ParseAddr(host); node.Pod == nil && address.IsLoopback() {
		return []string{running, "if it is, restart it with CELLD_INTERNAL_ADDR=" + net.JoinHostPort(host, port), "by default it picks a random port",
			"in Docker, use the host's network, or listen on 0.0.0.0 with CELLD_ADVERTISE set and publish the port"}
	}
	return []string{running,
		"if it is, restart it with both CELLD_INTERNAL_ADDR=0.0.0.0:" + port + " and CELLD_ADVERTISE set to the private address at which peers reach that port",
		"it does not start with only the first", "by default it listens on a random loopback port"}
}
