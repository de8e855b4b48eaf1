// Package discovery finds each fleet's nodes, and merges its settings.
package discovery

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Cluster is an orchestrator that knows of fleets.
type Cluster interface {
	// Fleets returns the fleets as last seen, without blocking on the network.
	Fleets() []Found
	// Changed receives a value when Fleets may have changed.
	Changed() <-chan struct{}
}

// Found is a fleet as a [Cluster] sees it.
type Found struct {
	ID fleet.ID
	// Targets carry the limits that each pod itself sets, which no configuration overrides.
	Targets []poller.Target
	// PodSources say, by key, where the pods' port and each of their limits came from, or why one is unknown.
	PodSources map[string]string
	// HiddenCap and HiddenThreshold, when not empty, say why a pod may set that limit out of sight.
	HiddenCap, HiddenThreshold string
	Workload                   recommend.Workload
	WorkloadName               string
	// Settings are those of the fleet's owner, which Source names.
	Settings config.Settings
	Source   string
	// HiddenSettings, when not empty, says why the owner's settings cannot be read.
	HiddenSettings string
	// Schedule has what an autoscaler's cron triggers say.
	Schedule config.Layer
	// Least and Most are the smallest and largest sizes that the owner accepts, whatever the configuration says.
	Least, Most Bound
	// Owner's ceiling, if it has one, counts as the maximum too, but a person can raise it.
	Owner fleet.Owner
	// Stale, when not empty, says why all this may be out of date.
	Stale string
}

// Bound is a limit on a fleet's size. The zero Bound is none.
type Bound struct {
	Replicas int
	// Source names the field that demands it, and that field's object.
	Source string
}

// addFound merges a cluster's fleet with its entry, which may be the zero Entry.
func (m *merger) addFound(found Found, entry config.Entry) {
	kubernetes := config.Layer{Settings: found.Settings, Source: found.Source}
	if found.Owner.Resource != "" {
		kubernetes.Settings.Owner.Optional, kubernetes.Sources = poller.Known(found.Owner), map[string]string{"owner": "Kubernetes"}
	}
	layers := m.config.Layers(entry, kubernetes, found.Schedule)
	if floors := found.Schedule.Settings.Calendar; len(floors) > 0 { // Any configured zone beats theirs.
		zone := config.Layer{Source: found.Schedule.Source}
		zone.Settings.Timezone.Set(floors[0].Zone.Location())
		layers = append(layers, zone)
	}
	merged, _ := layers.Merge()
	layers = slices.Concat(ownerBounds(found, merged), layers, config.Layers{merged.PodDefaults(found.Targets)})
	if named := entry.ID == found.ID || m.config.NamesNamespace(found.ID.Namespace); !named && merged.BearerTokenFile.IsKnown() {
		// Whoever can start a pod anywhere in the cluster can make a fleet, and would be sent the token.
		const why = "it has no entry, and --namespace does not name its namespace"
		withheld := config.Layer{Source: "withheld: " + why}
		withheld.Settings.BearerTokenFile.Set("")
		layers = slices.Insert(layers, 0, withheld)
		m.warn("fleet %s is not sent defaults.bearerTokenFile, since %s", found.ID, why)
	}
	found.Targets = slices.Clone(found.Targets)
	if merged.Resources.MaxRSS.IsKnown() && !entry.Layer.Settings.Resources.MaxRSS.IsKnown() {
		// The threshold that a pod's memory limit implies is what Kubernetes says, and so beats defaults.
		for i := range found.Targets {
			limits := &found.Targets[i].Limits
			limits.MaxRSSBytes = limits.MaxRSSBytes.Else(limits.Threshold())
		}
	}
	spec := m.spec(found.ID, found.Targets, layers)
	spec.Stale, spec.Workload, spec.WorkloadName = found.Stale, new(found.Workload), found.WorkloadName
	spec.Workload.HiddenLimit = cmp.Or(hiddenLimit(found, entry, spec.Targets), found.Workload.HiddenLimit)
	spec.Workload.MaxAccepted, spec.MaxBesidesCeiling = found.Most.Replicas, maxBesidesCeiling(found, merged)
	spec.Origins = podOrigins(found, layers)
	spec.Owner = completed(spec.Owner, found.Owner)
	spec.Owner.Pods = found.Owner.Pods
	m.Fleets = append(m.Fleets, spec)
}

