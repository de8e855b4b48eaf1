package kube

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// operator is a kind of resource that runs a fleet.
type operator struct {
	kind
	// label, where there is one, is on each pod with the resource's name or UID.
	label      string
	labelIsUID bool
	// path is the field that holds the size, and scale whether /scale sets it.
	path  string
	scale bool
	// limitsFixed is true when the operator refuses every change to celld's settings.
	limitsFixed bool
	// usesKEDA is true when the operator autoscales by making a ScaledObject.
	usesKEDA bool
	// sizesQuota is true when the operator grows its ResourceQuota along with the fleet.
	sizesQuota bool
	// most is the largest size that the resource's schema accepts, if it has one.
	most int
	read func(fields, *customResource)
}

var operators = []operator{
	workerAppIn("celld-operator.io"),
	{kind: kind{"celld-operator.io", "v1alpha1", "Tenant", true}, path: "spec.nodes", sizesQuota: true, most: 64, read: readTenant},
	labelledFleetIn("celld.eric.dev", false),
	{kind: kind{"platform.celld.dev", "v1alpha1", "CelldFleet", false}, path: "spec.replicas", read: readReadyCondition},
	// These are the groups of two operators' earlier releases.
	workerAppIn("platform.ezghcloud.com"),
	labelledFleetIn("celld.example.com", true),
}

func workerAppIn(group string) operator {
	return operator{kind: kind{group, "v1alpha1", "WorkerApp", false}, label: group + "/workerapp", path: "spec.replicas", usesKEDA: true, read: readWorkerApp}
}

// labelledFleetIn is the CelldFleet that leaves no owner reference on its workload, only its UID in a label.
func labelledFleetIn(group string, limitsFixed bool) operator {
	return operator{
		kind: kind{group, "v1alpha1", "CelldFleet", false}, label: group + "/fleet-uid", labelIsUID: true,
		path: "spec.replicas", scale: true, limitsFixed: limitsFixed, read: readLabelledFleet, most: 100,
	}
}

// operatorByLabel returns the operator whose label a pod has, and the label's value.
func operatorByLabel(labels map[string]string) (*operator, string) {
	for i := range operators {
		if value := labels[operators[i].label]; value != "" {
			return &operators[i], value
		}
	}
	return nil, ""
}

func operatorOf(groupKind schema.GroupKind) *operator {
	for i := range operators {
		if operators[i].groupKind() == groupKind {
			return &operators[i]
		}
	}
	return nil
}

// customResource is an object of an [operator]'s kind.
type customResource struct {
	uid        types.UID
	controller reference
	hints      hints
	labels     map[string]string
	managedBy  string
	size       poller.Optional[int]
	phase      recommend.Phase
	// waitingOn is what a rollout waits for.
	waitingOn string
	settings  config.Settings
	// least is the smallest size that the resource accepts, and the field that demands it.
	least fleet.Bound
	// floor and ceiling have paths while the operator's own autoscaling is on.
	floor, ceiling fleet.Bound
	// external is true when the operator leaves the size to whatever writes /scale.
	external bool
	// env has the names in the resource's own list of variables. It is nil if there is no list.
	env []string
	// bucketDurability is what the resource asks for, where it has a field for that.
	bucketDurability poller.Optional[bool]
}

func (o operator) trim(object *unstructured.Unstructured) *customResource {
	f := fields(object.Object)
	r := &customResource{
		uid: object.GetUID(), controller: controllerOf(object), hints: hintsOf(object.GetAnnotations()),
		managedBy: managerOf(object), size: f.number(o.path), labels: object.GetLabels(),
	}
	o.read(f, r)
	return r
}

func readTenant(f fields, r *customResource) { r.least = leastForDurability(f, "spec.app.durability") }

// leastForDurability is three under fleet durability, which a WorkerApp and a Tenant refuse on fewer nodes.
func leastForDurability(f fields, path string) fleet.Bound {
	if f.text(path) == "fleet" {
		return fleet.Bound{Path: path, Value: 3}
	}
	return fleet.Bound{}
}

const (
	workerAppFloor   = "spec.autoscaling.minReplicas"
	workerAppCeiling = "spec.autoscaling.maxReplicas"
)

func readWorkerApp(f fields, r *customResource) {
	r.phase = recommend.Phase(f.text("status.phase"))
	r.waitingOn = f.text("status.rollout.waitingOn")
	r.settings.WebSockets.Optional = f.flag("spec.websockets")
	scaling := &r.settings.Autoscaling
	scaling.MinReplicas.Optional, scaling.MaxReplicas.Optional = f.positive(workerAppFloor), f.positive(workerAppCeiling)
	if percent, ok := f.positive("spec.autoscaling.targets.residentCellUtilization").Get(); ok && percent <= 100 {
		scaling.Targets.Cells.Set(recommend.Percent(percent))
	}
	if milliseconds, ok := f.positive("spec.autoscaling.targets.p95LatencyMs").Get(); ok {
		scaling.Targets.Latency.Set(time.Duration(milliseconds) * time.Millisecond)
	}
	r.least = leastForDurability(f, "spec.durability")
	r.bucketDurability = poller.Known(f.text("spec.durability") != "fleet")
	if f.flag("spec.autoscaling.enabled").Is(true) {
		r.floor, r.ceiling = f.bound(workerAppFloor, 2), f.bound(workerAppCeiling, 10)
	}
}

func readLabelledFleet(f fields, r *customResource) {
	// Progressing covers a resize as well as a rollout, so it is left to the workload to tell them apart.
	readReadyCondition(f, r)
	for _, halt := range []string{"Blocked", "MaintenancePaused", "Deleting"} {
		if f.condition(halt).text("status") == "True" {
			r.phase = recommend.Phase(halt)
		}
	}
	if f.flag("spec.maintenance.paused").Is(true) {
		r.phase = "MaintenancePaused"
	}
	if _, found, _ := unstructured.NestedSlice(f, "spec", "env"); found {
		r.env = []string{}
	}
	for _, variable := range f.list("spec.env") {
		r.env = append(r.env, variable.text("name"))
	}
	const zones = "spec.placement.azCount"
	r.least = f.bound(zones, 0)
	switch f.text("spec.capacity.mode") {
	case "ScaleOut", "Automatic":
		r.floor, r.ceiling = f.bound("spec.capacity.minReplicas", 3), f.bound("spec.capacity.maxReplicas", 10)
	case "External":
		r.external = true
	}
}

// readReadyCondition gives an unready fleet one of the two phases that do not hold urgent advice.
func readReadyCondition(f fields, r *customResource) {
	switch ready := f.condition("Ready"); {
	case ready == nil:
	case ready.text("status") == "True":
		r.phase = recommend.PhaseReady
	case ready.text("reason") == "Progressing" || f.condition("Progressing").text("status") == "True":
		r.phase = recommend.PhasePending
	default:
		r.phase = recommend.PhaseDegraded
	}
}
