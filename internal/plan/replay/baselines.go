package replay

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// keda is the policy of the celld operator's ScaledObject.
type keda struct {
	settings recommend.Settings
	// needs is the need of each of the last 10 minutes, and of this one.
	needs []int
}

const (
	kedaDeadBand    = 10 // percent
	kedaCalmMinutes = 10
)

func (k *keda) advise(c *cluster, s visibleLoad, _ time.Time) int {
	atTarget := c.cap * int(k.settings.Targets.Cells)
	need := c.approved
	// The dead band is judged over the nodes paid for, since an HPA counts a pod that is not ready as empty.
	load, wanted := s.resident*100, atTarget*c.paid
	if max(load-wanted, wanted-load)*100 > kedaDeadBand*wanted {
		need = (load + atTarget - 1) / atTarget
	}
	if s.waiting && c.inService() == c.paid {
		need = max(need, 2*c.paid)
	}
	need = k.settings.Bound(need, c.paid)
	k.needs = append(k.needs[max(len(k.needs)-kedaCalmMinutes, 0):], need)

	switch {
	case need > c.approved:
		return need
	case len(k.needs) > kedaCalmMinutes && slices.Max(k.needs) < c.approved && c.sinceRemoval >= removalMinutes:
		return c.approved - 1
	}
	return c.approved
}

const (
	// ForesightChanges is the changes a week that perfect foresight is allowed.
	ForesightChanges = 14
	// foresightSizes bounds the sizes that it weighs.
	foresightSizes = 256
)

// foresight returns the policy that knows all demand, never overloads below the
// maximum, and pays for the fewest nodes that its changes allow.
func foresight(d *Demand, o *Options) adviser {
	const width = bootMinutes
	skipped := o.unscored()
	var needs []int
	for cells := range slices.Chunk(d.cells[skipped:], width) {
		needs = append(needs, o.nodesFor(int(slices.Max(cells)), 100))
	}
	allowed := int(ForesightChanges * float64(len(d.cells)-skipped) / float64(week/time.Minute))

	// The price of a change is raised until few enough are worth making.
	var plan []int
	low, high := 0.5, float64(len(needs)*slices.Max(needs))
	for price := high; high > low*1.01; price = math.Sqrt(low * high) {
		if sizes := cheapestCover(needs, price); len(slices.Compact(slices.Clone(sizes)))-1 <= allowed {
			plan, high = sizes, price
		} else {
			low = price
		}
	}
	return func(_ *cluster, _ visibleLoad, now time.Time) int {
		i := int(now.Sub(d.start)/time.Minute) - skipped
		at := func(minute int) int { return plan[min(max(minute, 0)/width, len(plan)-1)] }
		return max(at(i), at(i+bootMinutes))
	}
}

// cheapestCover returns a size for each need, such that the sizes and the price of each change sum to the least.
func cheapestCover(needs []int, price float64) []int {
	var sizes []int
	least, most := slices.Min(needs), slices.Max(needs)
	for n := most; n >= least; n -= (most-least)/foresightSizes + 1 {
		sizes = append(sizes, n)
	}
	// best[i] is the cheapest size to end step i at, and changed whether a size was best reached by a change.
	costs, best, changed := make([]float64, len(sizes)), make([]int, len(needs)), make([]bool, len(needs)*len(sizes))
	var cheapest float64
	for i, need := range needs {
		for j, size := range sizes {
			if cheapest+price < costs[j] {
				costs[j], changed[i*len(sizes)+j] = cheapest+price, true
			}
			if costs[j] += float64(size); size < need {
				costs[j] = math.Inf(1)
			}
			if costs[j] < costs[best[i]] {
				best[i] = j
			}
		}
		cheapest = costs[best[i]]
	}
	plan, j := make([]int, len(needs)), best[len(needs)-1]
	for i := range slices.Backward(needs) {
		if plan[i] = sizes[j]; changed[i*len(sizes)+j] {
			j = best[i-1]
		}
	}
	return plan
}

// bestFixed returns the smallest size that is overloaded for no more than the given minutes, or else the maximum.
func bestFixed(d *Demand, o *Options, overloaded int) int {
	scored := slices.Sorted(slices.Values(d.cells[o.unscored():]))
	return o.nodesFor(int(scored[max(len(scored)-1-overloaded, 0)]), 100)
}
