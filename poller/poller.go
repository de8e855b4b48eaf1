// Package poller fetches /state from celld nodes and turns a fleet's answers
// into a [Snapshot].
//
// The port that serves /state also stops the node and evicts its cells. So the
// only request ever sent is GET /state: no caller can choose a path, and no
// redirect or proxy is followed.
package poller

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/sync/semaphore"
)

// Options configure a [Poller]. The zero value is usable.
type Options struct {
	// Timeout bounds each poll, body and retry included. The default is 5 s.
	Timeout time.Duration
	// MaxConnections bounds the connections open at once: half for polls, and
	// half kept between polls. The default is one for every node.
	MaxConnections int
}

// Poller polls nodes. It is safe for concurrent use, and has at most one
// request in flight to each address, because celld builds /state on the thread
// that also renews its lease.
type Poller struct {
	timeout   time.Duration
	transport *http.Transport
	// A dropped connection is tried once more, but not that of a suspect node,
	// so that a sick node is sent no more requests than a healthy one.
	client, suspectClient *retryablehttp.Client
	// inFlight bounds the polls. Those of suspect nodes must acquire
	// suspectsInFlight too, so that hung nodes cannot hold every connection.
	inFlight, suspectsInFlight *semaphore.Weighted
}

// New returns a Poller. Call [Poller.Close] when done with it.
func New(opts Options) *Poller {
	timeout := cmp.Or(opts.Timeout, 5*time.Second)
	half := max(cmp.Or(opts.MaxConnections, math.MaxInt32)/2, 1)
	transport := newTransport(timeout, half)
	return &Poller{
		timeout:          timeout,
		transport:        transport,
		client:           newClient(transport, 1),
		suspectClient:    newClient(transport, 0),
		inFlight:         semaphore.NewWeighted(int64(half)),
		suspectsInFlight: semaphore.NewWeighted(int64(max(half/2, 1))),
	}
}

// Close closes the connections kept between polls.
func (p *Poller) Close() { p.transport.CloseIdleConnections() }

// Poll polls all targets at once, and returns when each has answered, failed or
// timed out. A target whose name or address was already listed is dropped.
// previous is the fleet's last snapshot, or the zero Snapshot on the first poll.
func (p *Poller) Poll(ctx context.Context, targets []Target, previous Snapshot) Snapshot {
	snapshot := Snapshot{Time: time.Now(), Nodes: distinctNodes(targets)}
	before := make(map[string]*Node, len(previous.Nodes))
	for i := range previous.Nodes {
		before[previous.Nodes[i].Name] = &previous.Nodes[i]
	}

	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	var polls sync.WaitGroup
	// When connections are short, it must not always be the same nodes that wait.
	for _, i := range rand.Perm(len(snapshot.Nodes)) {
		node := &snapshot.Nodes[i]
		if last := before[node.Name]; last != nil {
			node.LastSuccess, node.drain, node.suspect = last.LastSuccess, last.drain, last.suspect
		}
		polls.Go(func() {
			start := time.Now()
			node.State, node.Failure = p.pollNode(ctx, node)
			node.Duration = time.Since(start)
			if node.State != nil {
				node.LastSuccess = start.Add(node.Duration)
			} else {
				node.drain.interrupted = true
			}
		})
	}
	polls.Wait()
	return snapshot
}

func distinctNodes(targets []Target) []Node {
	nodes := make([]Node, 0, len(targets))
	names, addresses := make(map[string]bool, len(targets)), make(map[string]bool, len(targets))
	for _, target := range targets {
		target.Name = cmp.Or(target.Name, target.Address)
		if !names[target.Name] && !addresses[target.Address] {
			names[target.Name], addresses[target.Address] = true, true
			nodes = append(nodes, Node{Target: target})
		}
	}
	return nodes
}

// pollNode polls a node once a connection is free.
func (p *Poller) pollNode(ctx context.Context, node *Node) (*State, *Failure) {
	client, limits := p.client, []*semaphore.Weighted{p.inFlight}
	if node.suspect {
		client, limits = p.suspectClient, []*semaphore.Weighted{p.suspectsInFlight, p.inFlight}
	}
	for _, limit := range limits {
		// Acquire alone would also fail when there is room, and ctx has ended for another reason.
		if !limit.TryAcquire(1) && limit.Acquire(ctx, 1) != nil {
			return nil, &Failure{CauseLocal, "no connection came free in time; raise the exporter's limit on file descriptors"}
		}
		defer limit.Release(1)
	}
	state, failure := fetch(ctx, client, node)
	node.suspect = failure != nil
	return state, failure
}

// Snapshot is one fleet's nodes at one moment. Treat it as immutable.
type Snapshot struct {
	// Time is when the polls began.
	Time time.Time
	// Nodes are in the order of their targets.
	Nodes []Node
}

// Node is the result of polling one target. Exactly one of State and Failure is set.
type Node struct {
	Target
	State   *State
	Failure *Failure
	// Duration is how long the poll took.
	Duration time.Duration
	// LastSuccess is when the node last answered; zero if it never has.
	LastSuccess time.Time

	drain drainHint
	// suspect is true if the last request to the node failed.
	suspect bool
}
