// Package approve turns advice into what a person does: steps to paste, and
// patches for Git. It only ever prints them.
//
// Every step is worded in steps.go, and every finding's remedy in remedy.go.
package approve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Need is what live advice or a review asks of a fleet. From equals To where the size is to stay.
type Need struct {
	Owner fleet.Owner
	fleet.Request
	// Safe is the smallest size that live advice has proved safe, or 0.
	Safe int
	// Findings are those that are open. Mend are those whose remedies are steps.
	Findings, Mend []recommend.Finding
	// GateShut is true when celld's readiness gate would keep a new node unready.
	GateShut bool
	Maximum  Maximum

	// Live is true for live advice, which alone knows the rest.
	Live bool
	// Listed is true when the nodes are known to be outside Kubernetes.
	Listed  bool
	Blocked recommend.BlockedReason
	// Declined is true when the calendar's atMost keeps nodes from a fleet that is being harmed.
	Declined bool
	// Removes is the node that a removal would take.
	Removes *recommend.Removal
	// Gated names the pods that run, and that the readiness gate keeps unready.
	Gated []string
}

// Maximum is a fleet's maximum size, and the one that it needs. The zero Maximum asks for nothing.
type Maximum struct {
	From, To int
	// BesidesCeiling is the maximum that would be left without an autoscaler's ceiling, or 0 for none.
	BesidesCeiling int
	// Source says where the maximum is set, if that is known.
	Source string
}

// Steps returns what a person does, in the order that works, and the resize among them as one
// change. The steps are never nil. The change is nil if there is none, or the owner is unknown.
func Steps(n Need) ([]fleet.Step, *fleet.Change) {
	n.Owner.Namespace = cmp.Or(n.Owner.Namespace, n.Namespace)
	if n.Owner.Resource != "" { // Pods is nil only where the fleet may be outside Kubernetes.
		n.Owner.Pods = cmp.Or(n.Owner.Pods, &fleet.Pods{})
	}
	steps := []fleet.Step{}
	for _, f := range n.Mend {
		steps = append(steps, fleet.Step{Text: f.Remedy, Command: f.Command})
	}
	var resize []fleet.Step
	var change *fleet.Change
	switch {
	case n.To > n.From:
		resize, change = n.add()
	case n.To < n.From:
		resize, change = n.remove(), changeOf(n.Owner, n.Request, n.sizeEdits())
	case n.Declined:
		resize = step("If you accept the cost, raise or remove the atMost entry of the fleet's calendar. Advice to add nodes follows.", "")
	}
	return append(steps, slices.Concat(n.clearObstacle(), n.whyKEDAWaits(), resize, n.raiseMaximum())...), change
}

// clearObstacle deals with whatever would keep new nodes from serving, but for the maximum.
func (n Need) clearObstacle() []fleet.Step {
	look := func(args ...string) string {
		if n.Listed {
			return ""
		}
		return Kubectl(n.Namespace, args...)
	}
	var steps []fleet.Step
	if f := first(n.Findings, hasCode("not_scalable")); f != nil && n.To > n.From {
		steps = step("New nodes would not take load yet. "+f[0].Remedy, "")
	}
	switch held := n.To == n.From; {
	case n.Blocked == recommend.BlockedQuota:
		return append(steps, step("Raise the namespace's ResourceQuota, or the new pods will be refused.", look("describe", "resourcequotas"))...)
	case n.Blocked == recommend.BlockedNoRoom:
		return append(steps, step("Add a machine that can take the new pods, unless a cluster autoscaler will.", "")...)
	case n.Blocked == recommend.BlockedDiskPressure:
		return append(steps, step("Free disk space on the machines, or add one, so that the new pods have somewhere to run.", "")...)
	case n.Blocked == recommend.BlockedScaleFailed:
		return append(steps, step("Mend what made the last resize fail, or this one will fail too.", look("get", "events", "--field-selector=type=Warning"))...)
	case n.Blocked == recommend.BlockedRollout && held:
		return step("Finish the rollout, or roll it back. Advice to add nodes follows once it ends.", look("get", "pods"))
	case n.Blocked == recommend.BlockedNotReady && held:
		return step("Mend what keeps the fleet's operator from reporting Ready. Advice to add nodes follows.", look("describe", cmp.Or(n.Owner.Resource, "pods")))
	case n.Blocked == recommend.BlockedJoinerUnready && (!n.GateShut || !n.Listed && len(n.Gated) == 0):
		return append(steps, step("Find out why the nodes that were last added are not ready. Start with their logs.", look("get", "pods"))...)
	case n.Blocked == recommend.BlockedJoinerUnready && held:
		return n.letJoinersIn()
	}
	return steps
}

