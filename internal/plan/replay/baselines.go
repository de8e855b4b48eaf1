package replay

import (
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/plan"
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

func (k *keda) advise(c *cluster) int {
	atTarget := c.cap * int(k.settings.Targets.Cells)
	need := c.approved
	// The dead band is judged over the nodes paid for, since an HPA counts a pod that is not ready as empty.
	load, wanted := c.resident*100, atTarget*c.paid
	if max(load-wanted, wanted-load)*100 > kedaDeadBand*wanted {
		need = (load + atTarget - 1) / atTarget
	}
	if c.waiting && c.inService() == c.paid {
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

// ForesightChanges is the changes a week that perfect foresight is allowed.
const ForesightChanges = 14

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
	var best []int
	low, high := 0.5, float64(len(needs)*slices.Max(needs))
	for price := high; high > low*1.01; price = math.Sqrt(low * high) {
		if sizes := plan.Cover(needs, price); len(slices.Compact(slices.Clone(sizes)))-1 <= allowed {
			best, high = sizes, price
		} else {
			low = price
		}
	}
	return func(c *cluster) int {
		i := int(c.now.Sub(d.start)/time.Minute) - skipped
		at := func(minute int) int { return best[min(max(minute, 0)/width, len(best)-1)] }
		return max(at(i), at(i+bootMinutes))
	}
}

// bestFixed returns the smallest size that is overloaded for no more than the given minutes, or else the maximum.
func bestFixed(d *Demand, o *Options, overloaded int) int {
	scored := slices.Sorted(slices.Values(d.cells[o.unscored():]))
	return o.nodesFor(int(scored[max(len(scored)-1-overloaded, 0)]), 100)
}
