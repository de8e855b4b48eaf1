package kube

import (
	"fmt"
	"hash/crc32"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// addOwner finds the field whose change will last. It returns the fleet's autoscaler, or the zero one.
func (a assembler) addOwner(f *Fleet, g *group) autoscaler {
	top, direct := g.top()
	scaler, onTop := a.byTarget[top]
	if !onTop {
		scaler = a.byTarget[g.controller]
	}
	f.Owner, f.Workload.Autoscaler = direct, scaler.status
	// An operator that has not handed over its size still holds it while an outside autoscaler is paused.
	keptByOperator := scaler.stopped() && len(g.owners) > 0 && g.owners[0].readable && !g.owners[0].external
	if onTop && !keptByOperator {
		f.Owner = scaler.owner
		f.Owner.Pause = scaler.pause(direct.Resource)
		if scaler.guard.Trigger != "" && direct.Resource != "" {
			f.Owner.Guard = scaler.guard
			f.Owner.Guard.Target = direct.Resource
		}
	}
	if len(g.owners) > 0 && g.unknownOwner == (reference{}) {
		a.addOperatorsAutoscaling(f, g, scaler)
	}
	return scaler
}

// addOperatorsAutoscaling makes an operator's bounds the owner, while its own autoscaling is on.
func (a assembler) addOperatorsAutoscaling(f *Fleet, g *group, scaler autoscaler) {
	o, status, found := g.owners[0], &f.Workload.Autoscaler, scaler.owner.Resource != ""
	if o.UsesKEDA && !o.readable && found {
		// The operator copies its own bounds into the ScaledObject.
		o.floor = fleet.Bound{Path: workerAppFloor, Value: scaler.owner.Floor.Value}
		o.ceiling = fleet.Bound{Path: workerAppCeiling, Value: scaler.owner.Ceiling.Value}
	}
	if o.floor.Path == "" {
		return
	}
	keda := a.health(scaledObjectKind.GroupKind(), f.ID.Namespace).state
	status.IgnoredReplicas, status.Missing = o.size, o.UsesKEDA && !found && (keda == notInstalled || keda == live)
	if status.Missing && g.workload != nil {
		// With autoscaling on, the operator leaves the workload's size alone, and nothing else sets it.
		f.Owner = g.workload.owner
		f.Owner.ManagedBy, f.Owner.HelmValue = "", ""
		return
	}
	// A Tenant overwrites its WorkerApp's size, but leaves the autoscaling block alone.
	f.Owner = o.owner
	f.Owner.Floor, f.Owner.Ceiling = o.floor, o.ceiling
	if o.UsesKEDA {
		f.Owner.Pause, status.Generated = scaler.pause(g.workloadField().Resource), found
	}
}

// bounds returns the smallest and the largest size that every owner of the group accepts.
func (g *group) bounds() (least, most discovery.Bound) {
	for _, o := range g.owners {
		if bound := o.least; bound.Value > least.Replicas {
			least = discovery.Bound{Replicas: bound.Value, Source: bound.Path + " of " + o.owner.Resource}
		}
		if o.MaxSize > 0 && (most.Replicas == 0 || o.MaxSize < most.Replicas) {
			most = discovery.Bound{Replicas: o.MaxSize, Source: "the limit on " + o.SizePath + " of " + o.owner.Resource}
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
		o.owner.Path, o.owner.Unset = o.SizePath, o.readable && !o.size.IsKnown()
		return reference{o.GroupKind(), g.controller.namespace, o.name}, o.owner
	}
	return g.controller, g.workloadField()
}

// workloadField returns the workload's own size field.
func (g *group) workloadField() fleet.Owner {
	// Without the workload itself, there is no telling whether something owns it.
	if g.workload == nil {
		return fleet.Owner{}
	}
	return g.workload.owner
}

// podSettings says how to change the pods' settings. Such a change lasts in the top object, whatever autoscales it.
func (g *group) podSettings() *fleet.Pods {
	container := &g.newest().container
	pods := fleet.Pods{Container: container.name}
	if g.workload != nil {
		pods = g.workload.pods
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
		pods.Env, pods.Sections, pods.KeepsUnready, pods.OnDelete = o.env, o.sections, false, false
	}
	return &pods
}

// bucketDurability prefers what a pod says to what its operator was asked for. celld's own default is fleet.
func (g *group) bucketDurability(variable setting) poller.Optional[bool] {
	switch {
	case variable.certainty == set:
		return poller.Known(variable.value == "bucket")
	case len(g.owners) > 0:
		return g.owners[0].bucketDurability
	case variable.certainty == unset:
		return poller.Known(false)
	}
	return poller.Optional[bool]{}
}

// ScaleTarget is an object with a /scale subresource. Resource is its full resource and name.
type ScaleTarget struct{ APIVersion, Kind, Name, Resource string }

// scaleTarget returns what a new autoscaler should be aimed at, and what would fight it there.
func (g *group) scaleTarget() (ScaleTarget, string) {
	c := g.controller
	if !c.isWorkload() {
		return ScaleTarget{}, ""
	}
	workload := ScaleTarget{"apps/v1", c.Kind, c.name, c.resource() + "/" + c.name}
	if g.unknownOwner != (reference{}) {
		return workload, fmt.Sprintf("%s %s owns the %s, and may revert its size", g.unknownOwner.Kind, g.unknownOwner.name, c.Kind)
	} else if len(g.owners) == 0 {
		return workload, ""
	}
	o := g.owners[0]
	switch resource := (ScaleTarget{o.owner.APIVersion, o.Kind, o.name, o.owner.Resource}); {
	case o.Scale && o.external:
		return resource, ""
	case o.Scale:
		return resource, o.owner.Resource + " takes an outside autoscaler only with spec.capacity.mode: External"
	case o.UsesKEDA:
		return workload, fmt.Sprintf("%s reverts the %s's size, and makes a ScaledObject of its own with spec.autoscaling.enabled", o.owner.Resource, c.Kind)
	}
	return workload, fmt.Sprintf("%s reverts the %s's size", o.owner.Resource, c.Kind)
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
