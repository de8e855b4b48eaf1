package recommend

import "github.com/celld-exporter/celld-exporter/poller"

// nextRemoved names the node that would go: the one that the workload would
// take or, where a person chooses, the emptiest.
func (e *evaluation) nextRemoved() *Removal {
	w := e.obs.Workload
	var chosen *poller.Node
	for i := range e.obs.Snapshot.Nodes {
		node := &e.obs.Snapshot.Nodes[i]
		emptier := node.State != nil && !isRouter(node) && (chosen == nil || node.State.Occupied <= chosen.State.Occupied)
		if w == nil && emptier || w != nil && node.Name == w.NextRemoved {
			chosen = node
		}
	}
	switch {
	case chosen == nil:
		return nil
	case chosen.State == nil:
		return &Removal{Node: chosen.Name}
	}
	return &Removal{chosen.Name, poller.Known(chosen.State.Occupied), chosen.State.WebSockets}
}
