package replay

import (
	"slices"
	"strconv"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// The mechanics of a replayed fleet, in minutes.
const (
	bootMinutes    = 10
	removalMinutes = 5
)

// cluster is the nodes of a replayed fleet.
type cluster struct {
	cap int
	// approved is the last size approved, and paid the nodes paid for.
	approved, paid int
	// recentlyPaid holds paid for each of the last minutes. A node is in service once
	// it has been paid for throughout them, so removals take booting nodes first.
	recentlyPaid [bootMinutes]int
	sinceRemoval int
	// Under a schedule, removalForbidden is true while the exporter has not proved
	// a removal safe, and reviewed in the minute that a week's schedule is approved.
	removalForbidden, reviewed bool

	// nodes and states are reused from minute to minute.
	nodes  []poller.Node
	states []poller.State
}

func newCluster(cellCap, size int) *cluster {
	c := &cluster{cap: cellCap, approved: size, paid: size, sinceRemoval: removalMinutes}
	for i := range c.recentlyPaid {
		c.recentlyPaid[i] = size
	}
	return c
}

func (c *cluster) inService() int { return min(c.paid, slices.Min(c.recentlyPaid[:])) }

// act moves the nodes paid for toward the approved size.
func (c *cluster) act() {
	c.paid = max(c.paid, c.approved)
	if c.paid > c.approved && c.sinceRemoval >= removalMinutes && !c.removalForbidden {
		c.paid, c.sinceRemoval = c.paid-1, 0
	}
}

// tick ends a minute.
func (c *cluster) tick() {
	copy(c.recentlyPaid[:], c.recentlyPaid[1:])
	c.recentlyPaid[bootMinutes-1] = c.paid
	c.sinceRemoval++
}

// visibleLoad is all that /state shows of a minute's demand: nothing of how far it is beyond capacity.
type visibleLoad struct {
	resident int
	waiting  bool
}

func (c *cluster) see(demand int) visibleLoad {
	capacity := c.inService() * c.cap
	return visibleLoad{min(demand, capacity), demand > capacity}
}

// observe returns what polling the nodes in service would find. It is valid until the next call.
func (c *cluster) observe(s visibleLoad) recommend.Observation {
	serving := c.inService()
	for len(c.nodes) < serving {
		c.nodes = append(c.nodes, poller.Node{Target: poller.Target{
			Name:   "node-" + strconv.Itoa(len(c.nodes)),
			Limits: poller.Limits{MaxResidentCells: poller.Known(uint64(c.cap)), IdleEviction: poller.Known(true)},
		}})
		c.states = append(c.states, poller.State{Shedding: poller.Known(false)})
	}
	var waiting uint64
	if s.waiting {
		waiting = 1
	}
	for i := range serving {
		c.states[i].Occupied = uint64((s.resident + i) / serving)
		c.states[i].CapacityWaiting = poller.Known(waiting)
		c.nodes[i].State = &c.states[i]
	}
	return recommend.Observation{
		Snapshot: poller.Snapshot{Nodes: c.nodes[:serving]},
		Workload: &recommend.Workload{Desired: c.paid, Ready: serving},
	}
}
