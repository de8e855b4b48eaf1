package approve

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// mostRemovals is how many removals are spelt out.
const mostRemovals = 10

// Planned is a change of size that is decided away from a poll, as in the review.
type Planned struct {
	Owner fleet.Owner
	fleet.Request
	// Cooldown is the wait between removals. The default is the policy's.
	Cooldown time.Duration
	// Findings are those that are still open.
	Findings []recommend.Finding
	// GateShut is true when the readiness gate would keep new nodes unready, which it does before any finding says so.
	GateShut bool
}

// Steps returns what takes the fleet to its new size. Removals go one at a
// time. The steps are never nil, and are empty if the sizes are the same.
func (p Planned) Steps() []fleet.Step {
	steps := []fleet.Step{}
	if p.To > p.From && p.GateShut && !slices.ContainsFunc(p.Findings, func(f recommend.Finding) bool { return f.Code == "join_blocked" }) {
		steps = step(turnGateOff, "")
	}
	for _, f := range p.Findings {
		if p.To > p.From && (f.Code == "join_blocked" || f.Code == "not_scalable") {
			text, command := f.Remedy, f.Command.Or("")
			steps = append(steps, step("New nodes would not take load yet. "+text, command)...)
		}
	}
	wait := cmp.Or(p.Cooldown, recommend.Settings{}.WithDefaults().ScaleDown.Cooldown)
	return append(steps, resize{owner: p.Owner, Request: p.Request, wait: wait}.steps()...)
}

type resize struct {
	owner fleet.Owner
	fleet.Request
	// listed is true when the nodes are known to be outside Kubernetes.
	listed bool
	// removes is the node that goes first, where that is known.
	removes *recommend.Removal
	// wait is the time between removals.
	wait time.Duration
}

func (r resize) steps() []fleet.Step {
	switch {
	case r.To > r.From:
		return r.add()
	case r.To < r.From:
		return r.remove()
	}
	return nil
}

func (r resize) add() (steps []fleet.Step) {
	o := r.owner
	if o.Floor.Path == "" {
		return r.setSize(fmt.Sprintf("Add %s, to make %d.", words.Nodes(r.To-r.From), r.To))
	}
	if o.Ceiling.Value < r.To {
		steps = r.setBound(o.Ceiling, r.To, fmt.Sprintf("Raise the autoscaler's ceiling from %d to %d.", o.Ceiling.Value, r.To))
	}
	if o.Floor.Value < r.To {
		steps = append(steps, r.setBound(o.Floor, r.To, fmt.Sprintf("Raise the autoscaler's floor from %d to %d.", o.Floor.Value, r.To))...)
	}
	return append(steps, r.afterBounds(len(steps) > 0)...)
}

func (r resize) remove() (steps []fleet.Step) {
	ceiling, last := r.owner.Ceiling, r.To
	lead, wait := "Remove one node, to leave %d.", words.Counted(int(math.Ceil(r.wait.Minutes())), "minute")
	for first := r.From; r.From > last; r.From-- {
		if first-r.From == mostRemovals {
			steps = append(steps, step(fmt.Sprintf("Go on in the same way, one node at a time, until %d are left.", last), "")...)
			break
		}
		r.To = r.From - 1
		steps = append(steps, r.removeOne(fmt.Sprintf(lead, r.To)+r.whichGoes())...)
		// A successor keeps a cell dormant until it is asked for, so the load of a removal shows late.
		lead, r.removes = "Wait "+wait+", and check that no node is full. Then remove another, to leave %d.", nil
		r.owner.Unset = false
	}
	if r.owner.Ceiling != ceiling {
		text := fmt.Sprintf("Once the fleet has shrunk, put the ceiling back to %d, or the autoscaler cannot grow it again.", ceiling.Value)
		steps = append(steps, r.setBound(r.owner.Ceiling, ceiling.Value, text)...)
	}
	return steps
}

