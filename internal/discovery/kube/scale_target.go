package kube

import (
	"fmt"
	"hash/crc32"

	"k8s.io/apimachinery/pkg/util/validation"
)

// ScaleTarget is an object with a /scale subresource.
type ScaleTarget struct{ APIVersion, Kind, Name string }

// Resource returns the target's full resource and name, as in "statefulsets.apps/chat".
func (t ScaleTarget) Resource() string {
	return kind{group: referenceTo(t.APIVersion, t.Kind, t.Name).Group, name: t.Kind}.resource() + "/" + t.Name
}

// scaleTarget returns what a new autoscaler should be aimed at, and what would fight it there.
func (g *group) scaleTarget() (target ScaleTarget, rival string) {
	k, known := g.workloadKind()
	target = ScaleTarget{k.apiVersion(), k.name, g.controller.name}
	switch {
	case !known:
		return ScaleTarget{}, ""
	case g.foreign != (reference{}):
		rival = fmt.Sprintf("%s %s owns the %s, and may revert its size", g.foreign.Kind, g.foreign.name, k.name)
	case len(g.owners) == 0:
	case g.owners[0].Scale:
		o := g.owners[0]
		target = ScaleTarget{o.apiVersion(), o.name, o.objectName}
		if !o.object.external {
			rival = fmt.Sprintf("%s takes an outside autoscaler only with spec.capacity.mode: External", o)
		}
	case g.owners[0].UsesKEDA:
		rival = fmt.Sprintf("%s reverts the %s's size, and makes a ScaledObject of its own with spec.autoscaling.enabled", g.owners[0], k.name)
	default:
		rival = fmt.Sprintf("%s reverts the %s's size", g.owners[0], k.name)
	}
	return target, rival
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
