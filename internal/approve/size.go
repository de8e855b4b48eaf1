package approve

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// This file chooses the fields that a change of size moves.

// What a field holds.
const (
	size    = "the size"
	floor   = "the autoscaler's floor"
	ceiling = "the autoscaler's ceiling"
)

// sizeEdits returns the edits that take the fleet to its new size. There is none
// if the owner is no Kubernetes object, or no field of it would make the difference.
func (n Need) sizeEdits() (edits []edit) {
	o := n.Owner
	switch {
	case o.Resource == "":
		return nil
	case n.guarded():
		return []edit{n.liveSize(o.Guard.Target)}
	case o.Floor.Path == "":
		// The test is against the size that the advice was worked out for, so
		// that a resize which the workload has yet to follow refuses it too.
		return []edit{sizeEdit(o, size, fleet.Bound{Path: o.Path, Value: n.From, Unset: o.Unset}, n.To)}
	}
	if n.movesFloor() {
		edits = append(edits, sizeEdit(o, floor, o.Floor, n.To))
	}
	if n.movesCeiling() {
		edits = append(edits, sizeEdit(o, ceiling, o.Ceiling, n.To))
	}
	switch {
	case n.paused() && o.Pause.Hold == fleet.PausedReplicas:
		edits = append(edits, n.pinnedSize())
	case n.paused() && o.Pause.Target != "":
		edits = append(edits, n.liveSize(o.Pause.Target))
	}
	return edits
}

// guarded reports a resize within the bounds of a ScaledObject that we printed. That keeps whatever
// size the fleet has, so a person resizes the workload itself, which can be undone.
func (n Need) guarded() bool {
	o := n.Owner
	return n.To != n.From && o.Guard.Trigger != "" && o.Pause.Hold == "" && n.To >= o.Floor.Value && n.To <= o.Ceiling.Value && !n.movesCeiling()
}

func (n Need) movesFloor() bool {
	if n.To > n.From {
		return n.Owner.Floor.Value < n.To
	}
	return n.Owner.Floor.Value > n.To
}

// movesCeiling lowers a ceiling only towards the fleet's own maximum. Below that, it would leave the fleet unable to grow.
func (n Need) movesCeiling() bool {
	if n.To > n.From {
		return n.Owner.Ceiling.Value < n.To
	}
	return n.Owner.Ceiling.Value > n.To && n.Maximum.From > 0 && n.To >= n.Maximum.From
}

// paused reports whether KEDA is kept from moving the fleet in the direction asked.
func (n Need) paused() bool {
	hold := n.Owner.Pause.Hold
	return hold != "" && (hold != fleet.PausedScaleIn || n.To < n.From)
}

// autoscalerKeeps reports a removal that an autoscaler's own targets stand against, and none of its bounds.
func (n Need) autoscalerKeeps() bool {
	return n.Owner.Floor.Path != "" && n.Owner.Ceiling.Value > n.To && len(n.sizeEdits()) == 0 && !n.paused()
}

// ownerAfter returns the owner as the resize leaves it, for the next command to test against.
func (n Need) ownerAfter() fleet.Owner {
	o := n.Owner
	o.Unset = false
	if n.movesFloor() && !n.guarded() {
		o.Floor.Value, o.Floor.Unset = n.To, false
	}
	if n.movesCeiling() {
		o.Ceiling.Value, o.Ceiling.Unset = n.To, false
	}
	return o
}

// named returns all that is known of an object in the fleet's namespace.
func (n Need) named(resource string) fleet.Owner {
	known := []fleet.Owner{n.Owner}
	if pods := n.Owner.Pods; pods != nil {
		known = append(known, pods.Source, pods.Workload)
	}
	if i := slices.IndexFunc(known, func(o fleet.Owner) bool { return o.Resource == resource }); i >= 0 {
		return known[i]
	}
	return fleet.Owner{Resource: resource, Namespace: n.Owner.Namespace}
}

// liveSize sets the size of an object that an autoscaler is aimed at, and which Git therefore does not hold.
func (n Need) liveSize(resource string) edit {
	o := n.named(resource)
	e := sizeEdit(o, size, fleet.Bound{Path: cmp.Or(o.Path, "spec.replicas"), Value: n.From, Unset: o.Unset}, n.To)
	e.notInGit = true
	return e
}

// pinnedSize sets the annotation at whose value KEDA keeps the size.
func (n Need) pinnedSize() edit {
	at := "/metadata/annotations/" + strings.ReplaceAll(string(fleet.PausedReplicas), "/", "~1")
	from, to := strconv.Itoa(n.From), strconv.Itoa(n.To)
	return edit{
		on: n.named(n.Owner.Pause.ScaledObject), notInGit: true,
		tests: []operation{{"test", at, from}}, operations: []operation{{"replace", at, to}}, undo: []operation{{"test", at, to}, {"replace", at, from}},
	}
}

// withSettings joins edits of the pods' settings to those of the size, so that one patch has both.
// That is not possible where the size is set on an object of which we know too little.
func (n Need) withSettings(sizes, settings []edit) (edits []edit, ok bool) {
	pods := n.Owner.Pods
	if len(settings) == 0 || pods.Recreate {
		return nil, false
	}
	edits = slices.Clone(sizes)
	if !slices.ContainsFunc(sizes, func(e edit) bool { return e.on.Resource == pods.Source.Resource }) {
		if n.Owner.Floor.Path == "" {
			return nil, false
		}
		// An autoscaler may take seconds to follow its floor, and a pod would have gone by then. It may also
		// follow at once, so the size is tested before the floor moves, and not in the same patch.
		live := n.liveSize(pods.Source.Resource)
		live.tests, live.undo, live.testFirst = nil, nil, !live.on.Unset
		edits = append(edits, live)
	}
	return slices.Concat(edits, settings, restartLimit(pods, n.To, n.To-n.From+len(n.Gated))), true
}

// restartLimit keeps a rollout from taking down more pods at once than the fleet has spare.
func restartLimit(pods *fleet.Pods, replicas, spare int) []edit {
	if pods.MaxUnavailable == "" || pods.Source.Resource != pods.Workload.Resource {
		return nil
	}
	path, roundUp := "spec.strategy.rollingUpdate.maxUnavailable", false
	if pods.Workload.Kind == "StatefulSet" {
		path, roundUp = "spec.updateStrategy.rollingUpdate.maxUnavailable", true
	}
	if most, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(pods.MaxUnavailable)), replicas, roundUp); err == nil && most <= spare {
		return nil
	}
	return []edit{fieldEdit(pods.Source, "the pace of a rollout", path, 1)}
}
