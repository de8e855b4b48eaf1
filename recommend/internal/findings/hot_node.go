package findings

import (
	"cmp"
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// A node is hot from hotShare of a limit until it is under cooledShare.
const hotShare, cooledShare = 0.9, 0.8

// heat is one way in which a node can be near its limit.
type heat struct {
	limit  string
	target int
	// use returns what a node uses and its limit, which is 0 where either is unknown.
	use    func(*poller.Node) (used, limit uint64)
	advice []string
}

// hotNode reports a minority of nodes that are near a limit while the fleet's mean is within its target.
func hotNode(f *fleet, soFar suspicion) Finding {
	if !soFar.raised && f.unsettled() {
		return Finding{}
	}
	const spread = "spread new cells evenly at the load balancer, because resident cells never move"
	const restart = "restart the node to hand its cells over"
	heats := []heat{
		{"cell cap", f.CellsTarget, cellUse, []string{spread, restart}},
		{"memory threshold", f.MemoryTarget, memoryUse, []string{"look on the node for one large cell", spread, restart}},
		{"CPUs", cmp.Or(f.CPUTarget, 70), cpuUse, []string{"look on the node for one busy cell", "split its work over several cells, because one cell runs on one node"}},
	}
	if f.Once { // celld measures CPU over one second, which alone shows nothing.
		heats = heats[:2]
	}
	for _, h := range heats {
		if found := h.look(f, soFar.raised); found.Severity != "" {
			return found
		}
	}
	return Finding{}
}

func (h heat) look(f *fleet, raised bool) Finding {
	line, fine := hotShare, float64(h.target)/100
	if raised {
		line, fine = cooledShare, fine+0.05
	}
	share := func(s suspect) float64 {
		used, limit := h.use(s.Node)
		return float64(used) / float64(limit)
	}
	var hosts int
	var total float64
	hot := f.suspects(func(s suspect) bool {
		if s.State == nil || s.stopping || roster.IsRouter(s.Node) {
			return false
		}
		if _, limit := h.use(s.Node); limit == 0 {
			return false
		}
		hosts, total = hosts+1, total+share(s)
		// With no idle eviction the oldest node is full whatever its load, and an empty one has another fault.
		return share(s) >= line && s.State.Occupied > 0 && !f.IdleEviction.Is(false)
	})
	if len(hot) == 0 || 2*len(hot) > hosts {
		return Finding{}
	}
	mean, worst := total/float64(hosts), worstOf(hot, share)
	if mean > fine || share(worst)-mean < 0.15 {
		return Finding{}
	}
	return Finding{
		Severity: Warning, Nodes: names(hot),
		Detail: words.Sentences(f.theseNodesAre(hot)+" much fuller than the others",
			fmt.Sprintf("%s is at %s of its %s, while the fleet averages %s", worst.among(hot), words.Percent(share(worst)), h.limit, words.Percent(mean))),
		Fix: advise(h.advice...),
	}
}

func cellUse(node *poller.Node) (used, limit uint64) {
	return node.State.Occupied, node.Limits.MaxResidentCells.Or(0)
}

func memoryUse(node *poller.Node) (used, limit uint64) {
	if used, known := node.State.PressureBytes().Get(); known {
		return used, roster.MemoryLine(node.Limits).Or(0)
	}
	return 0, 0
}

func cpuUse(node *poller.Node) (used, limit uint64) {
	if used, known := node.State.CPUPercentX100.Get(); known {
		return used / 10, node.Limits.MilliCPUs.Or(0)
	}
	return 0, 0
}
