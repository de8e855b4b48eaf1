package recommend

import (
	"math"
	"math/bits"

	"github.com/celld-exporter/celld-exporter/poller"
)

// mostNodes caps every need, so that absurd load cannot overflow into a small
// number. It is the largest replica count that Kubernetes can hold.
const mostNodes = math.MaxInt32

// whole is all of a target, with no margin.
const whole Percent = 100

// nodesFor returns the fewest nodes, at least one, on which load stays within
// margin of target of limit, or 0 if any of them is unknown. It is exact: 2,100
// cells at 70% of 1,000 is 3, where floating point says 4.
func nodesFor(load, limit poller.Optional[uint64], target Percent, margin Margin) int {
	amount, ok := load.Get()
	perNode := limit.Or(0)
	if !ok || perNode == 0 || target <= 0 {
		return 0
	}
	// ceil(ceil(a/b)/c) equals ceil(a/(b*c)), which keeps each divisor within 64 bits.
	hi, lo := bits.Mul64(amount, uint64(whole*whole))
	hi, lo = divideUp(hi, lo, perNode)
	hi, lo = divideUp(hi, lo, uint64(target)*uint64(margin))
	if hi > 0 || lo > mostNodes {
		return mostNodes
	}
	return max(int(lo), 1)
}

// share returns margin of target of limit, rounded down.
func share(limit uint64, target Percent, margin Margin) uint64 {
	hi, lo := bits.Mul64(limit, uint64(min(target, whole))*uint64(margin))
	part, _ := bits.Div64(hi, lo, uint64(whole*whole))
	return part
}

// divideUp divides a 128-bit number, rounding up.
func divideUp(hi, lo, by uint64) (uint64, uint64) {
	quotient, remainder := bits.Div64(hi%by, lo, by)
	quotient, carry := bits.Add64(quotient, min(remainder, 1), 0)
	return hi/by + carry, quotient
}

// plus adds node counts, stopping at mostNodes.
func plus(a, b int) int { return int(min(int64(a)+int64(b), mostNodes)) }

// sum adds figures from /state, stopping at the largest.
func sum(a, b uint64) uint64 {
	if s, carry := bits.Add64(a, b, 0); carry == 0 {
		return s
	}
	return math.MaxUint64
}

// total is the sum of those of a and b that are known.
func total(a, b poller.Optional[uint64]) poller.Optional[uint64] {
	if !b.IsKnown() {
		return a
	}
	return poller.Known(sum(a.Or(0), b.Or(0)))
}

// smallest is the lesser of those of a and b that are known.
func smallest(a, b poller.Optional[uint64]) poller.Optional[uint64] {
	if !a.IsKnown() || b.IsKnown() && b.Or(0) < a.Or(0) {
		return b
	}
	return a
}

// when returns n if the condition holds, and otherwise 0.
func when(condition bool, n int) int {
	if condition {
		return n
	}
	return 0
}

// less subtracts, stopping at 0.
func less(a, b uint64) uint64 { return a - min(a, b) }
