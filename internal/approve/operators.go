package approve

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Operator is a kind of custom resource that runs a fleet, and reverts what is set below it.
type Operator struct {
	schema.GroupVersionKind
	ClusterScoped bool
	// Label, where there is one, is on each pod with the resource's name or UID.
	Label      string
	LabelIsUID bool
	// SizePath is the field that holds the size, and Scale whether /scale sets it.
	SizePath string
	Scale    bool
	// MaxSize is the largest size that the resource's schema accepts, or 0.
	MaxSize int
	// UsesKEDA is true when the operator autoscales by making a ScaledObject.
	UsesKEDA bool
	// SizesQuota is true when the operator grows its ResourceQuota along with the fleet.
	SizesQuota bool

	// fields has the path of each setting that the resource has a field for.
	fields map[recommend.Setting]string
	// hasEnv is true when spec.env takes the other variables. Without it, the threshold follows the memory limit.
	hasEnv bool
	// immutable is true when the operator refuses every change to celld's settings.
	immutable bool
}

// Operators returns every operator that is known.
func Operators() []*Operator {
	workerApp := func(group string) *Operator {
		return &Operator{
			GroupVersionKind: schema.FromAPIVersionAndKind(group+"/v1alpha1", "WorkerApp"), Label: group + "/workerapp", SizePath: "spec.replicas", UsesKEDA: true,
			fields: map[recommend.Setting]string{recommend.MemoryLimit: "spec.resources.memoryGi", recommend.CellCap: "spec.resources.maxResidentCells"},
		}
	}
	// This CelldFleet leaves no owner reference on its workload, only its UID in a label.
	labelledFleet := func(group string, immutable bool) *Operator {
		return &Operator{
			GroupVersionKind: schema.FromAPIVersionAndKind(group+"/v1alpha1", "CelldFleet"), Label: group + "/fleet-uid", LabelIsUID: true, SizePath: "spec.replicas", Scale: true, MaxSize: 100,
			hasEnv: true, immutable: immutable, fields: map[recommend.Setting]string{
				recommend.IdleEviction: "spec.execution.idleEvictSeconds", recommend.CellCap: "spec.execution.maxResidentCells",
				recommend.MemoryLimit: "spec.execution.memoryLimit", recommend.GracePeriod: "spec.lifecycle.terminationGraceSeconds",
			},
		}
	}
	return []*Operator{
		workerApp("celld-operator.io"),
		{
			GroupVersionKind: schema.FromAPIVersionAndKind("celld-operator.io/v1alpha1", "Tenant"), ClusterScoped: true, SizePath: "spec.nodes", MaxSize: 64, SizesQuota: true,
			fields: map[recommend.Setting]string{recommend.MemoryLimit: "spec.resources.memoryGi"},
		},
		labelledFleet("celld.eric.dev", false),
		{
			GroupVersionKind: schema.FromAPIVersionAndKind("platform.celld.dev/v1alpha1", "CelldFleet"), SizePath: "spec.replicas",
			fields: map[recommend.Setting]string{recommend.MemoryLimit: "spec.resources.limits.memory"},
		},
		// Two of the operators had these groups at first.
		workerApp("platform.ezghcloud.com"),
		labelledFleet("celld.example.com", true),
	}
}

// Resource includes the group, because two operators share the plural "celldfleets".
func (o *Operator) Resource() string { return strings.ToLower(o.Kind) + "s." + o.Group }

// operatorOf returns the operator that writes the pods' spec, or nil.
func operatorOf(pods *fleet.Pods) *Operator {
	if pods == nil {
		return nil
	}
	for _, o := range Operators() {
		if strings.HasPrefix(pods.Source.Resource, o.Resource()+"/") {
			return o
		}
	}
	return nil
}

// set returns a clause and an edit for one setting. The clause is empty if the resource has no place for it.
func (o *Operator) set(pods *fleet.Pods, c recommend.Change) (action clause, edits []edit) {
	path, hasField := o.fields[c.Setting]
	if !hasField && o.hasEnv && variables[c.Setting] != "" {
		return clause{assignment(c), "spec.env"}, []edit{envEdit(pods, "/spec/env", c)}
	}
	if !hasField {
		return clause{}, nil
	}
	var value any = c.Value
	if strings.HasSuffix(path, "Gi") {
		value = (c.Value + 1023) / 1024
	} else if c.Setting == recommend.MemoryLimit {
		value = quantity(c.Value)
	}
	e := fieldEdit(pods.Source, string(c.Setting), path, value)
	if section := strings.Split(path, ".")[1]; !slices.Contains(pods.Sections, section) {
		e.setUp = []operation{{"test", "/spec/" + section, nil}, {"add", "/spec/" + section, tree{}}}
	}
	return clausef("set %s to %v", path, value), []edit{e}
}
