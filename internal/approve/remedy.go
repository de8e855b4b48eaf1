package approve

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// remedier puts findings' fixes in words for one fleet.
type remedier struct {
	// pods and workload are nil outside Kubernetes.
	pods     *fleet.Pods
	workload *recommend.Workload
	size     int
	// overloaded is true while the fleet cannot spare a node for a restart.
	overloaded bool
	gateShut   bool
}

// word returns the findings with their remedies, most severe first.
func (r remedier) word(findings []recommend.Finding) []recommend.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		f := &findings[i]
		text, command, possible := r.remedy(f.Fix)
		f.Remedy, f.Command = text, unlessEmpty(command)
		if !possible && f.Severity == recommend.Warning { // Nobody could clear the warning.
			f.Severity = recommend.Info
		}
	}
	severities := []recommend.Severity{recommend.Critical, recommend.Warning, recommend.Info}
	slices.SortStableFunc(findings, func(a, b recommend.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	return findings
}

// remedy gives the first two options that the owner allows. Possible is false when there are options, and it allows none.
func (r remedier) remedy(fix recommend.Fix) (text, run string, possible bool) {
	clauses := []string{fix.Advice}
	if operatorOf(r.pods) != nil {
		clauses[0] = cmp.Or(fix.UnderOperator, fix.Advice)
	}
	var ways []way
	for i, option := range fix.Options {
		w, obstacle := how(r.pods, r.pastTheGate(inSoldSizes(option.Changes))...)
		switch {
		case obstacle != "" && i == 0:
			clauses = append(clauses, obstacle)
		case obstacle == "" && len(ways) == 0:
			ways, clauses = append(ways, w), append(clauses, strings.TrimPrefix(option.If+", "+w.action, ", "))
		case obstacle == "" && len(ways) == 1:
			ways, clauses = append(ways, w), append(clauses, "or "+w.action)
		}
	}
	switch {
	case len(ways) == 0:
		return words.Sentences(append(clauses, fix.Otherwise)...), r.taskCommand(fix.Task), len(fix.Options) == 0
	case r.overloaded && r.size == 1:
		return words.Sentences(append(clauses, "that restarts the only node, so there will be downtime unless you add another first")...), "", true
	case r.overloaded:
		return words.Sentences(append(clauses, "that restarts nodes, so do it only as the steps say, or once the fleet has room to spare")...), "", true
	}
	return words.Sentences(append(clauses, r.restart(ways[0]), ways[0].lasting)...), command(r.pods, ways[0].edits), true
}

// pastTheGate turns the gate off along with idle eviction. Full nodes would otherwise keep the first restarted one unready.
func (r remedier) pastTheGate(changes []recommend.Change) []recommend.Change {
	if _, obstacle := how(r.pods, gateOff); r.gateShut && r.size > 1 && obstacle == "" && slices.Contains(changes, evictionOn) && !alreadySet(r.pods, gateOff) {
		return append(slices.Clip(changes), gateOff)
	}
	return changes
}

// restart says how a change takes effect, and what that costs.
func (r remedier) restart(w way) string {
	byItself := r.pods != nil && !w.onMachines && !r.pods.OnDelete
	switch {
	case r.size == 1 && byItself:
		return "the only pod then restarts, so expect downtime"
	case r.size == 1:
		return "then restart the node. It is the only one, so there will be downtime"
	case byItself && r.pods.Recreate:
		return "every pod then restarts at once, so there will be downtime"
	case byItself:
		return "the pods then restart, one at a time"
	}
	return "then restart the nodes, one at a time"
}

// taskCommand is empty where no command can be given.
func (r remedier) taskCommand(task recommend.Task) string {
	if r.workload == nil || r.pods.Source.Resource == "" {
		return ""
	}
	source, autoscaler, operator := r.pods.Source, r.workload.Autoscaler, operatorOf(r.pods)
	switch {
	case task == recommend.ReadOwnerStatus:
		return Kubectl(source.Namespace, "describe", source.Resource)
	case task == recommend.ResumeAutoscaler && len(autoscaler.PausedBy) > 0:
		args := []string{"annotate", autoscaler.Name}
		for _, annotation := range autoscaler.PausedBy {
			args = append(args, annotation+"-")
		}
		return inThisCluster(r.pods, Kubectl(source.Namespace, args...))
	case task == recommend.StopAutoscaling && operator != nil && operator.UsesKEDA:
		return command(r.pods, []edit{fieldEdit(source, size, operator.SizePath, r.size), fieldEdit(source, "autoscaling", "spec.autoscaling.enabled", false)})
	}
	return ""
}

// inSoldSizes rounds a memory limit up to a power of two, as machines are sold, and moves the threshold with it.
func inSoldSizes(changes []recommend.Change) []recommend.Change {
	i := slices.IndexFunc(changes, isMemoryLimit)
	if i < 0 {
		return changes
	}
	const smallest, largest = 256, 1 << 40 // MiB.
	sold := uint64(1) << bits.Len64(min(max(changes[i].Value, smallest), largest)-1)
	changes = slices.Clone(changes)
	for i := range changes {
		switch changes[i].Setting {
		case recommend.MemoryLimit:
			changes[i].Value = sold
		case recommend.Threshold:
			changes[i].Value = sold * 4 / 5 // celld's default.
		}
	}
	return changes
}

func isMemoryLimit(c recommend.Change) bool { return c.Setting == recommend.MemoryLimit }

// way is how one owner changes some of the nodes' settings.
type way struct {
	// action is a clause, as in "set CELLD_IDLE_EVICT_S=300 in the celld container".
	action string
	// lasting is a sentence on what keeps the change from being reverted, or empty.
	lasting string
	// edits make all of the change, or are nil.
	edits []edit
	// onMachines is true for a change that no pod can make, and that restarts none.
	onMachines bool
}

// how returns the way in which an owner changes settings, or else sentences on why it cannot. Pods is nil outside Kubernetes.
func how(pods *fleet.Pods, changes ...recommend.Change) (w way, obstacle string) {
	operator := operatorOf(pods)
	if operator != nil && operator.immutable {
		return way{}, "This fleet's operator refuses any change to celld's settings. A newer release of it may not."
	}
	var actions []clause
	complete := true
	for _, c := range changes {
		var action clause
		var edits []edit
		switch {
		case pods == nil:
			action = setOnProcess(c)
		case c.Setting == recommend.OpenFiles:
			action.text = fmt.Sprintf("raise the container runtime's limit on open files to %d on each machine (LimitNOFILE in containerd's unit)", c.Value)
			w.onMachines = true
		case operator == nil:
			action, edits = setOnWorkload(pods, c)
		case c.Setting == recommend.Threshold && !operator.hasEnv && slices.ContainsFunc(changes, isMemoryLimit):
			continue
		default:
			action, edits = operator.set(pods, c)
		}
		if action == (clause{}) {
			return way{}, noField(operator, c.Setting)
		}
		actions, w.edits, complete = append(actions, action), append(w.edits, edits...), complete && edits != nil
	}
	w.action = joined(actions)
	if !complete {
		w.edits = nil
	}
	if pods != nil && !w.onMachines {
		w.lasting = lasting(pods.Source)
	}
	return w, ""
}

// clause is one thing to do. For a variable, text is its assignment, and place says where that goes.
type clause struct{ text, place string }

func clausef(format string, args ...any) clause { return clause{text: fmt.Sprintf(format, args...)} }

// joined names a place once for the variables that go there together.
func joined(clauses []clause) string {
	var parts []string
	for i := 0; i < len(clauses); i++ {
		text, place := clauses[i].text, clauses[i].place
		for ; place != "" && i+1 < len(clauses) && clauses[i+1].place == place; i++ {
			text += " and " + clauses[i+1].text
		}
		if place != "" {
			text = "set " + text + " in " + place
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", and ")
}

func noField(operator *Operator, setting recommend.Setting) string {
	if operator == nil {
		return fmt.Sprintf("A pod has no field for %s.", setting)
	}
	text := fmt.Sprintf("This %s has no field for %s.", operator.Kind, setting)
	if name := variables[setting]; name != "" {
		text += " Its operator would undo " + name + " if you set it on the pods."
	}
	return text
}

func lasting(o fleet.Owner) string {
	if o.ManagedBy == "" {
		return ""
	}
	return "Make the same change in the source of " + o.ManagedBy + ", or it will be reverted."
}

func setOnProcess(c recommend.Change) clause {
	switch c.Setting {
	case recommend.MemoryLimit:
		return clausef("give each node %sB of memory", strings.NewReplacer("Gi", " Gi", "Mi", " Mi").Replace(quantity(c.Value)))
	case recommend.MemoryHigh:
		return clausef("under systemd, set MemoryHigh=%dM", c.Value)
	case recommend.OpenFiles:
		return clausef("raise the limit on open files to %d (LimitNOFILE under systemd, --ulimit nofile in Docker)", c.Value)
	case recommend.GracePeriod:
		return clausef("give celld %d seconds to stop (TimeoutStopSec under systemd, --stop-timeout in Docker)", c.Value)
	}
	return clause{assignment(c), "celld's environment"}
}

// setOnWorkload is for pods that no known operator writes. It gives edits only for a StatefulSet or a Deployment.
func setOnWorkload(pods *fleet.Pods, c recommend.Change) (action clause, edits []edit) {
	const podSpec = "spec.template.spec."
	on, holds := pods.Source, string(c.Setting)
	inContainer := func(part tree) tree {
		return nested(podSpec+"containers", []tree{merged(tree{"name": pods.Container}, part)})
	}
	switch {
	case c.Setting == recommend.MemoryHigh:
		return clause{}, nil
	case c.Setting == recommend.GracePeriod:
		action.text = fmt.Sprintf("set the pods' terminationGracePeriodSeconds to %d", c.Value)
		edits = []edit{fieldEdit(on, holds, podSpec+"terminationGracePeriodSeconds", c.Value)}
	case c.Setting == recommend.MemoryLimit:
		action.text = "raise the pods' memory limit to " + quantity(c.Value)
		if pods.PodMebibytes == 0 || pods.ContainerMebibytes > 0 {
			action.text = "raise the celld container's memory limit to " + quantity(c.Value)
			edits = []edit{{on: on, holds: holds, merge: inContainer(nested("resources.limits.memory", quantity(c.Value)))}}
		}
		if pods.PodMebibytes > 0 { // A container's limit may not be above its pod's.
			others := pods.PodMebibytes - cmp.Or(pods.ContainerMebibytes, pods.PodMebibytes)
			edits = append(edits, fieldEdit(on, holds, podSpec+"resources.limits.memory", quantity(c.Value+others)))
		}
	case slices.Contains(pods.Scripted, variables[c.Setting]):
		return clause{assignment(c), "the celld container's command"}, nil
	default:
		container := fmt.Sprintf("/spec/template/spec/containers/%d", pods.ContainerIndex)
		e := envEdit(pods, container+"/env", c)
		e.operations = slices.Insert(e.operations, 0, operation{"test", container + "/name", pods.Container})
		entry := tree{"name": e.variable.Name, "value": e.variable.Value}
		if slices.ContainsFunc(pods.Env, func(v fleet.Variable) bool { return v.Name == e.variable.Name }) {
			entry["valueFrom"] = nil // An entry may not have both.
		}
		e.merge = inContainer(tree{"env": []tree{entry}})
		action, edits = clause{assignment(c), "the celld container"}, []edit{e}
	}
	if !isWorkload(on) {
		return action, nil
	}
	return action, edits
}

func isWorkload(o fleet.Owner) bool {
	return strings.HasPrefix(o.Resource, "statefulsets.apps/") || strings.HasPrefix(o.Resource, "deployments.apps/")
}

// envEdit sets a variable in the list at a JSON Pointer.
func envEdit(pods *fleet.Pods, list string, c recommend.Change) edit {
	v := fleet.Variable{Name: variables[c.Setting], Value: strconv.FormatUint(c.Value, 10)}
	e := edit{on: pods.Source, holds: string(c.Setting), variable: v, operations: []operation{{"add", list + "/-", v}}}
	if i := slices.IndexFunc(pods.Env, func(other fleet.Variable) bool { return other.Name == v.Name }); i >= 0 {
		at := fmt.Sprintf("%s/%d", list, i)
		e.operations = []operation{{"test", at + "/name", v.Name}, {"replace", at, v}}
	} else if len(pods.Env) == 0 && !slices.Contains(pods.Sections, "env") {
		e.setUp = []operation{{"test", list, nil}, {"add", list, []tree{}}}
	}
	return e
}

// alreadySet reports whether the pods' spec has a setting on or off as a change would, though some pod may not have it yet.
func alreadySet(pods *fleet.Pods, c recommend.Change) bool {
	return pods != nil && !slices.Contains(pods.Scripted, variables[c.Setting]) && slices.ContainsFunc(pods.Env, func(v fleet.Variable) bool {
		return v.Name == variables[c.Setting] && v.Value != "" && (v.Value == "0") == (c.Value == 0)
	})
}

// variables has the name under which celld reads a setting from its environment.
var variables = map[recommend.Setting]string{
	recommend.IdleEviction: "CELLD_IDLE_EVICT_S", recommend.ReadinessGate: "CELLD_READY_FLEET_GATE_MS",
	recommend.CellCap: "CELLD_MAX_RESIDENT_CELLS", recommend.Threshold: "CELLD_MAX_RSS_MB",
}

func assignment(c recommend.Change) string {
	return fmt.Sprintf("%s=%d", variables[c.Setting], c.Value)
}

// quantity writes an amount of memory as Kubernetes does.
func quantity(mebibytes uint64) string {
	if mebibytes%1024 == 0 {
		return fmt.Sprintf("%dGi", mebibytes/1024)
	}
	return fmt.Sprintf("%dMi", mebibytes)
}
