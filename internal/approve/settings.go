package approve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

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
func How(owner *fleet.Pods, changes ...recommend.Change) (way Way, ok bool) {
	if owner != nil && owner.Fixed {
		return Way{Obstacle: "This fleet's operator refuses any change to celld's settings. A newer release of it may not."}, false
	}
	k := kindOf(owner)
	var actions, commands []string
	for _, c := range changes {
		if c.Setting == recommend.Threshold && k.derivesThreshold && slices.ContainsFunc(changes, func(c recommend.Change) bool { return c.Setting == recommend.MemoryLimit }) {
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
	if owner != nil && owner.ManagedBy != "" && changes[0].Setting != recommend.OpenFiles {
		way.Lasting = "Make the same change in the source of " + owner.ManagedBy + ", or it will be reverted."
	}
	if owner != nil && changes[0].Setting == recommend.OpenFiles {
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
	change  func(*fleet.Pods, recommend.Change) (action, command string)
	restart string
	// operator is true for an owner that reverts what is set on its workload.
	operator bool
	// derivesThreshold is true for an operator that sets the threshold from the memory limit.
	derivesThreshold bool
}

func (k kind) caution(c recommend.Change) string {
	if k.operator && variable(c.Setting) != "" {
		return " Its operator would undo " + variable(c.Setting) + " if you set it on the pods."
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
		change:  fields{recommend.MemoryLimit: {"spec.resources.memoryGi", gibibytes}, recommend.CellCap: {"spec.resources.maxResidentCells", number}}.change,
		restart: podsRestart, operator: true, derivesThreshold: true,
	}, {
		name: "A Tenant", resources: []string{"tenants.celld-operator.io"},
		change:  fields{recommend.MemoryLimit: {"spec.resources.memoryGi", gibibytes}}.change,
		restart: podsRestart, operator: true, derivesThreshold: true,
	}, {
		name: "This CelldFleet", resources: []string{"celldfleets.celld.eric.dev", "celldfleets.celld.example.com"},
		change: fields{
			recommend.IdleEviction: {"spec.execution.idleEvictSeconds", number}, recommend.CellCap: {"spec.execution.maxResidentCells", number},
			recommend.MemoryLimit: {"spec.execution.memoryLimit", quantity}, recommend.GracePeriod: {"spec.lifecycle.terminationGraceSeconds", number},
		}.orEnv,
		restart: podsRestart + " If the operator refuses the change, upgrade the operator.", operator: true,
	}, {
		name: "This CelldFleet", resources: []string{"celldfleets.platform.celld.dev"},
		change:  fields{recommend.MemoryLimit: {"spec.resources.limits.memory", quantity}}.change,
		restart: podsRestart, operator: true, derivesThreshold: true,
	}}
}

// IsOperator reports whether an operator writes the pods' spec.
func IsOperator(owner *fleet.Pods) bool { return kindOf(owner).operator }

// Resources returns the resource of each kind of owner that is known, as in "statefulsets.apps".
func Resources() (resources []string) {
	for _, k := range kinds() {
		resources = append(resources, k.resources...)
	}
	return resources
}

func kindOf(owner *fleet.Pods) kind {
	if owner == nil {
		return kind{name: "A process", change: changeProcess, restart: "Then restart the nodes, one at a time."}
	}
	resource, _, _ := strings.Cut(owner.Resource, "/")
	for _, k := range kinds() {
		if slices.Contains(k.resources, resource) {
			return k
		}
	}
	return kind{name: "A pod", restart: podsRestart, change: func(o *fleet.Pods, c recommend.Change) (string, string) {
		action, _ := changeWorkload(o, c)
		return action, ""
	}}
}

func changeProcess(_ *fleet.Pods, c recommend.Change) (action, command string) {
	switch c.Setting {
	case recommend.MemoryLimit:
		return fmt.Sprintf("give each node %d MiB of memory", c.Value), ""
	case recommend.MemoryHigh:
		return fmt.Sprintf("under systemd, set MemoryHigh=%dM", c.Value), ""
	case recommend.OpenFiles:
		return fmt.Sprintf("raise the limit on open files to %d (LimitNOFILE under systemd, --ulimit nofile in Docker)", c.Value), ""
	case recommend.GracePeriod:
		return fmt.Sprintf("give celld %d seconds to stop (TimeoutStopSec under systemd, --stop-timeout in Docker)", c.Value), ""
	}
	return "set " + assignment(c) + " in celld's environment", ""
}

func changeWorkload(o *fleet.Pods, c recommend.Change) (action, command string) {
	container := "--containers=" + cmp.Or(o.Container, "celld")
	switch c.Setting {
	case recommend.MemoryLimit:
		return fmt.Sprintf("raise the celld container's memory limit to %dMi", c.Value),
			Kubectl(o.Namespace, "set", "resources", o.Resource, container, fmt.Sprintf("--limits=memory=%dMi", c.Value))
	case recommend.MemoryHigh, recommend.OpenFiles:
		return changeMachines(c), ""
	case recommend.GracePeriod:
		return fmt.Sprintf("set the pods' terminationGracePeriodSeconds to %d", c.Value),
			mergePatch(o, "spec.template.spec.terminationGracePeriodSeconds", number(c.Value))
	}
	if slices.Contains(o.Scripted, variable(c.Setting)) {
		return "set " + assignment(c) + " in the celld container's command", ""
	}
	return "set " + assignment(c) + " in the celld container", Kubectl(o.Namespace, "set", "env", o.Resource, container, assignment(c))
}

// changeMachines is for what no pod can set.
func changeMachines(c recommend.Change) (action string) {
	if c.Setting != recommend.OpenFiles {
		return ""
	}
	return fmt.Sprintf("raise the container runtime's limit on open files to %d on each machine (LimitNOFILE in containerd's unit)", c.Value)
}

// variable returns the name under which celld reads a setting from its environment, if it does.
func variable(s recommend.Setting) string {
	switch s {
	case recommend.IdleEviction:
		return "CELLD_IDLE_EVICT_S"
	case recommend.ReadinessGate:
		return "CELLD_READY_FLEET_GATE_MS"
	case recommend.CellCap:
		return "CELLD_MAX_RESIDENT_CELLS"
	case recommend.Threshold:
		return "CELLD_MAX_RSS_MB"
	}
	return ""
}

func assignment(c recommend.Change) string { return fmt.Sprintf("%s=%d", variable(c.Setting), c.Value) }
