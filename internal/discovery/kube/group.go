package kube

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// group is the pods of one controller, with the objects above them.
type group struct {
	namespace  string
	controller reference
	// pods are in order of name.
	pods []*pod
	// workload is nil when the controller is of another kind, or cannot be read.
	workload *workload
	// owners are the operators' resources above the workload, the nearest first.
	owners []owner
	// unknownOwner is the unknown resource at the very top, if there is one.
	unknownOwner reference
}

// owner is an operator's resource. Its object is the zero value when only its name is known.
type owner struct {
	*operator
	objectName string
	object     customResource
	readable   bool
}

func (o owner) String() string { return o.resource() + "/" + o.objectName }

func (o owner) asOwner(namespace string) fleet.Owner {
	return o.owner(namespace, o.objectName, o.object.uid, o.object.managedBy)
}

// groups returns each group that runs celld, in a fixed order.
func (s *snapshot) groups() []*group {
	groups := map[namespaced]*group{}
	at := func(namespace string, controller reference) *group {
		key := namespaced{namespace, controller}
		if groups[key] == nil {
			groups[key] = &group{namespace: namespace, controller: controller}
		}
		return groups[key]
	}
	// A workload with no pods is still a fleet, which is scaled to zero or cannot start.
	for k, workloads := range map[kind]view[workload]{statefulSetKind: s.statefulSets, deploymentKind: s.deployments} {
		for key, w := range workloads.items {
			at(key.Namespace, reference{k.groupKind(), key.Name}).workload = w
		}
	}
	for key, p := range s.pods.items {
		if !p.service {
			continue
		}
		controller := p.controller
		if controller == (reference{}) {
			controller.name = cmp.Or(labelledName(p.labels), p.labels["app.kubernetes.io/instance"], p.labels["app"], p.name)
		}
		g := at(key.Namespace, controller)
		g.pods = append(g.pods, p)
	}
	byUID := map[types.UID]string{}
	for _, resources := range s.custom {
		for key, r := range resources.items {
			byUID[r.uid] = key.Name
		}
	}
	var found []*group
	for g := range maps.Values(groups) {
		slices.SortFunc(g.pods, func(a, b *pod) int { return cmp.Compare(a.name, b.name) })
		s.findOwners(g, byUID)
		if g.hints().discover.Or(g.newest().celld) {
			found = append(found, g)
		}
	}
	slices.SortFunc(found, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name(), b.name()), cmp.Compare(len(b.owners), len(a.owners)),
			cmp.Compare(b.controller.Kind, a.controller.Kind), cmp.Compare(a.controller.name, b.controller.name))
	})
	return found
}

// findOwners fills in the objects above a group's workload.
func (s *snapshot) findOwners(g *group, byUID map[types.UID]string) {
	next := s.labelledOwner(g, byUID)
	if g.workload != nil && g.workload.controller != (reference{}) {
		next = g.workload.controller
	}
	// The bound is for owner references that run in a circle.
	for next != (reference{}) && len(g.owners) < len(operators) {
		o := owner{operator: operatorOf(next.GroupKind), objectName: next.name}
		if o.operator == nil {
			g.unknownOwner = next
			return
		}
		key := objectKey{Namespace: g.namespace, Name: next.name}
		if o.clusterScoped {
			key.Namespace = ""
		}
		if object := s.custom[next.GroupKind].items[key]; object != nil {
			o.object, o.readable = *object, true
		}
		g.owners, next = append(g.owners, o), o.object.controller
	}
}

// labelledOwner returns the resource that a group's labels point to, unless that is known not to exist.
func (s *snapshot) labelledOwner(g *group, byUID map[types.UID]string) reference {
	o, value := operatorByLabel(g.labels())
	if o == nil {
		return reference{}
	}
	named := reference{o.groupKind(), value}
	if o.LabelIsUID {
		named.name = cmp.Or(byUID[types.UID(value)], g.controller.name)
	}
	resources := s.custom[named.GroupKind]
	if h := resources.in(g.namespace); (h.listed || h.state == notInstalled) && resources.items[objectKey{Namespace: g.namespace, Name: named.name}] == nil {
		return reference{}
	}
	return named
}

// name is that of the operator's resource, or else the workload's: a resource
// that we do not know may own several workloads, each a fleet of its own.
func (g *group) name() string {
	if len(g.owners) > 0 {
		return g.owners[0].objectName
	}
	return cmp.Or(labelledName(g.labels()), g.controller.name)
}

// labelledName returns the fleet's name where an operator has put it in a label.
func labelledName(labels map[string]string) string {
	if o, value := operatorByLabel(labels); o != nil && !o.LabelIsUID {
		return value
	}
	return ""
}

// newest returns what the next pod will most likely be. A real pod is better than the
// workload's template, because admission adds sidecars and default resources.
func (g *group) newest() *template {
	if len(g.pods) == 0 {
		return &g.workload.template
	}
	return &slices.MaxFunc(g.pods, func(a, b *pod) int { return cmp.Compare(a.created, b.created) }).template
}

func (g *group) labels() map[string]string {
	if g.workload != nil {
		return g.workload.template.labels
	}
	return g.newest().labels
}

// hints prefers those of the highest object, which can be annotated without restarting a pod.
func (g *group) hints() hints { return g.hintsAbove().or(g.newest().hints) }

func (g *group) hintsAbove() hints {
	var h hints
	for _, o := range slices.Backward(g.owners) {
		h = h.or(o.object.hints)
	}
	if g.workload != nil {
		h = h.or(g.workload.hints)
	}
	return h
}

// workloadKind returns the kind of the controller, if it is one that we can resize.
func (g *group) workloadKind() (kind, bool) {
	for _, k := range []kind{statefulSetKind, deploymentKind} {
		if g.controller.GroupKind == k.groupKind() {
			return k, true
		}
	}
	return kind{}, false
}
