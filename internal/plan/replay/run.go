package replay

import (
	"cmp"
	"iter"
	"time"
)

// Minute is one step of a run.
type Minute struct {
	Time   time.Time
	Demand int
	// Recommended is the size being asked for; it equals Approved while nothing is asked.
	Recommended, Approved int
	// Replicas are paid for, and InService carry cells.
	Replicas, InService int
	// Capacity is the cells that the nodes in service can hold.
	Capacity int
	// Asked is true in the minute that advice starts to point one way, and Reviewed in the minute that a week's schedule is approved.
	Asked, Reviewed bool
}

// adviser is a policy. It returns the size that it asks for, or the approved size to ask nothing.
type adviser func(c *cluster, s visibleLoad, now time.Time) int

// run steps a policy through the demand, with a person who approves what has been asked for delay.
func run(demand *Demand, c *cluster, advise adviser, delay time.Duration) iter.Seq[Minute] {
	return func(yield func(Minute) bool) {
		var (
			pointing int
			since    time.Time
		)
		for i, cells := range demand.cells {
			m := Minute{Time: demand.at(i), Demand: int(cells)}
			m.Recommended = advise(c, c.see(m.Demand), m.Time)
			if way := cmp.Compare(m.Recommended, c.approved); way != pointing {
				pointing, since, m.Asked = way, m.Time, way != 0
			}
			if pointing != 0 && m.Time.Sub(since) >= delay {
				c.approved, pointing = m.Recommended, 0
			}
			c.act()
			m.Approved, m.Replicas, m.InService, m.Reviewed = c.approved, c.paid, c.inService(), c.reviewed
			m.Capacity = m.InService * c.cap
			c.tick()
			if !yield(m) {
				return
			}
		}
	}
}
