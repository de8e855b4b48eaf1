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

// listed joins what an entry's sources say. A source that fails keeps its last nodes, and one that answers with none drops them.
func (r *Resolver) listed(entry config.Entry) (nodes []config.Address, failures []string) {
	nodes = slices.Clone(entry.Targets)
	for _, id := range sourcesOf(entry) {
		s := r.sources[id]
		nodes = append(nodes, s.latest.nodes...)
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
	return nodes, failures
}

// members counts each listed node once. A fleet with no nodes at all is more
// likely a fault in whatever writes its lists, so it keeps its last ones.
func (r *Resolver) members(entry config.Entry) members {
	nodes, failures := r.listed(entry)
	nodes, unresolved := r.hosts.distinct(nodes)
	if unresolved != "" {
		failures = append(failures, unresolved+" has not been looked up yet")
		notify(r.hostsWanted)
	}
	m := members{nodes: nodes, stale: strings.ReplaceAll(strings.Join(failures, "; "), "\n", "; ")}
	if len(m.nodes) > 0 {
		return m
	}
	m.nodes = r.lastListed[entry.ID]
	if m.stale == "" {
		var names []string
		for _, id := range sourcesOf(entry) {
			names = append(names, id.String())
		}
		m.stale, m.emptied = strings.Join(names, " lists no nodes; ")+" lists no nodes", true
	}
	return m
}
