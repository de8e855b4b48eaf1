package approve

import (
	"cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Change returns how to make the change. It is nil when the owner is unknown,
// the size is the same, or an autoscaler's bounds already ask for it.
func Change(of fleet.Owner, r fleet.Request) *fleet.Change {
	o := owner(of)
	if r.From == r.To {
		return nil
	}
	if o.Command != "" {
		return templateChange(of, r)
	}
	edits, err := o.edits(r)
	if err != nil || len(edits) == 0 {
		return nil
	}
	o = o.in(r.Namespace)
	change := &fleet.Change{
		Owner: poller.Known(o.Resource),
		Field: poller.Known(edits[0].field),
		From:  edits[0].from,
		To:    r.To,
		Patch: poller.Known(o.patch(edits)),
	}
	if o.ManagedBy != "" {
		change.ManagedBy = poller.Known(o.ManagedBy)
	}
	command, undo := o.kubectl(edits)
	change.Command, change.Undo = poller.Known(command), poller.Known(undo)
	return change
}

type owner fleet.Owner

func templateChange(o fleet.Owner, r fleet.Request) *fleet.Change {
	command, err := o.CommandFor(r)
	if err != nil {
		return nil
	}
	change := &fleet.Change{From: r.From, To: r.To, Command: poller.Known(command)}
	r.From, r.To = r.To, r.From
	if undo, err := o.CommandFor(r); err == nil {
		change.Undo = poller.Known(undo)
	}
	return change
}

// in returns the owner with its namespace settled, given the fleet's.
func (o owner) in(namespace string) owner {
	if o.Namespace = cmp.Or(o.Namespace, namespace); o.ClusterScoped {
		o.Namespace = ""
	}
	return o
}

// only returns an owner whose Change moves one of an autoscaler's bounds and nothing else.
func only(o fleet.Owner, bound fleet.Bound) fleet.Owner {
	o.Path, o.Unset, o.Scale, o.HelmValue = bound.Path, bound.Unset, false, ""
	o.Floor, o.Ceiling = fleet.Bound{}, fleet.Bound{}
	return o
}

// edit changes one field.
type edit struct {
	field    string
	path     fleet.Path
	from, to int
	// unset is true when the field is absent, and from is its default.
	unset bool
}

func (o owner) edits(r fleet.Request) ([]edit, error) {
	var edits []edit
	for _, field := range o.fieldsToMove(r) {
		path, err := fleet.ParsePath(field.Path)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit{field.Path, path, field.Value, r.To, field.Unset})
	}
	return edits, nil
}

// fieldsToMove returns the fields to set to the new size, with the values that they must have now.
func (o owner) fieldsToMove(r fleet.Request) []fleet.Bound {
	up := r.To > r.From
	switch {
	case o.Floor.Path == "":
		// The test is against the size that the advice was worked out for, so
		// that a resize which the workload has yet to follow refuses it too.
		return []fleet.Bound{{Path: o.Path, Value: r.From, Unset: o.Unset}}
	case up && o.Ceiling.Value < r.To:
		return []fleet.Bound{o.Floor, o.Ceiling}
	case up && o.Floor.Value < r.To, !up && o.Floor.Value > r.To:
		return []fleet.Bound{o.Floor}
	case !up && o.Ceiling.Value > r.To:
		// The autoscaler chose to be above its floor, so only the ceiling brings it down.
		return []fleet.Bound{o.Ceiling}
	}
	return nil
}
