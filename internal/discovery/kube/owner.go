package kube

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// sizing says which object decides a group's size.
type sizing struct {
	// direct is the top object's own field, and lasting the one whose change will last.
	direct, lasting fleet.Owner
	autoscaler      recommend.Autoscaler
	// failure is why the autoscaler cannot resize the group.
	failure  string
	schedule schedule
}

func (s *snapshot) sizing(g *group, autoscalers map[namespaced]autoscaler) sizing {
	top, direct := g.top()
	z := sizing{direct: direct, lasting: direct}
	scaler, onTop := autoscalers[namespaced{g.namespace, top}]
	found := onTop
	// An operator that has not handed over its size still holds it while an outside autoscaler is paused.
	keptByOperator := len(g.owners) > 0 && g.owners[0].readable && !g.owners[0].object.external
	if !onTop {
		scaler, found = autoscalers[namespaced{g.namespace, g.controller}]
	} else if !scaler.stopped() || !keptByOperator {
		z.lasting = scaler.owner
		z.lasting.Pause = scaler.pause(direct.Resource)
		if scaler.guard.Trigger != "" && direct.Resource != "" {
			z.lasting.Guard = scaler.guard
			z.lasting.Guard.Target = direct.Resource
		}
	}
	if found {
		z.autoscaler = recommend.Autoscaler{Name: scaler.owner.Resource, UnfilteredMetrics: scaler.unfiltered}
		for _, hold := range scaler.pauses {
			if hold != fleet.PausedScaleIn {
				z.autoscaler.Paused, z.autoscaler.PausedBy = true, append(z.autoscaler.PausedBy, string(hold))
			}
		}
		z.failure, z.schedule = scaler.failure, scaler.schedule
	}
	if len(g.owners) == 0 || g.unknownOwner != (reference{}) {
		return z
	}
	o := g.owners[0]
	floor, ceiling := o.object.floor, o.object.ceiling
	if o.UsesKEDA && !o.readable && found {
		// The operator copies its own bounds into the ScaledObject.
		floor = fleet.Bound{Path: workerAppFloor, Value: scaler.owner.Floor.Value}
		ceiling = fleet.Bound{Path: workerAppCeiling, Value: scaler.owner.Ceiling.Value}
	}
	if floor.Path == "" {
		return z
	}
	z.autoscaler.IgnoredReplicas = o.object.size
	scaledObjects := s.scaledObjects.in(g.namespace)
	z.autoscaler.Missing = o.UsesKEDA && !found && (scaledObjects.state == notInstalled || scaledObjects.state == live)
	workload := g.workloadField()
	if z.autoscaler.Missing && workload.Resource != "" {
		// With autoscaling on, the operator leaves the workload's size alone, and nothing else sets it.
		z.lasting = workload
		z.lasting.ManagedBy, z.lasting.HelmValue = "", ""
		return z
	}
	// A Tenant overwrites its WorkerApp's size, but leaves the autoscaling block alone.
	z.lasting = o.asOwner(g.namespace)
	z.lasting.Floor, z.lasting.Ceiling = floor, ceiling
	if o.UsesKEDA {
		z.lasting.Pause, z.autoscaler.Generated = scaler.pause(workload.Resource), found
	}
	return z
}

// pause returns what keeps the autoscaler from following its bounds, if anything does.
func (a autoscaler) pause(target string) fleet.Pause {
	// An HPA obeys a higher floor even while its scaling out is paused.
	i := slices.IndexFunc(a.pauses, func(hold fleet.Hold) bool { return hold != fleet.PausedScaleOut })
	if i < 0 {
		return fleet.Pause{}
	}
	return fleet.Pause{Hold: a.pauses[i], ScaledObject: a.owner.Resource, Target: target}
}

// bounds returns the smallest and the largest size that every owner of the group accepts.
func (g *group) bounds() (least, most discovery.Bound) {
	for _, o := range g.owners {
		if bound := o.object.least; bound.Value > least.Replicas {
			least = discovery.Bound{Replicas: bound.Value, Source: bound.Path + " of " + o.String()}
		}
		if o.MaxSize > 0 && (most.Replicas == 0 || o.MaxSize < most.Replicas) {
			most = discovery.Bound{Replicas: o.MaxSize, Source: "the limit on " + o.SizePath + " of " + o.String()}
		}
	}
	return least, most
}

// top returns the highest object above a group's pods, and its size field. The
// field is unknown under a resource that we do not know, which would revert any guess.
func (g *group) top() (reference, fleet.Owner) {
	if g.unknownOwner != (reference{}) {
		return g.unknownOwner, fleet.Owner{}
	}
	if len(g.owners) > 0 {
		o := g.owners[len(g.owners)-1]
		field := o.asOwner(g.namespace)
		field.Path, field.Unset = o.SizePath, o.readable && !o.object.size.IsKnown()
		return reference{o.groupKind(), o.objectName}, field
	}
	return g.controller, g.workloadField()
}

