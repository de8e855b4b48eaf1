package discovery

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// resolve joins the configuration with what has been found.
func (r *Resolver) resolve() Inspection {
	m := &merger{config: r.config, Inspection: Inspection{Warnings: slices.Clone(r.config.Warnings)}}
	if r.config.EmptyFile {
		m.warn("the configuration file is empty, so it sets nothing")
	}
	options := map[fleet.ID]config.Entry{}
	listed := map[fleet.ID]config.Entry{}
	for _, entry := range r.config.Entries {
		if entry.ListsNodes() {
			listed[entry.ID] = entry
			nodes, stale, emptied := r.members(entry)
			r.lastListed[entry.ID] = nodes
			m.addListed(entry, nodes, stale)
			if emptied { // A lookup that fails is logged as it does.
				m.warn("fleet %s: %s", entry.ID, stale)
			}
		} else {
			options[entry.ID] = entry
		}
	}
	if r.cluster != nil {
		for _, found := range r.cluster.Fleets() {
			if entry, ok := listed[found.ID]; ok {
				m.warn("fleet %s: %s lists its nodes, so the Kubernetes fleet of that name is ignored", found.ID, entry.Layer.Source)
				continue
			}
			m.addFound(found, options[found.ID])
			delete(options, found.ID)
		}
	} else if len(listed) == 0 {
		entry := options[r.config.FlagFleet]
		entry.ID = r.config.FlagFleet
		m.addListed(entry, []config.Address{{Host: "127.0.0.1", Port: 8081}}, "")
		delete(options, entry.ID)
	}
	slices.SortFunc(m.Fleets, func(a, b fleet.Spec) int { return a.ID.Compare(b.ID) })
	for _, entry := range r.config.Entries {
		if _, unmatched := options[entry.ID]; unmatched {
			m.addUnmatched(entry, r.cluster != nil)
		}
	}
	return m.Inspection
}

// merger builds each fleet's spec from its layers of settings.
type merger struct {
	Inspection
	config *config.Config
}

func (m *merger) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

func (m *merger) addUnmatched(entry config.Entry, hasCluster bool) {
	m.Unmatched = append(m.Unmatched, fleet.Spec{ID: entry.ID, Origins: m.config.Layers(entry).Origins()})
	remedy := "give it targets, dns or targetFiles, or run with --kubernetes"
	if hasCluster {
		remedy = "no Kubernetes fleet has that namespace and name"
	}
	if i := slices.IndexFunc(m.Fleets, func(spec fleet.Spec) bool { return spec.ID.Name == entry.ID.Name }); i >= 0 && hasCluster {
		remedy = fmt.Sprintf("there is a fleet of that name in namespace %q", m.Fleets[i].ID.Namespace)
	}
	m.warn("fleet %s: %s lists no nodes and matches no fleet, so it has no effect; %s", entry.ID, entry.Layer.Source, remedy)
}

func (m *merger) addListed(entry config.Entry, nodes []config.Address, stale string) {
	targets := make([]poller.Target, len(nodes))
	for i, node := range nodes {
		targets[i] = poller.Target{Name: node.Name(), Address: node.String()}
	}
	slices.SortFunc(targets, func(a, b poller.Target) int { return cmp.Compare(a.Name, b.Name) })
	layers := m.config.Layers(entry)
	spec := m.spec(entry.ID, targets, layers)
	spec.Stale, spec.Origins = stale, layers.Origins()
	m.Fleets = append(m.Fleets, spec)
}

// spec merges the layers into a fleet of the targets. A target's own limits stand.
func (m *merger) spec(id fleet.ID, targets []poller.Target, layers config.Layers) fleet.Spec {
	settings, conflict := layers.Merge()
	if conflict != nil {
		m.warn("fleet %s: %v; both are taken as %d", id, conflict, settings.Autoscaling.MinReplicas.Or(0))
	}
	spec := settings.Spec(targets)
	spec.ID = id
	spec.Settings.Namespace, spec.Settings.Fleet, spec.Settings.PollInterval = id.Namespace, id.Name, m.config.PollInterval
	if settings.Owner.IsKnown() {
		spec.Owner.Namespace = id.Namespace
	}
	return spec
}
