package recommend

const idleEvictionRemedy = "idle eviction is off, so every cell ever touched stays resident: set CELLD_IDLE_EVICT_S=300 first"

// idleEvictionOff reports whether any node is known to keep its idle cells.
func (e *evaluation) idleEvictionOff() bool {
	for i := range e.obs.Snapshot.Nodes {
		if node := &e.obs.Snapshot.Nodes[i]; node.Limits.IdleEviction.Is(false) && !isRouter(node) {
			return true
		}
	}
	return false
}

// discountUnevicted stops a ratchet. Without idle eviction each new node fills
// too, so cells and memory get one addition. After that they ask only beside
// queueing, or shedding that nodes may yet relieve, which show real need.
func (e *evaluation) discountUnevicted() {
	if e.load.Nodes > 0 && !e.idleEvictionOff() {
		e.state.refilled = false
	}
	shed := e.need(ReasonShedding)
	if !e.state.refilled || e.need(ReasonQueueing).nodes > 0 || shed.nodes > 0 && shed.futile == "" {
		return
	}
	for _, n := range [...]*need{e.need(ReasonCells), e.need(ReasonMemory)} {
		n.toRetract = min(n.toRetract, e.current)
		if n.nodes > e.current {
			n.nodes, n.discounted = 0, true
			n.detail = idleEvictionRemedy + "; " + n.detail + ", but the last added node filled too"
		}
	}
}
