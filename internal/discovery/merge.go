package discovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// resolve joins the configuration with what has been found.
func (r *Resolver) resolve() *merger {
	m := &merger{config: r.config}
	if r.config.EmptyFile {
		m.warn("the configuration file is empty, so it sets nothing")
	}
	options := map[fleet.ID]config.Entry{}
	listed := map[fleet.ID]config.Entry{}
	for _, entry := range r.config.Entries {
		if entry.ListsNodes() {
			listed[entry.ID] = entry
			nodes, stale := r.members(entry)
			m.addListed(entry, nodes, stale)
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
	slices.SortFunc(m.fleets, func(a, b fleet.Spec) int { return a.ID.Compare(b.ID) })
	for _, entry := range r.config.Entries {
		if _, unmatched := options[entry.ID]; unmatched {
			m.addUnmatched(entry, r.cluster != nil)
		}
	}
	return m
}

// members returns an entry's nodes, each once, and why they may be out of date.
func (r *Resolver) members(entry config.Entry) (nodes []config.Address, stale string) {
	nodes = slices.Clone(entry.Targets)
	var failures []string
	for _, id := range sourcesOf(entry) {
		s := r.sources[id]
		nodes = append(nodes, s.latest.nodes...)
		if s.latest.failure == "" {
			continue
		}
		failures = append(failures, s.latest.failure)
		if s.lastGood != nil {
			nodes = append(nodes, s.lastGood...)
		} else {
			nodes = append(nodes, r.inherited[entry.ID]...)
		}
	}
	seen := make(map[config.Address]bool, len(nodes))
	nodes = slices.DeleteFunc(nodes, func(node config.Address) bool {
		repeated := seen[node.Identity()]
		seen[node.Identity()] = true
		return repeated
	})
	return nodes, strings.ReplaceAll(strings.Join(failures, "; "), "\n", "; ")
}

// merger builds each fleet's spec from its layers of settings.
type merger struct {
	config *config.Config
	fleets []fleet.Spec
	// unmatched are the entries that set options for no fleet.
	unmatched []fleet.Spec
	// warnings name each part of the configuration that cannot take effect.
	warnings []string
}

func (m *merger) warn(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}

func (m *merger) addUnmatched(entry config.Entry, hasCluster bool) {
	m.unmatched = append(m.unmatched, fleet.Spec{ID: entry.ID, Origins: m.config.Layers(entry).Origins()})
	remedy := "give it targets, dns or targetFiles, or run with --kubernetes"
	if hasCluster {
		remedy = "no Kubernetes fleet has that namespace and name"
	}
	if i := slices.IndexFunc(m.fleets, func(spec fleet.Spec) bool { return spec.ID.Name == entry.ID.Name }); i >= 0 && hasCluster {
		remedy = fmt.Sprintf("there is a fleet of that name in namespace %q", m.fleets[i].ID.Namespace)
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
	m.fleets = append(m.fleets, spec)
}

func (m *merger) addFound(found Found, entry config.Entry) {
	kubernetes := config.Layer{Settings: found.Settings, Source: cmp.Or(found.Source, "Kubernetes")}
	if found.Owner.Resource != "" {
		kubernetes.Settings.Owner, kubernetes.Sources = &found.Owner, map[string]string{"owner": "Kubernetes"}
	}
	layers := m.config.Layers(entry, kubernetes)
	merged, _ := layers.Merge()
	if least := found.Least; least.Replicas > merged.MinReplicas.Or(1) {
		layers = slices.Insert(layers, 0, config.Layer{
			Settings: config.Settings{MinReplicas: poller.Known(least.Replicas)}, Source: least.Field + " of " + found.Source,
		})
	}
	found.Targets = slices.Clone(found.Targets)
	if merged.Limits.MaxRSSBytes.IsKnown() && !entry.Layer.Settings.Limits.MaxRSSBytes.IsKnown() {
		// The threshold that a pod's memory limit implies is what Kubernetes says, and so beats defaults.
		for i := range found.Targets {
			limits := &found.Targets[i].Limits
			limits.MaxRSSBytes = limits.MaxRSSBytes.Else(limits.Threshold())
		}
	}
	spec := m.spec(found.ID, slices.Clone(found.Targets), layers)
	spec.Stale, spec.Workload, spec.WorkloadName = found.Stale, new(found.Workload), found.WorkloadName
	spec.Workload.HiddenLimit = hiddenLimit(found, spec.Targets)
	spec.Origins = podOrigins(found, layers)

	// Only an entry outranks the owner that was found, and defaults count where none was.
	configured := entry.Layer.Settings.Owner != nil || found.Owner.Resource == "" && spec.Owner.Resource+spec.Owner.Command != ""
	if !configured {
		spec.Owner = found.Owner
	} else if found.OwnerFor != nil {
		spec.Owner = found.OwnerFor(spec.Owner)
	}
	m.fleets = append(m.fleets, spec)
}

// hiddenLimit says why the limit that is known may not be the one that binds.
// Sized by that one alone, the fleet could be advised to shrink past the other.
func hiddenLimit(found Found, targets []poller.Target) string {
	for _, target := range targets {
		capped, thresholded := target.Limits.MaxResidentCells.IsKnown(), target.Limits.Threshold().IsKnown()
		switch {
		case found.HiddenCap != "" && !capped && thresholded:
			return found.HiddenCap + "; give resources.maxResidentCells in the fleet's entry"
		case found.HiddenThreshold != "" && capped && !thresholded && !target.Limits.MaxRSSBytes.Is(0):
			return found.HiddenThreshold + "; give resources.maxRSSMB in the fleet's entry"
		}
	}
	return ""
}

// spec fills in, on targets, what they do not say for themselves.
func (m *merger) spec(id fleet.ID, targets []poller.Target, layers config.Layers) fleet.Spec {
	settings, conflict := layers.Merge()
	if conflict != nil {
		m.warn("fleet %s: %v; both are taken as %d", id, conflict, settings.MinReplicas.Or(0))
	}
	for i := range targets {
		targets[i].Limits = limitsOver(targets[i].Limits, settings.Limits)
		targets[i].BearerTokenFile = settings.BearerTokenFile.Or(targets[i].BearerTokenFile)
	}
	spec := fleet.Spec{
		ID:              id,
		Targets:         targets,
		Settings:        settings.Policy(),
		LatencyQuery:    settings.LatencyQuery.Or(""),
		CostPerNodeHour: settings.CostPerNodeHour,
	}
	spec.Settings.Namespace, spec.Settings.Fleet, spec.Settings.PollInterval = id.Namespace, id.Name, m.config.PollInterval
	if settings.Owner != nil {
		spec.Owner = *settings.Owner
		spec.Owner.Namespace = id.Namespace
	}
	return spec
}

func limitsOver(own, lower poller.Limits) poller.Limits {
	return poller.Limits{
		MaxResidentCells: own.MaxResidentCells.Else(lower.MaxResidentCells),
		MemoryBytes:      own.MemoryBytes.Else(lower.MemoryBytes),
		MaxRSSBytes:      own.MaxRSSBytes.Else(lower.MaxRSSBytes),
		MilliCPUs:        own.MilliCPUs.Else(lower.MilliCPUs),
		IdleEviction:     own.IdleEviction.Else(lower.IdleEviction),
	}
}

// podOrigins lists the settings in force with the pods' own limits on top. A
// key has a line for each value, since pods differ during a rollout.
func podOrigins(found Found, layers config.Layers) []fleet.Origin {
	var kinds []poller.Limits
	for _, target := range found.Targets {
		if !slices.Contains(kinds, target.Limits) {
			kinds = append(kinds, target.Limits)
		}
	}
	if len(kinds) == 0 {
		kinds = []poller.Limits{{}}
	}
	var origins []fleet.Origin
	if source := found.LimitSources["port"]; source != "" && len(found.Targets) > 0 {
		address := found.Targets[0].Address
		origins = append(origins, fleet.Origin{Key: "port", Value: address[strings.LastIndex(address, ":")+1:], Source: source})
	}
	for _, limits := range kinds {
		pods := config.Layer{Settings: config.Settings{Limits: limits}, Source: "the pods", Sources: found.LimitSources}
		next := len(origins)
		for _, origin := range append(config.Layers{pods}, layers...).Origins() {
			if i := slices.Index(origins, origin); i >= 0 {
				next = i + 1
				continue
			}
			if i := slices.IndexFunc(origins, func(o fleet.Origin) bool { return o.Key == origin.Key }); i >= 0 {
				next = i + 1
			}
			origins = slices.Insert(origins, next, origin)
			next++
		}
	}
	return origins
}