// completed returns what the cluster knows of a configured owner that names a field we had found ourselves.
func completed(configured, found fleet.Owner) fleet.Owner {
	resource, name, _ := strings.Cut(configured.Resource, "/")
	path := strings.TrimPrefix(configured.Path, ".")
	for _, known := range []fleet.Owner{found, cmp.Or(found.Pods, &fleet.Pods{}).Source} {
		knownResource, knownName, _ := strings.Cut(known.Resource, "/")
		plural, _, _ := strings.Cut(knownResource, ".")
		// A resource may be written without its group, as in "statefulset/chat".
		sameKind := resource == knownResource || resource == plural || strings.EqualFold(resource, known.Kind)
		if name != "" && name == knownName && sameKind && slices.Contains([]string{known.Path, known.Floor.Path, known.Ceiling.Path}, path) {
			return known
		}
	}
	return configured
}

// ownerBounds returns the layers that keep the configured bounds within the sizes that the owner accepts.
func ownerBounds(found Found, configured config.Settings) (layers config.Layers) {
	if least := found.Least; least.Replicas > configured.Autoscaling.MinReplicas.Or(1) {
		layers = append(layers, config.Layer{Settings: config.FromPolicy(recommend.Settings{MinReplicas: least.Replicas}), Source: least.Source})
	}
	most := found.Most
	if ceiling := found.Owner.Ceiling; ceiling.Value > 0 && ceiling.Value < cmp.Or(most.Replicas, math.MaxInt) {
		most = Bound{ceiling.Value, ceiling.Path + " of " + found.Owner.Resource}
	}
	if most.Replicas > 0 && most.Replicas < configured.Autoscaling.MaxReplicas.Or(math.MaxInt) {
		layers = append(layers, config.Layer{Settings: config.FromPolicy(recommend.Settings{MaxReplicas: most.Replicas}), Source: most.Source})
	}
	return layers
}

// maxBesidesCeiling returns the maximum that would be left if an autoscaler's ceiling were lifted, or 0 for none.
func maxBesidesCeiling(found Found, configured config.Settings) int {
	most, ceiling := found.Most.Replicas, found.Owner.Ceiling.Value
	// An operator's ceiling is among its settings too.
	if found.Settings.Autoscaling.MaxReplicas.Is(ceiling) && configured.Autoscaling.MaxReplicas.Is(ceiling) {
		return most
	}
	limit := configured.Autoscaling.MaxReplicas.Or(most)
	return min(limit, cmp.Or(most, limit))
}

// hiddenLimit says why the limits that are known may not be the ones that bind.
// Sized by those alone, the fleet could be advised to shrink past another.
func hiddenLimit(found Found, entry config.Entry, targets []poller.Target) string {
	if found.HiddenSettings != "" && !entry.Layer.Settings.Autoscaling.MinReplicas.IsKnown() {
		return found.HiddenSettings + "; allow that, or give autoscaling.minReplicas and websockets in the fleet's entry"
	}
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
	if source := found.PodSources["port"]; source != "" && len(found.Targets) > 0 {
		address := found.Targets[0].Address
		origins = append(origins, fleet.Origin{Key: "port", Value: address[strings.LastIndex(address, ":")+1:], Source: source})
	}
	for _, limits := range kinds {
		pods := config.Layer{Settings: config.FromLimits(limits), Source: "the pods", Sources: found.PodSources}
		for _, origin := range append(config.Layers{pods}, layers...).Origins() {
			if i := slices.IndexFunc(origins, func(o fleet.Origin) bool { return o.Key == origin.Key }); i < 0 {
				origins = append(origins, origin)
			} else if !slices.Contains(origins, origin) {
				origins = slices.Insert(origins, i+1, origin)
			}
		}
	}
	return origins
}
