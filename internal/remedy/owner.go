package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Owner is the Kubernetes object in which a change to the nodes' settings lasts.
// A nil *Owner stands for nodes outside Kubernetes, as under systemd or Docker.
type Owner struct {
	// Resource is the full resource and name, as in "statefulsets.apps/chat". It is empty when unknown.
	Resource string
	// Namespace is that of the pods.
	Namespace string
	// Container is the name of the pods' celld container.
	Container string
	// ManagedBy names the tool, such as Argo CD, that would revert a change made in the cluster.
	ManagedBy string
	// Env has the names in an operator's own list of variables, in order.
	Env []string
	// Scripted has the variables that the container's command sets, which its env cannot override.
	Scripted []string
	// Fixed is true when the owner refuses every change to the nodes' settings.
	Fixed bool
}

// Way is how one owner makes some changes.
type Way struct {
	// Action is a clause, as in "set CELLD_IDLE_EVICT_S=300".
	Action string
	// Restart says how the change takes effect, and Lasting what keeps it from being reverted. Each is a sentence, or empty.
	Restart, Lasting string
	// Command is empty where none can be given.
	Command string
	// Obstacle is a sentence on why the owner cannot make the changes. The other fields are then empty.
	Obstacle string
}

// How returns the way in which an owner makes changes, and whether it can.
func How(owner *Owner, changes ...Change) (way Way, ok bool) {
	if owner != nil && owner.Fixed {
		return Way{Obstacle: "This fleet's operator refuses any change to celld's settings. A newer release of it may not."}, false
	}
	k := kindOf(owner)
	var actions, commands []string
	for _, c := range changes {
		if c.Setting == Threshold && k.derivesThreshold && slices.ContainsFunc(changes, func(c Change) bool { return c.Setting == Memory }) {
			continue
		}
		action, command := k.change(owner, c)
		if action == "" {
			return Way{Obstacle: fmt.Sprintf("%s has no field for %s.", k.name, c.Setting) + k.caution(c)}, false
		}
		actions, commands = append(actions, action), append(commands, command)
	}
	way = Way{Action: strings.Join(actions, ", and "), Restart: k.restart}
	if !slices.Contains(commands, "") {
		way.Command = strings.Join(commands, " && ")
	}
	if owner != nil && owner.ManagedBy != "" && changes[0].Setting != OpenFiles {
		way.Lasting = "Make the same change in the source of " + owner.ManagedBy + ", or it will be reverted."
	}
	if owner != nil && changes[0].Setting == OpenFiles {
		way.Restart = "Then restart the pods, one at a time."
	}
	return way, true
}

// kind is one way of running celld.
type kind struct {
	// name begins a sentence.
	name string
	// resources are the kinds of [Owner.Resource] that it covers.
	resources []string
	// change returns a clause, and a command if there is one. The clause is empty if the change cannot be made.
	change  func(*Owner, Change) (action, command string)
	restart string
	// operator is true for an owner that reverts what is set on its workload.
	operator bool
	// derivesThreshold is true for an operator that sets the threshold from the memory limit.
	derivesThreshold bool
}

func (k kind) caution(c Change) string {
	if k.operator && c.Setting.variable() != "" {
		return " Its operator would undo " + c.Setting.variable() + " if you set it on the pods."
	}
	return ""
}

const podsRestart = "The pods then restart, one at a time."

