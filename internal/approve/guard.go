package approve

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// underGuard returns the owner through which a person follows live advice, and any step that comes first.
//
// A ScaledObject that we printed keeps whatever size the fleet has. So the person resizes the workload
// itself, which can be undone, and leaves no bound to put back. The count is no longer in Git by then.
func underGuard(o fleet.Owner, r fleet.Request) (fleet.Owner, []fleet.Step) {
	if o.Guard.Trigger == "" || o.Pause.Hold != "" || r.To < o.Floor.Value || r.To > o.Ceiling.Value {
		return o, nil
	}
	return fleet.Owner{Resource: o.Guard.Target, Namespace: o.Namespace, Path: "spec.replicas", Scale: true, Pods: o.Pods}, whyKEDAWaits(o, r)
}

// whyKEDAWaits names what keeps KEDA from making a change by itself. It is empty for an addition that no schedule calls for.
func whyKEDAWaits(o fleet.Owner, r fleet.Request) []fleet.Step {
	const byHand = " Until that is mended, resize the fleet by hand."
	guard, up, describe := o.Guard, r.To > r.From, Kubectl(o.Namespace, "describe", o.Resource)
	switch {
	case guard.NoHPA:
		return step("KEDA has made no HPA for this fleet. Check that KEDA is running, and has accepted the ScaledObject."+byHand, describe)
	case guard.NoMetrics:
		return step("The fleet's HPA gets no metrics from KEDA. Check that KEDA is running, and can reach Prometheus."+byHand, describe)
	case up && guard.Tolerant && recommend.WithinTolerance(r.From, r.To):
		return step("The fleet's HPA ignores a change of a tenth or less. To take one, it needs the tolerance that we print, KEDA 2.18 and Kubernetes 1.35."+byHand, "")
	case up && !guard.FollowsAdvice:
		return nil
	}
	text := "KEDA should make this change within a few minutes. If it does not, its guard cannot see this exporter in Prometheus: " +
		"check the job and the cluster in the guard's query, and print the object again with the right --job and --cluster."
	if guard.Shared && !up {
		text += " One of the object's other triggers may also be asking for this size."
	}
	return step(text+byHand, Kubectl(o.Namespace, "get", o.Resource, "-o", fmt.Sprintf("jsonpath={.spec.triggers[?(@.name==%q)].metadata.query}", guard.Trigger)))
}