// removeOne notes in the owner each bound that it moves, for the next command to test against.
func (r *resize) removeOne(text string) (steps []fleet.Step) {
	floor, ceiling := &r.owner.Floor, &r.owner.Ceiling
	switch {
	case floor.Path == "":
		return r.setSize(text)
	case floor.Value > r.To:
		steps = r.setBound(*floor, r.To, text+" Lower the autoscaler's floor, which lets it shrink the fleet.")
		floor.Value, floor.Unset = r.To, false
	case ceiling.Value > r.To && !r.paused():
		steps = r.setBound(*ceiling, r.To, text+" The autoscaler is above its floor, so lower its ceiling.")
		ceiling.Value, ceiling.Unset = r.To, false
	default:
		steps = r.afterBounds(false)
		steps[0].Text = text + " " + steps[0].Text
		return steps
	}
	return append(steps, r.afterBounds(true)...)
}

func (r resize) paused() bool {
	hold := r.owner.Pause.Hold
	return hold != "" && (hold != fleet.PausedScaleIn || r.To < r.From)
}

// afterBounds is what is left to do once an autoscaler's bounds ask for the new size.
func (r resize) afterBounds(moved bool) []fleet.Step {
	pause, namespace := r.owner.Pause, cmp.Or(r.owner.Namespace, r.Namespace)
	switch {
	case !r.paused() && moved:
		return nil
	case !r.paused():
		return step(fmt.Sprintf("The autoscaler's bounds already ask for %d nodes. If it has not acted within a minute, see why.", r.To),
			Kubectl(namespace, "describe", r.owner.Resource))
	case pause.Hold == fleet.PausedReplicas:
		return step(fmt.Sprintf("KEDA is paused at a fixed size, so set that size to %d.", r.To),
			Kubectl(namespace, "annotate", "--overwrite", pause.ScaledObject, fmt.Sprintf("%s=%d", pause.Hold, r.To)))
	case pause.Target == "":
		return step("KEDA is paused, so resume it.", Kubectl(namespace, "annotate", pause.ScaledObject, string(pause.Hold)+"-"))
	}
	return setField(fleet.Owner{Resource: pause.Target, Namespace: namespace, Path: "spec.replicas", Scale: true}, r.Request,
		fmt.Sprintf("KEDA is paused, so set the size to %d yourself.", r.To))
}

// setSize is for a fleet with no autoscaler.
func (r resize) setSize(text string) []fleet.Step {
	if steps := setField(r.owner, r.Request, text); steps != nil {
		return steps
	}
	switch {
	case !r.listed:
		text += " Resize the fleet in your usual way."
	case r.To > r.From:
		text += " Start each with the same bucket and settings as the others, and add it to the exporter's targets."
	default:
		text += " Stop it with SIGTERM and allow a minute, as systemctl stop or docker stop -t 60 does. Then take it out of the exporter's targets."
	}
	return step(text, "")
}

func (r resize) setBound(bound fleet.Bound, to int, text string) []fleet.Step {
	return setField(only(r.owner, bound), fleet.Request{Namespace: r.Namespace, From: bound.Value, To: to}, text)
}

// setField returns the step that changes an owner's one field, or nil if the owner is unknown.
func setField(owner fleet.Owner, request fleet.Request, text string) []fleet.Step {
	change := Change(owner, request)
	switch {
	case change == nil:
		return nil
	case owner.ManagedBy != "" && owner.HelmValue != "":
		text += fmt.Sprintf(" Set %s: %d in the chart's values in %s.", owner.HelmValue, request.To, owner.ManagedBy)
	case owner.ManagedBy != "":
		text += fmt.Sprintf(" Set %s to %d in the source of %s.", owner.Path, request.To, owner.ManagedBy)
	}
	if owner.ManagedBy != "" {
		text += " This command works at once, but alone it lasts only until the next sync or upgrade:"
	}
	return step(text, change.Command.Or(""))
}

func (r resize) whichGoes() string {
	if r.removes == nil {
		return ""
	}
	text := " The one that goes is " + r.removes.Node + "."
	if r.listed {
		text = " The emptiest is " + r.removes.Node + ", so choose it if you can."
	}
	if cells := r.removes.ResidentCells.Or(0); cells > 0 {
		text += " It hands over " + words.Counted(int(cells), "cell") + "."
	}
	if sockets := r.removes.WebSockets.Or(0); sockets > 0 {
		text += " It closes " + words.Counted(int(sockets), "WebSocket") + "."
	}
	return text
}
