package recommend

import (
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// Learned is what /state has proved of the settings that nobody declared. The rest of it is unknown.
type Learned struct {
	// CellCap and Threshold, which is in bytes, are the lowest of any node.
	CellCap, Threshold poller.Optional[uint64]
	// IdleEviction is true or unknown, since nothing proves that it is off.
	IdleEviction poller.Optional[bool]
}

// Learned returns what had been learned by the last poll.
func (s State) Learned() Learned { return s.remembered.learned }

// declaredEviction is false if any node that hosts cells is declared to keep idle ones.
func declaredEviction(nodes []poller.Node) (evicts poller.Optional[bool]) {
	for i := range nodes {
		if node := &nodes[i]; !roster.IsRouter(node) && !evicts.Is(false) {
			evicts = node.Limits.IdleEviction.Else(evicts)
		}
	}
	return evicts
}
