package discovery

import (
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
)

// members are the nodes of an entry.
type members struct {
	nodes []config.Address
	// stale is empty when the list is whole, and otherwise says why it may not be.
	stale string
	// emptied is true when every source answered, and none listed a node.
	emptied bool
}

// members joins what an entry's sources say. A source that fails keeps its last
// nodes, and one that answers with none drops them. But a fleet with no nodes at
// all is more likely a fault in whatever writes its lists, so it keeps its last ones.
func (r *Resolver) members(entry config.Entry) members {
	nodes := slices.Clone(entry.Targets)
	var failures, names []string
	for _, id := range sourcesOf(entry) {
		s := r.sources[id]
		nodes, names = append(nodes, s.latest.nodes...), append(names, id.String())
		if s.latest.failure == "" {
			continue
		}
		failures = append(failures, s.latest.failure)
		if s.everAnswered {
			nodes = append(nodes, s.lastGood...)
		} else {
			nodes = append(nodes, r.inherited[entry.ID]...)
		}
	}
	m := members{nodes: distinct(nodes), stale: strings.ReplaceAll(strings.Join(failures, "; "), "\n", "; ")}
	if len(m.nodes) > 0 {
		return m
	}
	m.nodes = r.lastListed[entry.ID]
	if m.stale == "" {
		m.stale, m.emptied = strings.Join(names, " lists no nodes; ")+" lists no nodes", true
	}
	return m
}

// distinct keeps the first spelling of each node.
func distinct(nodes []config.Address) []config.Address {
	seen := make(map[config.Address]bool, len(nodes))
	return slices.DeleteFunc(nodes, func(node config.Address) bool {
		repeated := seen[node.Identity()]
		seen[node.Identity()] = true
		return repeated
	})
}
