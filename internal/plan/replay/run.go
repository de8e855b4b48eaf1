package replay

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Minute is one step of a run.
type Minute struct {
	Time   time.Time
	Demand int
	// Recommended is the size being asked for; it equals Approved while nothing is asked.
	Recommended, Approved int
	// Replicas are the nodes paid for.
	Replicas int
	// Capacity is the cells that the nodes in service can hold.
	Capacity int
	// Asked is true in the minute that advice starts to point one way, and Reviewed in the minute that a week's schedule is approved.
	Asked, Reviewed bool
}

// adviser is a policy. It returns the size that it asks for, or the approved size to ask nothing.
type adviser func(c *cluster) int

// run steps a policy through the demand, with a person who approves what has been asked for delay.
func run(demand *Demand, c *cluster, advise adviser, delay time.Duration) iter.Seq[Minute] {
	return func(yield func(Minute) bool) {
		var pointing int
		var since time.Time
		for i, cells := range demand.cells {
			m := Minute{Time: demand.at(i), Demand: int(cells)}
			capacity := c.inService() * c.cap
			c.now, c.resident, c.waiting = m.Time, min(m.Demand, capacity), m.Demand > capacity
			m.Recommended = advise(c)
			if way := cmp.Compare(m.Recommended, c.approved); way != pointing {
				pointing, since, m.Asked = way, m.Time, way != 0
			}
			if pointing != 0 && m.Time.Sub(since) >= delay {
				c.approved, pointing = m.Recommended, 0
			}
			c.act()
			m.Approved, m.Replicas, m.Capacity, m.Reviewed = c.approved, c.paid, c.inService()*c.cap, c.reviewed
			c.tick()
			if !yield(m) {
				return
			}
		}
	}
}

// The mechanics of a replayed fleet, in minutes.
const (
	bootMinutes    = 10
	removalMinutes = 5
)

// cluster is the nodes of a replayed fleet.
type cluster struct {
	cap int
	now time.Time
	// resident and waiting are all that /state shows of demand: nothing of how far it is beyond capacity.
	resident int
	waiting  bool
	// approved is the last size approved, and paid the nodes paid for.
	approved, paid int
	// recentlyPaid holds paid for each of the last minutes. A node is in service once
	// it has been paid for throughout them, so removals take booting nodes first.
	recentlyPaid []int
	sinceRemoval int
	// Under a schedule, removalForbidden is true while the exporter has not proved
	// a removal safe, and reviewed in the minute that a week's schedule is approved.
	removalForbidden, reviewed bool

	// nodes and states are reused from minute to minute.
	nodes  []poller.Node
	states []poller.State
}

func newCluster(cellCap, size int) *cluster {
	return &cluster{cap: cellCap, approved: size, paid: size, recentlyPaid: slices.Repeat([]int{size}, bootMinutes), sinceRemoval: removalMinutes}
}

func (c *cluster) inService() int { return min(c.paid, slices.Min(c.recentlyPaid)) }

// act moves the nodes paid for toward the approved size.
func (c *cluster) act() {
	c.paid = max(c.paid, c.approved)
	if c.paid > c.approved && c.sinceRemoval >= removalMinutes && !c.removalForbidden {
		c.paid, c.sinceRemoval = c.paid-1, 0
	}
}

// tick ends a minute.
func (c *cluster) tick() {
	c.recentlyPaid = append(c.recentlyPaid[1:], c.paid)
	c.sinceRemoval++
}

// observe returns what polling the nodes in service would find. It is valid until the next call.
func (c *cluster) observe() recommend.Observation {
	serving := c.inService()
	for len(c.nodes) < serving {
		c.nodes = append(c.nodes, poller.Node{Target: poller.Target{
			Name:   "node-" + strconv.Itoa(len(c.nodes)),
			Limits: poller.Limits{MaxResidentCells: poller.Known(uint64(c.cap)), IdleEviction: poller.Known(true)},
		}})
		c.states = append(c.states, poller.State{Shedding: poller.Known(false)})
	}
	var waiting uint64
	if c.waiting {
		waiting = 1
	}
	for i := range serving {
		c.states[i].Occupied = uint64((c.resident + i) / serving)
		c.states[i].CapacityWaiting = poller.Known(waiting)
		c.nodes[i].State = &c.states[i]
	}
	return recommend.Observation{
		Snapshot: poller.Snapshot{Time: c.now, Nodes: c.nodes[:serving]},
		Workload: &recommend.Workload{Desired: c.paid, Ready: serving},
	}
}
