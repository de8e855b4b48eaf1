package kube

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// group is the pods of one controller, with the objects above them.
type group struct {
	controller reference
	// pods are in order of name.
	pods []*pod
	// workload is nil when the controller is of another kind, or cannot be read.
	workload *workload
	// owners are the operators' resources above the workload, the nearest first.
	owners []customResource
	// unknownOwner is the unknown resource at the very top, if there is one.
	unknownOwner reference
	// hintsAbove prefers those of the highest object, which can be annotated without restarting a pod.
	hintsAbove hints
}

// groups returns each group that runs celld, in a fixed order.
func (s *snapshot) groups() []*group {
	groups := map[reference]*group{}
	// A workload with no pods is still a fleet, which is scaled to zero or cannot start.
	for key, w := range s.workloads {
		groups[key] = &group{controller: key, workload: w, hintsAbove: w.hints}
	}
	for key, p := range s.pods {
		if !p.service {
			continue
		}
		name := cmp.Or(labelledName(p.labels), p.labels["app.kubernetes.io/instance"], p.labels["app"], p.name)
		controller := cmp.Or(p.controller, reference{namespace: key.namespace, name: name})
		if groups[controller] == nil {
			groups[controller] = &group{controller: controller}
		}
		groups[controller].pods = append(groups[controller].pods, p)
	}
	byUID := map[string]string{}
	for _, r := range s.customResources {
		byUID[r.owner.UID] = r.name
	}
	var found []*group
	for _, g := range groups {
		slices.SortFunc(g.pods, func(a, b *pod) int { return cmp.Compare(a.name, b.name) })
		s.findOwners(g, byUID)
		if g.hintsAbove.or(g.newest().hints).discover.Or(g.newest().celld) {
			found = append(found, g)
		}
	}
	slices.SortFunc(found, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.controller.namespace, b.controller.namespace), cmp.Compare(a.name(), b.name()), cmp.Compare(len(b.owners), len(a.owners)),
			cmp.Compare(b.controller.Kind, a.controller.Kind), cmp.Compare(a.controller.name, b.controller.name))
	})
	return found
}

// findOwners fills in the objects above a group's workload.
func (s *snapshot) findOwners(g *group, byUID map[string]string) {
	next := s.labelledOwner(g, byUID)
	if g.workload != nil {
		next = cmp.Or(g.workload.controller, next)
	}
	// The bound is for owner references that run in a circle.
	for next != (reference{}) && len(g.owners) < len(operators) {
		next.namespace = g.controller.namespace
		operator := operatorOf(next.GroupKind)
		if operator == nil {
			g.unknownOwner = next
			return
		}
		if operator.ClusterScoped {
			next.namespace = ""
		}
		o := customResource{Operator: operator, object: objectOf(operator.GroupVersionKind, &metav1.ObjectMeta{Name: next.name})}
		o = ptr.Deref(s.customResources[next], o)
		o.owner.Namespace, o.owner.ClusterScoped = g.controller.namespace, o.ClusterScoped
		g.owners, g.hintsAbove, next = append(g.owners, o), o.hints.or(g.hintsAbove), o.controller
	}
}

// labelledOwner returns the resource that a group's labels point to, unless that is known not to exist.
func (s *snapshot) labelledOwner(g *group, byUID map[string]string) reference {
	o, value := operatorByLabel(g.labels())
	if o == nil {
		return reference{}
	}
	named := reference{o.GroupKind(), g.controller.namespace, value}
	if o.LabelIsUID {
		named.name = cmp.Or(byUID[value], g.controller.name)
	}
	if h := s.health(named.GroupKind, named.namespace); (h.listed || h.state == notInstalled) && s.customResources[named] == nil {
		return reference{}
	}
	return named
}

// name is that of the operator's resource, or else the workload's: a resource
// that we do not know may own several workloads, each a fleet of its own.
func (g *group) name() string {
	if len(g.owners) > 0 {
		return g.owners[0].name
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
