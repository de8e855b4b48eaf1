package plan

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// bootTime is allowed for an approved node to come into service.
	bootTime = 10 * time.Minute
	// These bound the sizes that a plan and a cover weigh, and so the work for a very large fleet.
	mostSizes, mostCoverSizes = 128, 256
)

// The prices that a plan weighs against idle nodes, in hours of running the whole fleet.
const (
	askPrice = 1.65
	// overloadPrice is for a slot in which demand passes capacity.
	overloadPrice = 4.2
	// surprisePrice is for a slot in which it passes the peak target. That takes an ask, which the next slots share.
	surprisePrice = 0.45
	// The fleet counts as larger by this many times the forecast's mean shortfall: the
	// worse a forecast, the less it pays to follow it, and the more to keep room.
	shortfallWeight = 12
	// That stops at these multiples of its size, since more room would seldom be used.
	mostForAsks, mostForRisk = 1.3, 1.2
	// Past this multiple, bursts are most of the demand and only room carries them, so the stop gives way.
	burstsRule = 2
	// It counts as at least this large, so that a small one does not ask over each node.
	smallestFleet = 4
)

// step is one slot of a plan.
type step struct {
	start    time.Time
	expected float64
	// need is the nodes that carry expected at the peak target, and entry the
	// fewest that the policy would let the fleet come down to as the step begins.
	need, entry int
}

// steps returns the slots that a change asked for now could still affect. The
// first runs until the next plan's ask would be approved. Nodes thus boot in the
// first minutes of the slot that needs them, whose peak on a rise is at its end.
func (m *model) steps(expected []float64, settings recommend.Settings, size int, now time.Time) []step {
	z, targets := m.sizer(), settings.Targets.UnderPlan()
	nodes := func(demand float64, margin recommend.Margin) int {
		return settings.Bound(z.nodes(demand, targets, margin), size)
	}
	slot := func(t time.Time) int { return min(max(m.slotOf(t), 0), len(expected)-1) }
	approved := now.Add(settings.LeadTime)
	// An approval may come at any time until then, so the first step covers every slot after the open one.
	first, last := min(slot(approved), 1), slot(approved.Add(part))
	before := expected[slot(approved.Add(-settings.ScaleDown.Window))]

	steps := make([]step, 0, len(expected)-last)
	for i := first; i < len(expected); i++ {
		s := step{m.slotStart(i), expected[i], nodes(expected[i], recommend.ToAdd), nodes(before, recommend.ToRemove)}
		before = s.expected
		if i == first || i > last {
			steps = append(steps, s)
		} else if s.expected > steps[0].expected {
			s.entry = steps[0].entry
			steps[0] = s
		}
	}
	return steps
}

// costs is the least cost from each step on, for each size that the fleet may have during it.
type costs struct {
	steps []step
	sizes []int
	// table has a row for each step, and a column for each size.
	table []float64
	ask   float64
	// largest is the fleet's maximum; only its present size can be above that.
	largest int
}

// cheapest returns the size for each step that costs least in nodes, asks and
// the risk of overload. An ask that is already open, the way of asking, is free.
func cheapest(steps []step, k *risk, z *sizer, settings recommend.Settings, size int, asking recommend.Action) []int {
	var need, demand float64
	least, most := size, 0
	for _, s := range steps {
		need, demand = need+float64(s.need)/float64(len(steps)), demand+s.expected/float64(len(steps))
		safe := int(min(s.expected+k.reach()*spread(s.expected), math.MaxInt32/2))
		least, most = min(least, s.need), max(most, s.need, s.entry, safe+safe/5+1+z.idle())
	}
	c := costs{steps: steps, largest: settings.Bound(most, size)}
	c.sizes = append(sizesBetween(least, c.largest, mostSizes), size)
	slices.Sort(c.sizes)
	c.sizes = slices.Compact(c.sizes)

	fleet, slotsAnHour := max(need, smallestFleet), float64(time.Hour/Slot)
	inflated := fleet + shortfallWeight*k.shortfall*spread(demand)
	forBursts := 4 * max(inflated-burstsRule*fleet, 0)
	c.ask = askPrice * min(inflated, mostForAsks*fleet+forBursts) * slotsAnHour
	fleetHour := min(inflated, mostForRisk*fleet+forBursts) * slotsAnHour
	target := z.share(settings.Targets.UnderPlan())
	c.fill(func(s step, size int) float64 {
		hosts, unit := float64(size-z.idle()), spread(s.expected)
		overload, surprise := k.chance((hosts-s.expected)/unit), k.chance((hosts*target-s.expected)/unit)
		return fleetHour * (overloadPrice*overload + surprisePrice*surprise)
	})
	return c.path(size, asking)
}

// Cover returns a size for each need, such that the sizes and the price of each change sum to the least.
func Cover(needs []int, price float64) []int {
	largest := slices.Max(needs)
	c := costs{largest: largest, ask: price, sizes: sizesBetween(slices.Min(needs), largest, mostCoverSizes)}
	for _, need := range needs {
		c.steps = append(c.steps, step{need: need})
	}
	c.fill(func(step, int) float64 { return 0 })
	return c.path(largest, recommend.ScaleDown) // The first size is free.
}

// sizesBetween returns the sizes to weigh, in order, with both ends.
func sizesBetween(least, largest, most int) (sizes []int) {
	for n := least; n < largest; n += (largest-least)/most + 1 {
		sizes = append(sizes, n)
	}
	return append(sizes, largest)
}

// path returns the best size for each step, from a size that is among those weighed.
func (c *costs) path(size int, asking recommend.Action) []int {
	path := make([]int, len(c.steps))
	at := slices.Index(c.sizes, size)
	for i := range c.steps {
		at, asking = c.choose(i, at, asking), recommend.Hold
		path[i] = c.sizes[at]
	}
	return path
}

func (c *costs) row(i int) []float64 { return c.table[i*len(c.sizes):][:len(c.sizes)] }

// fill works back from the last step. risk prices what may go wrong in a step at a size.
func (c *costs) fill(risk func(s step, size int) float64) {
	c.table = make([]float64, len(c.steps)*len(c.sizes))
	// onward is the cost of coming to the next step at each size.
	onward := make([]float64, len(c.sizes))
	for i, s := range slices.Backward(c.steps) {
		row, down := c.row(i), math.Inf(1)
		for j, n := range c.sizes {
			row[j] = math.Inf(1)
			if n >= s.need {
				row[j] = onward[j] + float64(n) + risk(s, n)
			}
			if n >= s.entry && row[j] < down {
				down = row[j]
			}
		}
		changed := down
		for j := range slices.Backward(c.sizes) {
			changed = min(changed, row[j])
			onward[j] = min(row[j], c.ask+changed)
		}
	}
}

// choose returns the best size for a step, given the size before it. Both are indexes of c.sizes.
func (c *costs) choose(i, from int, asking recommend.Action) int {
	row := c.row(i)
	best, least := from, row[from]
	for j, n := range c.sizes {
		way := recommend.ScaleUp
		if j < from {
			way = recommend.ScaleDown
		}
		cost := row[j]
		if way != asking {
			cost += c.ask
		}
		if cost < least && n <= c.largest && (j > from || n >= c.steps[i].entry) {
			best, least = j, cost
		}
	}
	return best
}