// whyKEDAWaits names what keeps KEDA from making a change by itself. It is empty for an addition that no schedule calls for.
func (n Need) whyKEDAWaits() []fleet.Step {
	if !n.Live || !n.guarded() {
		return nil
	}
	const byHand = " Until that is mended, resize the fleet by hand."
	o := n.Owner
	guard, up, describe := o.Guard, n.To > n.From, Kubectl(o.Namespace, "describe", o.Resource)
	switch {
	case guard.NoHPA:
		return step("KEDA has made no HPA for this fleet. Check that KEDA is running, and has accepted the ScaledObject."+byHand, describe)
	case guard.NoMetrics:
		return step("The fleet's HPA gets no metrics from KEDA. Check that KEDA is running, and can reach Prometheus."+byHand, describe)
	case up && guard.Tolerant && recommend.WithinTolerance(n.From, n.To):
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

// The settings that an addition may need.
var (
	evictionOn = recommend.Change{Setting: recommend.IdleEviction, Value: recommend.IdleEvictionSeconds}
	gateOff    = recommend.Change{Setting: recommend.ReadinessGate, Value: 0}
)

// add grows the fleet. A new setting restarts every pod, which alone would take one from a fleet
// that is already short. So it goes in the same patch as the size, and the new pods come first.
func (n Need) add() ([]fleet.Step, *fleet.Change) {
	pods, edits := n.Owner.Pods, n.sizeEdits()
	add := fmt.Sprintf("add %s, to make %d", words.Nodes(n.To-n.From), n.To)
	settings, gateStays := n.settingsForNewNodes()
	way, _ := how(pods, settings...)
	var aims, reasons []string
	if slices.Contains(settings, evictionOn) {
		aims, reasons = append(aims, "turn on idle eviction"), append(reasons, "without idle eviction, every node fills whatever the load")
	}
	if slices.Contains(settings, gateOff) {
		aims, reasons = append(aims, "turn off the readiness gate"), append(reasons, "with the gate on, new nodes stay unready while any other is full")
	}

	var before, after []fleet.Step
	text := words.Sentences(add)
	switch why := words.Sentences(reasons...); {
	case len(settings) == 0:
		if gateStays == nil {
			after = n.deleteGatedPods()
		}
	case pods == nil:
		before = step(words.Sentences(words.List(aims, "and")+" for the new nodes", way.action, why, "leave the present nodes as they are for now"), "")
		if settings[0] == evictionOn {
			after = step(fmt.Sprintf("Once the fleet has grown, restart each older node with %s too, and let it come back before the next.", assignment(evictionOn)), "")
		}
	default:
		text = words.Sentences(words.List(append(aims, add), "and"), way.action, why)
		if joined, ok := n.withSettings(edits, way.edits); ok {
			edits = joined
			text += " It is one change, so the new pods start before any of the present ones restarts."
			after = n.deleteGatedPods()
		} else if pods.Recreate {
			text += " That restarts every pod at once, so only add the nodes now, and leave the rest for a quiet hour."
		} else {
			text += " That restarts pods, so do it with the addition or after it, and never before."
		}
	}
	return slices.Concat(before, n.resize(text, edits), after, gateStays), changeOf(n.Owner, n.Request, edits)
}

// settingsForNewNodes returns the settings that are needed, possible, and not yet on their way to the pods.
// Where the gate is shut and the owner cannot open it, it also returns a step that says so.
func (n Need) settingsForNewNodes() (settings []recommend.Change, gateStays []fleet.Step) {
	pods := n.Owner.Pods
	if _, obstacle := how(pods, evictionOn); slices.ContainsFunc(n.Findings, needsEviction) && obstacle == "" && !alreadySet(pods, evictionOn) {
		settings = append(settings, evictionOn)
	}
	if !n.GateShut || alreadySet(pods, gateOff) {
		return settings, nil
	}
	if _, obstacle := how(pods, gateOff); obstacle != "" {
		return settings, expectUnready(obstacle)
	}
	return append(settings, gateOff), nil
}

func expectUnready(obstacle string) []fleet.Step {
	return step("Expect the new nodes to stay unready until every node has memory headroom. "+obstacle+
		" Full nodes can still pass cells to unready ones. If that is not enough, send the fleet less traffic.", "")
}

// letJoinersIn turns the gate off after an addition. The unready pods are replaced first, so none that serves is lost.
func (n Need) letJoinersIn() []fleet.Step {
	pods := n.Owner.Pods
	way, obstacle := how(pods, gateOff)
	switch {
	case obstacle != "":
		return expectUnready(obstacle)
	case pods == nil:
		return step(fmt.Sprintf("Restart the nodes that were last added with %s, or they will stay unready. Leave the others running.", assignment(gateOff)), "")
	case pods.Recreate:
		return expectUnready("Turning the gate off would restart every pod at once.")
	case alreadySet(pods, gateOff):
		return n.deleteGatedPods()
	}
	text := words.Sentences("turn off the readiness gate, or the new pods will stay unready", way.action, "they restart first, and then the others, one at a time", way.lasting)
	if way.edits != nil {
		way.edits = append(way.edits, restartLimit(pods, n.From, len(n.Gated))...)
	}
	return append(step(text, command(pods, way.edits)), n.deleteGatedPods()...)
}

func (n Need) deleteGatedPods() []fleet.Step {
	pods := n.Owner.Pods
	if pods == nil || !pods.KeepsUnready || !n.GateShut || len(n.Gated) == 0 {
		return nil
	}
	return step("Delete the pods that the gate already holds back. The StatefulSet does not replace an unready pod by itself.",
		inThisCluster(pods, Kubectl(n.Namespace, append([]string{"delete", "pod", "--wait=false"}, n.Gated...)...)))
}

// mostRemovals is how many removals are spelt out.
const mostRemovals = 10

// remove takes nodes away one at a time. A successor keeps a cell dormant until it is asked
// for, so the load of a removal shows late, and only live advice can tell when the next is safe.
func (n Need) remove() (steps []fleet.Step) {
	for one := n; one.From > n.To; one.From-- {
		if n.From-one.From == mostRemovals {
			return append(steps, step(fmt.Sprintf("Go on in the same way, one node at a time, until %d are left.", n.To), "")...)
		}
		one.To = one.From - 1
		text := fmt.Sprintf("Remove one node, to leave %d.", one.To) + one.whichGoes()
		if n.Safe == 0 || n.Safe > one.To {
			text = fmt.Sprintf("Wait until the exporter says that %d is safe: the fleet's page advises a removal, and celld_safe_replicas is %[1]d. "+
				"Then remove one node.", one.To)
		}
		edits := one.sizeEdits()
		if one.autoscalerKeeps() {
			return append(steps, step(fmt.Sprintf("The autoscaler keeps %s by its own targets, and would put a removed one back. "+
				"To let it go to %d, raise those targets.", words.Nodes(one.From), n.To), Kubectl(n.Owner.Namespace, "describe", n.Owner.Resource))...)
		}
		steps = append(steps, one.resize(text, edits)...)
		one.Owner, one.Removes = one.ownerAfter(), nil
	}
	return steps
}

func (n Need) whichGoes() string {
	if n.Removes == nil {
		return ""
	}
	text := " The one that goes is " + n.Removes.Node + "."
	if n.Listed {
		text = " The emptiest is " + n.Removes.Node + ", so choose it if you can."
	}
	if cells := n.Removes.ResidentCells.Or(0); cells > 0 {
		text += " It hands over " + words.Counted(cells, "cell") + "."
	}
	if sockets := n.Removes.WebSockets.Or(0); sockets > 0 {
		text += " It closes " + words.Counted(sockets, "WebSocket") + "."
	}
	return text
}

// resize completes the step that changes the size: what it means under this owner, and its command.
func (n Need) resize(text string, edits []edit) []fleet.Step {
	o := n.Owner
	switch {
	case o.Command != "":
		run, _ := o.CommandFor(n.Request) // The configuration has validated it.
		return step(text, run)
	case o.Resource == "" && !n.Listed:
		return step(text+" Resize the fleet in your usual way.", "")
	case o.Resource == "" && n.To > n.From:
		return step(text+" Start each with the same bucket as the others, and add it to the exporter's targets.", "")
	case o.Resource == "":
		return step(text+" Stop it with SIGTERM and allow a minute, as systemctl stop or docker stop -t 60 does. Then take it out of the exporter's targets.", "")
	case n.paused() && o.Pause.Target == "" && o.Pause.Hold != fleet.PausedReplicas:
		resume := step("KEDA is paused, so resume it.", inThisCluster(o.Pods, Kubectl(o.Namespace, "annotate", o.Pause.ScaledObject, string(o.Pause.Hold)+"-")))
		return append(step(text+n.autoscalerNote(edits)+gitNote(edits), command(o.Pods, edits)), resume...)
	case len(edits) == 0:
		return step(text+" The autoscaler's bounds already ask for that. If it has not acted within a minute, see why.", Kubectl(o.Namespace, "describe", o.Resource))
	}
	return step(text+n.autoscalerNote(edits)+gitNote(edits), command(o.Pods, edits))
}

func (n Need) autoscalerNote(edits []edit) (text string) {
	for _, e := range edits {
		if e.holds == floor || e.holds == ceiling {
			text += fmt.Sprintf(" That moves %s from %d to %d.", e.holds, e.from, n.To)
		}
	}
	if n.paused() && slices.ContainsFunc(edits, func(e edit) bool { return e.notInGit }) {
		text += " KEDA is paused, so the command sets the size itself."
	}
	return text
}

// gitNote says what keeps a change from being reverted, where some tool would revert it.
func gitNote(edits []edit) string {
	i := slices.IndexFunc(edits, func(e edit) bool { return !e.notInGit && e.on.ManagedBy != "" })
	if i < 0 {
		return ""
	}
	where := "the source of "
	if edits[i].on.HelmValue != "" {
		where = "the chart's values in "
	}
	return " Put the patch in " + where + edits[i].on.ManagedBy + ". This command works at once, but alone it lasts only until the next sync or upgrade:"
}

// raiseMaximum is a step of its own, since somebody chose the maximum for a reason.
func (n Need) raiseMaximum() []fleet.Step {
	const follows = " Advice to add the rest follows."
	m, bound, accepted := n.Maximum, n.Owner.Ceiling, cmp.Or(operatorOf(n.Owner.Pods), &Operator{}).MaxSize
	switch allowed := cmp.Or(m.BesidesCeiling, m.To); {
	case m.To <= m.From:
		return nil
	case accepted > 0 && m.From >= accepted:
		return step(fmt.Sprintf("Give each node more memory, or move some load to another fleet. The operator accepts no more than %d nodes.", m.From), "")
	case bound.Path != "" && bound.Value == m.From && allowed > m.From:
		to := min(m.To, allowed)
		edits := []edit{sizeEdit(n.Owner, ceiling, bound, to)}
		text := fmt.Sprintf("If you accept the cost, raise the autoscaler's ceiling from %d to %d.%s %s", m.From, to, follows, lasting(n.Owner))
		return step(strings.TrimSpace(text), command(n.Owner.Pods, edits))
	}
	text := fmt.Sprintf("If you accept the cost, raise the fleet's maximum from %d to %d. It is autoscaling.maxReplicas", m.From, min(m.To, cmp.Or(accepted, m.To)))
	if m.Source != "" {
		text += ", from " + m.Source
	}
	return step(text+"."+follows, "")
}

// step returns a list of one step. The command may be empty.
func step(text, command string) []fleet.Step {
	return []fleet.Step{{Text: text, Command: unlessEmpty(command)}}
}
