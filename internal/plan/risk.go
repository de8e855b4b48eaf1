package plan

import (
	"fmt"
	"math"
	"slices"
)

// errorSlots is how far back the forecast's own errors count.
const errorSlots = 4 * week

// risk is how often, lately, demand came in above its forecast, and by how much.
type risk struct {
	// beyond[i] is the share of errors above i steps, out to the largest but for a few.
	beyond [64]float64
	step   float64
	// shortfall is the mean error upward, and margin the error that 95% stay within.
	shortfall, margin float64
}

// spread is the unit of errors, which grow with the square root of demand, as counts do.
func spread(demand float64) float64 { return math.Sqrt(max(demand, 0) + 1) }

// misses returns how far each record's demand was above its forecast, sorted.
func misses(records []record) []float64 {
	errs := make([]float64, 0, len(records))
	for i := range records {
		f := records[i].expected
		if e := (records[i].demand - f) / spread(f); !math.IsNaN(e) {
			errs = append(errs, e)
		}
	}
	slices.Sort(errs)
	return errs
}

func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return max(sorted[int(q*float64(len(sorted)-1))], 0)
}

func (m *model) risk() risk {
	errs := misses(m.recent(errorSlots))
	k := risk{margin: quantile(errs, 0.95)}
	k.step = max(quantile(errs, 0.995), 0.01) / float64(len(k.beyond)-1)
	for i := range k.beyond {
		// Each error is smeared a little, so that a few alike do not make a cliff for a plan to sit on.
		for _, smear := range [...]float64{0.85, 1, 1.15} {
			within, _ := slices.BinarySearch(errs, float64(i)*k.step*smear)
			k.beyond[i] += float64(len(errs)-within) / float64(3*max(len(errs), 1))
		}
		k.shortfall += k.beyond[i] * k.step
	}
	return k
}

// reach is the largest error that is known to recur.
func (k *risk) reach() float64 { return k.step * float64(len(k.beyond)-1) }

// chance is how likely an error is to be above room. Past its reach it falls with the square.
func (k *risk) chance(room float64) float64 {
	at, last := max(room, 0)/k.step, len(k.beyond)-1
	if over := at / float64(last); over >= 1 {
		return k.beyond[last] / over / over
	}
	i := int(at)
	return k.beyond[i] + (at-float64(i))*(k.beyond[i+1]-k.beyond[i])
}

// knownSlots counts those of the last n slots whose demand is known.
func (m *model) knownSlots(n int) (known int) {
	for _, r := range m.recent(n) {
		if !math.IsNaN(r.demand) {
			known++
		}
	}
	return known
}

// doubt says why the forecast is not to be planned on, or returns "".
func (m *model) doubt() string {
	if known := m.knownSlots(week); known < 3*day {
		return fmt.Sprintf("the forecast needs 72 hours of history from the last week, and has %d", known*24/day)
	}

	records := m.recent(errorSlots)
	today := len(records) - day
	usual, missed := quantile(misses(records[:today]), 0.99), 0
	for _, r := range records[today:] {
		if r.demand > 1.15*r.expected+usual*spread(r.expected) {
			missed++
		}
	}
	if missed > day/2 {
		return fmt.Sprintf("demand was far above the forecast for %d of the last 24 hours", missed*24/day)
	}
	return ""
}