// workloadField returns the workload's own size field.
func (g *group) workloadField() fleet.Owner {
	// Without the workload itself, there is no telling whether something owns it.
	k, known := g.workloadKind()
	if !known || g.workload == nil {
		return fleet.Owner{}
	}
	field := k.owner(g.namespace, g.controller.name, g.workload.uid, g.workload.managedBy)
	field.Path, field.HelmValue = "spec.replicas", g.workload.helmValue
	return field
}

// podSettings says how to change the pods' settings. Such a change lasts in the top object, whatever autoscales it.
func (g *group) podSettings() *fleet.Pods {
	container := &g.newest().container
	pods := fleet.Pods{Container: container.name}
	if g.workload != nil && g.workload.pods != nil {
		pods = *g.workload.pods
	}
	_, pods.Source = g.top()
	pods.Workload = g.workloadField()
	for _, v := range container.variables {
		if v.place == "command" {
			pods.Scripted = append(pods.Scripted, v.name)
		}
	}
	if g.unknownOwner != (reference{}) {
		pods.Source.ManagedBy = g.unknownOwner.Kind + " " + g.unknownOwner.name
	}
	for _, o := range g.owners { // An operator restarts its pods in its own way.
		pods.Env, pods.Sections, pods.KeepsUnready, pods.OnDelete = o.object.env, o.object.sections, false, false
	}
	return &pods
}

// bucketDurability prefers what a pod says to what its operator was asked for. celld's own default is fleet.
func (g *group) bucketDurability(variable setting) poller.Optional[bool] {
	switch {
	case variable.certainty == set:
		return poller.Known(variable.value == "bucket")
	case len(g.owners) > 0:
		return g.owners[0].object.bucketDurability
	case variable.certainty == unset:
		return poller.Known(false)
	}
	return poller.Optional[bool]{}
}

// ownerFor returns what the cluster knows of a configured owner that names a field we had found ourselves.
func (f *Fleet) ownerFor(configured fleet.Owner) fleet.Owner {
	path := strings.TrimPrefix(configured.Path, ".")
	for _, known := range []fleet.Owner{f.Owner, f.direct} {
		if configured.Resource != "" && sameObject(configured, known) && (path == known.Path || path == known.Floor.Path || path == known.Ceiling.Path) {
			return known
		}
	}
	return configured
}

// sameObject accepts a resource written without its group, as in "statefulset/chat".
func sameObject(configured, known fleet.Owner) bool {
	resource, name, _ := strings.Cut(configured.Resource, "/")
	knownResource, knownName, _ := strings.Cut(known.Resource, "/")
	plural, _, _ := strings.Cut(knownResource, ".")
	return name == knownName && (configured.Namespace == "" || configured.Namespace == known.Namespace) &&
		(resource == knownResource || resource == plural || strings.EqualFold(resource, known.Kind))
}

// ScaleTarget is an object with a /scale subresource.
type ScaleTarget struct{ APIVersion, Kind, Name string }

// Resource returns the target's full resource and name, as in "statefulsets.apps/chat".
func (t ScaleTarget) Resource() string {
	return kind{group: referenceTo(t.APIVersion, t.Kind, t.Name).Group, name: t.Kind}.resource() + "/" + t.Name
}

// scaleTarget returns what a new autoscaler should be aimed at, and what would fight it there.
func (g *group) scaleTarget() (target ScaleTarget, conflict string) {
	k, known := g.workloadKind()
	target = ScaleTarget{k.apiVersion(), k.name, g.controller.name}
	switch {
	case !known:
		return ScaleTarget{}, ""
	case g.unknownOwner != (reference{}):
		conflict = fmt.Sprintf("%s %s owns the %s, and may revert its size", g.unknownOwner.Kind, g.unknownOwner.name, k.name)
	case len(g.owners) == 0:
	case g.owners[0].Scale:
		o := g.owners[0]
		target = ScaleTarget{o.apiVersion(), o.name, o.objectName}
		if !o.object.external {
			conflict = fmt.Sprintf("%s takes an outside autoscaler only with spec.capacity.mode: External", o)
		}
	case g.owners[0].UsesKEDA:
		conflict = fmt.Sprintf("%s reverts the %s's size, and makes a ScaledObject of its own with spec.autoscaling.enabled", g.owners[0], k.name)
	default:
		conflict = fmt.Sprintf("%s reverts the %s's size", g.owners[0], k.name)
	}
	return target, conflict
}

// ScaledObjectName is the name of the ScaledObject that we print for a target.
// KEDA refuses one that, after "keda-hpa-", would be too long for a label.
func ScaledObjectName(target string) string {
	const suffix = "-advice"
	const room = validation.DNS1123LabelMaxLength - len("keda-hpa-") - len(suffix)
	if len(target) > room {
		hash := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(target)))
		target = target[:room-len(hash)] + hash
	}
	return target + suffix
}
