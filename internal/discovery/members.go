package discovery

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/celld-exporter/celld-exporter/internal/config"
)

// listed joins what an entry's sources say. A source that fails keeps its last nodes, and one that answers with none drops them.
func (r *Resolver) listed(entry config.Entry) (nodes []config.Address, failures []string) {
	nodes = slices.Clone(entry.Targets)
	for _, id := range sourcesOf(entry) {
		s := r.sources[id]
		nodes = append(nodes, s.latest.nodes...)
		if s.latest.failure != "" {
			nodes, failures = append(nodes, s.lastGood...), append(failures, s.latest.failure)
		}
	}
	return nodes, failures
}

// members counts each listed node once. A fleet with no nodes at all is more
// likely a fault in whatever writes its lists, so it keeps its last ones.
// Stale says why the list may not be whole, and emptied is true when every source answered, and none listed a node.
func (r *Resolver) members(entry config.Entry) (nodes []config.Address, stale string, emptied bool) {
	nodes, failures := r.listed(entry)
	nodes, unresolved := r.hosts.distinct(nodes)
	if unresolved != "" {
		failures = append(failures, unresolved+" has not been looked up yet")
		Notify(r.hostsWanted)
	}
	if emptied = len(nodes) == 0 && len(failures) == 0; emptied {
		for _, id := range sourcesOf(entry) {
			failures = append(failures, id.String()+" lists no nodes")
		}
	}
	if len(nodes) == 0 {
		nodes = r.lastListed[entry.ID]
	}
	return nodes, strings.ReplaceAll(strings.Join(failures, "; "), "\n", "; "), emptied
}

// /state has nothing that identifies a node, so only DNS can tell that two spellings are one node.

// hosts has the IP addresses of the names that may be another spelling of a node. One that never resolved has none.
type hosts map[string][]string

// spellingGroup is the names that may be one node: those with one port and one first label, as db1 and db1.internal have.
// Other names that share an address may be different nodes behind one proxy. Every IP address has the label "".
type spellingGroup struct {
	label string
	port  uint16
}

func groupOf(node config.Address) spellingGroup {
	if _, err := netip.ParseAddr(node.Host); err == nil {
		return spellingGroup{"", node.Port}
	}
	label, _, _ := strings.Cut(node.Host, ".")
	return spellingGroup{label, node.Port}
}

// ambiguous returns the nodes that are listed by a name, and have a listed IP address or a like name on their port.
func ambiguous(nodes []config.Address) []config.Address {
	count := map[spellingGroup]int{}
	for _, node := range nodes {
		count[groupOf(node)]++
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node config.Address) bool {
		group := groupOf(node)
		return group.label == "" || count[group] == 1 && count[spellingGroup{"", node.Port}] == 0
	})
}

// firstSpellings drops the repeats that need no lookup.
func firstSpellings(nodes []config.Address) []config.Address {
	seen := make(map[config.Address]bool, len(nodes))
	return slices.DeleteFunc(nodes, func(node config.Address) bool {
		repeated := seen[node.Identity()]
		seen[node.Identity()] = true
		return repeated
	})
}

// distinct drops each name that leads to a listed IP address, or to the address of a like name before it.
// unresolved, if not empty, is a name that it could not judge yet.
func (h hosts) distinct(nodes []config.Address) (_ []config.Address, unresolved string) {
	type claim struct {
		group spellingGroup
		ip    string
	}
	nodes = firstSpellings(nodes)
	claimed, repeated := map[claim]bool{}, map[config.Address]bool{}
	for _, node := range nodes {
		claimed[claim{groupOf(node), node.Host}] = true
	}
	for _, node := range ambiguous(nodes) {
		ips, lookedUp := h[node.Host]
		if !lookedUp {
			unresolved = cmp.Or(unresolved, node.Host)
		}
		for _, ip := range ips {
			own := claim{groupOf(node), ip}
			repeated[node] = repeated[node] || claimed[own] || claimed[claim{spellingGroup{"", node.Port}, ip}]
			claimed[own] = true
		}
	}
	return slices.DeleteFunc(nodes, func(node config.Address) bool { return repeated[node] }), unresolved
}

// lookUpHosts renews the addresses of every ambiguous name. One that fails keeps its last ones.
func (r *Resolver) lookUpHosts(ctx context.Context, timeout time.Duration) {
	r.mu.Lock()
	before, found := r.hosts, hosts{}
	for _, entry := range r.config.Entries {
		nodes, _ := r.listed(entry)
		for _, node := range ambiguous(firstSpellings(nodes)) {
			found[node.Host] = before[node.Host]
		}
	}
	r.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var lookups errgroup.Group
	var foundMu sync.Mutex
	lookups.SetLimit(64)
	for _, host := range slices.Collect(maps.Keys(found)) {
		lookups.Go(func() error {
			ips, err := r.dns.LookupHost(ctx, host)
			if slices.Sort(ips); err == nil {
				foundMu.Lock()
				defer foundMu.Unlock()
				found[host] = slices.Compact(ips)
			}
			return nil
		})
	}
	_ = lookups.Wait() // None returns an error.
	if !maps.EqualFunc(found, before, slices.Equal) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.hosts = found
		Notify(r.changed)
	}
}

// followHosts looks names up at intervals, and at once when a fleet has a new one.
func (r *Resolver) followHosts(ctx context.Context) {
	for {
		r.lookUpHosts(ctx, lookupTimeout)
		select {
		case <-ctx.Done():
			return
		case <-r.hostsWanted:
		case <-time.After(maxDNSInterval):
		}
	}
}
