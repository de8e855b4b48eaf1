package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Fleet is a discovered fleet, with what it takes to write manifests for it.
type Fleet struct {
	discovery.Found
	// Labels are those of the fleet's pods, and OperatorLabel the key of the one that their operator selects by.
	Labels        map[string]string
	OperatorLabel string
	// Ports are those that the pods listen on, or would if there were any.
	Ports []int
	// Selector is the workload's; nil if that cannot be read.
	Selector *metav1.LabelSelector
	// ScaleTarget is what a new autoscaler should be aimed at.
	ScaleTarget ScaleTarget
	// Conflict, when not empty, says what would fight a new autoscaler.
	Conflict string
	// OtherAutoscaler names the autoscaler that is already aimed at the fleet, unless it is the one that we print.
	OtherAutoscaler string

	// direct is the top object's own size field, even where an autoscaler overrides it.
	direct fleet.Owner
	// whyUnknown says why one of the pods' limits is unknown though they may well set it.
	whyUnknown string
}

// assembler holds what is worked out once for all fleets.
type assembler struct {
	*snapshot
	autoscalers map[namespaced]autoscaler
	guard       *capacityGuard
	started     *startups
	// liveAddresses are those of pods that are not on their way out.
	liveAddresses map[string]bool
}

func (s *snapshot) fleets(started *startups, views []fleet.View, copied CopiedLabels) []Fleet {
	started.nextRound()
	a := assembler{s, s.autoscalers(), s.capacityGuard(views), started, map[string]bool{}}
	for _, p := range s.pods.items {
		if !p.status.Terminating && !p.hostNetwork {
			a.liveAddresses[p.ip] = true
		}
	}
	var fleets []Fleet
	named := map[fleet.ID]bool{}
	for _, g := range s.groups() {
		// Counting pods in place of a workload that has yet to be listed would look like a resize.
		if h := s.workloadStatus(g).in(g.namespace); h.state == failing && !h.listed {
			continue
		}
		id := fleet.ID{Namespace: g.namespace, Name: g.name()}
		if named[id] {
			// No object's name holds a slash, so this one is free.
			id.Name = strings.ToLower(cmp.Or(g.controller.Kind, "pods")) + "/" + g.controller.name
		}
		named[id] = true
		f := a.fleet(id, g)
		f.Settings.Labels = copied.of(g)
		fleets = append(fleets, f)
	}
	slices.SortFunc(fleets, func(a, b Fleet) int { return a.ID.Compare(b.ID) })
	return fleets
}

func (a assembler) fleet(id fleet.ID, g *group) Fleet {
	sizing := a.sizing(g, a.autoscalers)
	f := Fleet{Labels: g.labels(), direct: sizing.direct}
	f.Found = discovery.Found{ID: id, Workload: g.status(), WorkloadName: g.controller.name, Owner: sizing.lasting, Stale: a.stale(g)}
	f.Owner.Pods = g.podSettings()
	a.addTargets(&f, g)
	f.Workload.Autoscaler = sizing.autoscaler
	f.Workload.Obstacle = a.guard.obstacle(id, g, sizing.failure)
	f.Source = "Kubernetes"
	if len(g.owners) > 0 {
		o := g.owners[0]
		f.Settings, f.Source = o.object.settings, o.String()
		if a.custom[o.groupKind()].in(g.namespace).state == forbidden {
			f.HiddenSettings = fmt.Sprintf("the exporter may not read %s, which may set a minimum size", o)
		}
	}
	sizing.schedule.addTo(&f.Found, sizing.autoscaler.Name)
	f.Least, f.Most = g.bounds()
	if ceiling := f.Owner.Ceiling; ceiling.Path != "" {
		f.Ceiling = discovery.Bound{Replicas: ceiling.Value, Source: ceiling.Path + " of " + f.Owner.Resource}
	}
	if g.workload != nil {
		f.Selector = g.workload.selector
	}
	if o, _ := operatorByLabel(f.Labels); o != nil {
		f.OperatorLabel = o.Label
	}
	f.ScaleTarget, f.Conflict = g.scaleTarget()
	if name := sizing.autoscaler.Name; name != scaledObjectKind.resource()+"/"+ScaledObjectName(f.ScaleTarget.Name) {
		f.OtherAutoscaler = name
	}
	return f
}

func (a assembler) addTargets(f *Fleet, g *group) {
	hints, newest := g.hintsAbove(), int64(0)
	for _, p := range g.pods {
		// A pod on a lost machine stays Terminating while its address goes to another.
		if p.ip == "" || p.status.Terminating && a.liveAddresses[p.ip] {
			continue
		}
		start := a.started.read(environmentReader{p, g.namespace, a.configMaps, len(g.owners) > 0}, g.workload)
		env := start.environment
		port, portSource := p.container.port(hints.or(p.hints).port, env)
		target, from := p.target(port, start)
		from.Port = portSource
		if !slices.Contains(f.Ports, port) {
			f.Ports = append(f.Ports, port)
		}
		f.Targets, f.whyUnknown = append(f.Targets, target), cmp.Or(f.whyUnknown, env.whyUnknown())
		f.HiddenCap, f.HiddenThreshold = cmp.Or(f.HiddenCap, env.hiddenCap()), cmp.Or(f.HiddenThreshold, env[thresholdVariable].whyUnknown())
		f.Workload.HiddenLimit = cmp.Or(f.Workload.HiddenLimit, p.pendingLimit(start))
		f.Workload.BucketDurability = g.bucketDurability(env[durabilityVariable])
		if p.created >= newest {
			f.PodSources, newest = from, p.created
		}
	}
	if f.Ports == nil {
		next := &pod{template: *g.newest()}
		port, _ := next.container.port(g.hints().port, environmentReader{next, g.namespace, a.configMaps, false}.read(nil))
		f.Ports = []int{port}
	}
}

func (g *group) status() recommend.Workload {
	w := recommend.Workload{Rollout: g.rollout()}
	for _, p := range g.pods {
		if !p.status.Terminating {
			w.Desired++
			if p.status.Ready {
				w.Ready++
			}
		}
	}
	if g.workload != nil {
		w.Desired, w.NextRemoved = g.workload.replicas, g.workload.lastPod
	}
	for _, o := range g.owners {
		w.Phase = cmp.Or(w.Phase, o.object.phase)
		if phase := o.object.phase; w.Rollout == "" && (phase == recommend.PhaseRollingOut || phase == recommend.PhaseRecreating) {
			w.Rollout = fmt.Sprintf("%s is %s", o, phase)
		}
		if w.Rollout != "" && o.object.waitingOn != "" {
			w.Rollout += ", waiting on " + o.object.waitingOn
		}
	}
	return w
}

// workloadStatus returns the status of the watch that a group's size comes from.
func (s *snapshot) workloadStatus(g *group) status {
	switch g.controller.GroupKind {
	case statefulSetKind.groupKind():
		return s.statefulSets.status
	case deploymentKind.groupKind():
		return s.deployments.status
	}
	return s.pods.status
}

// stale looks only at the watches that a group depends on, so that another's fault does not hold its advice.
func (s *snapshot) stale(g *group) string {
	watches := []status{s.pods.status, s.workloadStatus(g), s.hpas.status, s.scaledObjects.status}
	for _, o := range g.owners {
		watches = append(watches, s.custom[o.groupKind()].status)
	}
	if g.newest().container.usesConfigMap() {
		watches = append(watches, s.configMaps.status)
	}
	for _, watch := range watches {
		if why := watch.stale(g.namespace); why != "" {
			return why
		}
	}
	return ""
}
