package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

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
	Ports sets.Set[int]
	// Selector is the workload's; nil if that cannot be read.
	Selector *metav1.LabelSelector
	// ScaleTarget is what a new autoscaler should be aimed at.
	ScaleTarget ScaleTarget
	// Conflict, when not empty, says what would fight a new autoscaler.
	Conflict string
	// OtherAutoscaler names the autoscaler that is already aimed at the fleet, unless it is the one that we print.
	OtherAutoscaler string

	// whyUnknown says why one of the pods' limits is unknown though they may well set it.
	whyUnknown string
}

// assembler holds what is worked out once for all fleets.
type assembler struct {
	*snapshot
	byTarget map[reference]autoscaler
	guard    *capacityGuard
	started  *startups
	// liveAddresses are those of pods that are not on their way out.
	liveAddresses map[string]bool
}

func (s *snapshot) fleets(started *startups, views []fleet.View, copied CopiedLabels) []Fleet {
	started.nextRound()
	a := assembler{s, s.autoscalersByTarget(), s.capacityGuard(views), started, map[string]bool{}}
	for _, p := range s.pods {
		if !p.status.Terminating && !p.hostNetwork {
			a.liveAddresses[p.ip] = true
		}
	}
	var fleets []Fleet
	named := map[fleet.ID]bool{}
	for _, g := range s.groups() {
		// Counting pods in place of a workload that has yet to be listed would look like a resize.
		if c := g.controller; c.isWorkload() && s.health(c.GroupKind, c.namespace).neverListed() {
			continue
		}
		id := fleet.ID{Namespace: g.controller.namespace, Name: g.name()}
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
	f := Fleet{Labels: g.labels(), Ports: sets.New[int]()}
	f.Found = discovery.Found{ID: id, Workload: g.status(), WorkloadName: g.controller.name, Source: "Kubernetes", Stale: a.stale(g)}
	scaler := a.addOwner(&f, g)
	f.Owner.Pods, f.Schedule = g.podSettings(), scaler.schedule()
	a.addTargets(&f, g)
	f.Workload.Obstacle = a.guard.obstacle(id, g, scaler.failure)
	if len(g.owners) > 0 {
		o := g.owners[0]
		f.Settings, f.Source = o.settings, o.owner.Resource
		if a.health(o.GroupKind(), id.Namespace).state == forbidden {
			f.HiddenSettings = fmt.Sprintf("the exporter may not read %s, which may set a minimum size", f.Source)
		}
	}
	f.Least, f.Most = g.bounds()
	if g.workload != nil {
		f.Selector = g.workload.selector
	}
	if o, _ := operatorByLabel(f.Labels); o != nil {
		f.OperatorLabel = o.Label
	}
	f.ScaleTarget, f.Conflict = g.scaleTarget()
	if name := scaler.owner.Resource; name != scaledObjects+ScaledObjectName(f.ScaleTarget.Name) {
		f.OtherAutoscaler = name
	}
	return f
}

func (a assembler) addTargets(f *Fleet, g *group) {
	var newest int64
	for _, p := range g.pods {
		// A pod on a lost machine stays Terminating while its address goes to another.
		if p.ip == "" || p.status.Terminating && a.liveAddresses[p.ip] {
			continue
		}
		start := a.started.read(environmentReader{a.snapshot, p, f.ID.Namespace, len(g.owners) > 0}, g.workload)
		env := start.environment
		port, portSource := p.container.port(g.hintsAbove.or(p.hints).port, env)
		target, from := p.target(port, start)
		from["port"] = portSource
		f.Ports.Insert(port)
		f.Targets, f.whyUnknown = append(f.Targets, target), cmp.Or(f.whyUnknown, env.whyUnknown())
		f.HiddenCap, f.HiddenThreshold = cmp.Or(f.HiddenCap, env.hiddenCap()), cmp.Or(f.HiddenThreshold, env[thresholdVariable].whyUnknown())
		f.Workload.HiddenLimit = cmp.Or(f.Workload.HiddenLimit, p.pendingLimit(start))
		f.Workload.BucketDurability = g.bucketDurability(env[durabilityVariable])
		if p.created >= newest {
			f.PodSources, newest = from, p.created
		}
	}
	if len(f.Ports) == 0 {
		next := &pod{template: *g.newest()}
		port, _ := next.container.port(g.hintsAbove.or(next.hints).port, environmentReader{a.snapshot, next, f.ID.Namespace, false}.read(nil))
		f.Ports.Insert(port)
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
		w.Phase = cmp.Or(w.Phase, o.phase)
		if w.Rollout == "" && (o.phase == recommend.PhaseRollingOut || o.phase == recommend.PhaseRecreating) {
			w.Rollout = fmt.Sprintf("%s is %s", o.owner.Resource, o.phase)
		}
		if w.Rollout != "" && o.waitingOn != "" {
			w.Rollout += ", waiting on " + o.waitingOn
		}
	}
	return w
}

// stale looks only at the watches that a group depends on, so that another's fault does not hold its advice.
func (s *snapshot) stale(g *group) string {
	kinds := []schema.GroupKind{podKind.GroupKind(), hpaKind.GroupKind(), scaledObjectKind.GroupKind()}
	if g.controller.isWorkload() {
		kinds = slices.Insert(kinds, 1, g.controller.GroupKind)
	}
	for _, o := range g.owners {
		kinds = append(kinds, o.GroupKind())
	}
	if g.newest().container.usesConfigMap() {
		kinds = append(kinds, configMapKind.GroupKind())
	}
	for _, kind := range kinds {
		if s.health(kind, g.controller.namespace).state == failing {
			return fmt.Sprintf("the Kubernetes watch on %s is down", reference{GroupKind: kind}.resource())
		}
	}
	return ""
}
