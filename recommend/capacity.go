package recommend

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/poller"
)

// capacity is a load that spreads over nodes, each of which can take a known amount.
type capacity struct {
	load, perNode poller.Optional[uint64]
	target        Percent
}

// reading sizes the fleet for the load, which what describes.
func (c capacity) reading(e *evaluation, what string) reading {
	at := func(share Percent) int {
		return plus(nodesFor(c.load, c.perNode, c.target, Margin(share)), e.roll.spare())
	}
	r := reading{nodes: at(whole), toRetract: at(retractShare), toRemove: at(removeShare)}
	r.toKeep = r.nodes

	side := "within"
	if r.nodes > e.current {
		side = "above"
	}
	hosts := nodeCount(max(e.current-e.roll.spare(), 1))
	if e.roll.dead > 0 {
		hosts += fmt.Sprintf(" (not counting %d silent)", e.roll.dead)
	}
	r.detail = fmt.Sprintf("%s %s of %s, %s the %d%% target", what, c.share(e, e.current), hosts, side, c.target)
	return r
}

// share is how full a fleet of the given size would be.
func (c capacity) share(e *evaluation, size int) string {
	hosts := max(size-e.roll.spare(), 1)
	return percent(float64(c.load.Or(0)) / float64(c.perNode.Or(1)) / float64(hosts))
}

func (c capacity) outcome(e *evaluation, size int) string {
	return nodeCount(size) + agreeing(size, " brings", " bring") + " that to " + c.share(e, size)
}