// kinds lists every kind of owner that has a resource.
func kinds() []kind {
	return []kind{{
		name: "A pod", resources: []string{"statefulsets.apps", "deployments.apps"}, change: changeWorkload, restart: podsRestart,
	}, {
		name: "A WorkerApp", resources: []string{"workerapps.celld-operator.io", "workerapps.platform.ezghcloud.com"},
		change:  fields{Memory: {"spec.resources.memoryGi", gibibytes}, CellCap: {"spec.resources.maxResidentCells", number}}.change,
		restart: podsRestart, operator: true, derivesThreshold: true,
	}, {
		name: "A Tenant", resources: []string{"tenants.celld-operator.io"},
		change:  fields{Memory: {"spec.resources.memoryGi", gibibytes}}.change,
		restart: podsRestart, operator: true, derivesThreshold: true,
	}, {
		name: "This CelldFleet", resources: []string{"celldfleets.celld.eric.dev", "celldfleets.celld.example.com"},
		change: fields{
			IdleEviction: {"spec.execution.idleEvictSeconds", number}, CellCap: {"spec.execution.maxResidentCells", number},
			Memory: {"spec.execution.memoryLimit", quantity}, GracePeriod: {"spec.lifecycle.terminationGraceSeconds", number},
		}.orEnv,
		restart: podsRestart + " If the operator refuses the change, upgrade the operator.", operator: true,
	}, {
		name: "This CelldFleet", resources: []string{"celldfleets.platform.celld.dev"},
		change:  fields{Memory: {"spec.resources.limits.memory", quantity}}.change,
		restart: podsRestart, operator: true, derivesThreshold: true,
	}}
}

// IsOperator reports whether an operator writes the pods' spec.
func IsOperator(owner *Owner) bool { return kindOf(owner).operator }

// Resources returns the resource of each kind of owner that is known, as in "statefulsets.apps".
func Resources() (resources []string) {
	for _, k := range kinds() {
		resources = append(resources, k.resources...)
	}
	return resources
}

func kindOf(owner *Owner) kind {
	if owner == nil {
		return kind{name: "A process", change: changeProcess, restart: "Then restart the nodes, one at a time."}
	}
	resource, _, _ := strings.Cut(owner.Resource, "/")
	for _, k := range kinds() {
		if slices.Contains(k.resources, resource) {
			return k
		}
	}
	return kind{name: "A pod", restart: podsRestart, change: func(o *Owner, c Change) (string, string) {
		action, _ := changeWorkload(o, c)
		return action, ""
	}}
}

func changeProcess(_ *Owner, c Change) (action, command string) {
	switch c.Setting {
	case Memory:
		return fmt.Sprintf("give each node %d MiB of memory", c.Value), ""
	case MemoryHigh:
		return fmt.Sprintf("under systemd, set MemoryHigh=%dM", c.Value), ""
	case OpenFiles:
		return fmt.Sprintf("raise the limit on open files to %d (LimitNOFILE under systemd, --ulimit nofile in Docker)", c.Value), ""
	case GracePeriod:
		return fmt.Sprintf("give celld %d seconds to stop (TimeoutStopSec under systemd, --stop-timeout in Docker)", c.Value), ""
	}
	return "set " + c.assignment() + " in celld's environment", ""
}

func changeWorkload(o *Owner, c Change) (action, command string) {
	container := "--containers=" + cmp.Or(o.Container, "celld")
	switch c.Setting {
	case Memory:
		return fmt.Sprintf("raise the celld container's memory limit to %dMi", c.Value),
			Kubectl(o.Namespace, "set", "resources", o.Resource, container, fmt.Sprintf("--limits=memory=%dMi", c.Value))
	case MemoryHigh, OpenFiles:
		return changeMachines(c), ""
	case GracePeriod:
		return fmt.Sprintf("set the pods' terminationGracePeriodSeconds to %d", c.Value),
			o.mergePatch("spec.template.spec.terminationGracePeriodSeconds", number(c.Value))
	}
	if slices.Contains(o.Scripted, c.Setting.variable()) {
		return "set " + c.assignment() + " in the celld container's command", ""
	}
	return "set " + c.assignment() + " in the celld container", Kubectl(o.Namespace, "set", "env", o.Resource, container, c.assignment())
}

// changeMachines is for what no pod can set.
func changeMachines(c Change) (action string) {
	if c.Setting != OpenFiles {
		return ""
	}
	return fmt.Sprintf("raise the container runtime's limit on open files to %d on each machine (LimitNOFILE in containerd's unit)", c.Value)
}
