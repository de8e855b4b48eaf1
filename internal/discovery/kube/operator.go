package kube

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

var operators = approve.Operators()

// operatorByLabel returns the operator whose label a pod has, and the label's value.
func operatorByLabel(labels map[string]string) (*approve.Operator, string) {
	for _, o := range operators {
		if value := labels[o.Label]; value != "" {
			return o, value
		}
	}
	return nil, ""
}

func operatorOf(kind schema.GroupKind) *approve.Operator {
	for _, o := range operators {
		if o.GroupKind() == kind {
			return o
		}
	}
	return nil
}

// customResource is an object of an operator's kind.
type customResource struct {
	*approve.Operator
	object
	// readable is false when only the name is known.
	readable bool
	size     poller.Optional[int]
	phase    recommend.Phase
	// waitingOn is what a rollout waits for.
	waitingOn string
	settings  config.Settings
	// least is the smallest size that the resource accepts, and the field that demands it.
	least fleet.Bound
	// floor and ceiling have paths while the operator's own autoscaling is on.
	floor, ceiling fleet.Bound
	// external is true when the operator leaves the size to whatever writes /scale.
	external bool
	// env is the resource's own list of variables, and sections the keys of its spec.
	env      []fleet.Variable
	sections []string
	// bucketDurability is what the resource asks for, where it has a field for that.
	bucketDurability poller.Optional[bool]
}

func trimCustomResource(o *approve.Operator, u *unstructured.Unstructured) *customResource {
	f := Fields(u.Object)
	r := &customResource{Operator: o, object: objectOf(o.GroupVersionKind, u), readable: true, size: f.Number(o.SizePath)}
	spec, _ := f["spec"].(map[string]any)
	r.sections = slices.Sorted(maps.Keys(spec))
	switch {
	case o.Kind == "WorkerApp":
		readWorkerApp(f, r)
	case o.Kind == "Tenant":
		r.least = leastForDurability(f, "spec.app.durability")
	case o.LabelIsUID:
		readLabelledFleet(f, r)
	default:
		readReadyCondition(f, r)
	}
	return r
}

// leastForDurability is three under fleet durability, which a WorkerApp and a Tenant refuse on fewer nodes.
func leastForDurability(f Fields, path string) fleet.Bound {
	if f.Text(path) == "fleet" {
		return fleet.Bound{Path: path, Value: 3}
	}
	return fleet.Bound{}
}

const (
	workerAppFloor   = "spec.autoscaling.minReplicas"
	workerAppCeiling = "spec.autoscaling.maxReplicas"
)

func readWorkerApp(f Fields, r *customResource) {
	r.phase = recommend.Phase(f.Text("status.phase"))
	r.waitingOn = f.Text("status.rollout.waitingOn")
	if webSockets, ok := f.Get("spec.websockets").(bool); ok {
		r.settings.WebSockets.Set(webSockets)
	}
	scaling := &r.settings.Autoscaling
	scaling.MinReplicas.Optional, scaling.MaxReplicas.Optional = f.positive(workerAppFloor), f.positive(workerAppCeiling)
	if percent, ok := f.positive("spec.autoscaling.targets.residentCellUtilization").Get(); ok && percent <= 100 {
		scaling.Targets.Cells.Set(recommend.Percent(percent))
	}
	if milliseconds, ok := f.positive("spec.autoscaling.targets.p95LatencyMs").Get(); ok {
		scaling.Targets.Latency.Set(time.Duration(milliseconds) * time.Millisecond)
	}
	r.least = leastForDurability(f, "spec.durability")
	r.bucketDurability = poller.Known(f.Text("spec.durability") != "fleet")
	if f.Get("spec.autoscaling.enabled") == true {
		r.floor, r.ceiling = f.bound(workerAppFloor, 2), f.bound(workerAppCeiling, 10)
	}
}

func readLabelledFleet(f Fields, r *customResource) {
	// Progressing covers a resize as well as a rollout, so it is left to the workload to tell them apart.
	readReadyCondition(f, r)
	for _, halt := range []string{"Blocked", "MaintenancePaused", "Deleting"} {
		if f.condition(halt).Text("status") == "True" {
			r.phase = recommend.Phase(halt)
		}
	}
	if f.Get("spec.maintenance.paused") == true {
		r.phase = "MaintenancePaused"
	}
	for _, variable := range f.List("spec.env") {
		r.env = append(r.env, listedVariable(variable.Text("name"), variable.Text("value")))
	}
	const zones = "spec.placement.azCount"
	r.least = f.bound(zones, 0)
	switch f.Text("spec.capacity.mode") {
	case "ScaleOut", "Automatic":
		r.floor, r.ceiling = f.bound("spec.capacity.minReplicas", 3), f.bound("spec.capacity.maxReplicas", 10)
	case "External":
		r.external = true
	}
}

// readReadyCondition gives an unready fleet one of the two phases that do not hold urgent advice.
func readReadyCondition(f Fields, r *customResource) {
	switch ready := f.condition("Ready"); {
	case ready == nil:
	case ready.Text("status") == "True":
		r.phase = recommend.PhaseReady
	case ready.Text("reason") == "Progressing" || f.condition("Progressing").Text("status") == "True":
		r.phase = recommend.PhasePending
	default:
		r.phase = recommend.PhaseDegraded
	}
}
