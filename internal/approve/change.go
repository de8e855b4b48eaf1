package approve

import (
	"cmp"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Change is how a person makes one change of size.
type Change struct {
	Owner     poller.Optional[string] `json:"owner"`
	ManagedBy poller.Optional[string] `json:"managedBy"`
	Field     poller.Optional[string] `json:"field"`
	// From and To are values of Field. Under an autoscaler, From need not be the fleet's size.
	From    int                     `json:"from"`
	To      int                     `json:"to"`
	Command poller.Optional[string] `json:"command"`
	Undo    poller.Optional[string] `json:"undo"`
	// Patch is YAML for Git. It is the way to make the change when ManagedBy is known.
	Patch poller.Optional[string] `json:"patch"`
}

// Request is a fleet's change of size.
type Request struct {
	Namespace, Fleet string
	From, To         int
}

// Change returns how to make the change. It is nil when the owner is unknown,
// the size is the same, or an autoscaler's bounds already ask for it.
func (o Owner) Change(r Request) *Change {
	if r.From == r.To {
		return nil
	}
	if o.Command != "" {
		return templateChange(o.Command, r)
	}
	edits, err := o.edits(r)
	if err != nil || len(edits) == 0 {
		return nil
	}
	o = o.in(r.Namespace)
	change := &Change{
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

// in returns the owner with its namespace settled, given the fleet's.
func (o Owner) in(namespace string) Owner {
	if o.Namespace = cmp.Or(o.Namespace, namespace); o.ClusterScoped {
		o.Namespace = ""
	}
	return o
}

// Only returns an owner whose Change moves one of an autoscaler's bounds and nothing else.
func (o Owner) Only(bound Bound) Owner {
	o.Path, o.Unset, o.Scale, o.HelmValue = bound.Path, bound.Unset, false, ""
	o.Floor, o.Ceiling = Bound{}, Bound{}
	return o
}

// edit changes one field.
type edit struct {
	field    string
	path     fieldPath
	from, to int
	// unset is true when the field is absent, and from is its default.
	unset bool
}

func (o Owner) edits(r Request) ([]edit, error) {
	var edits []edit
	for _, field := range o.fieldsToMove(r) {
		path, err := parsePath(field.Path)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit{field.Path, path, field.Value, r.To, field.Unset})
	}
	return edits, nil
}

// fieldsToMove returns the fields to set to the new size, with the values that they must have now.
func (o Owner) fieldsToMove(r Request) []Bound {
	up := r.To > r.From
	switch {
	case o.Floor.Path == "":
		// The test is against the size that the advice was worked out for, so
		// that a resize which the workload has yet to follow refuses it too.
		return []Bound{{o.Path, r.From, o.Unset}}
	case up && o.Ceiling.Value < r.To:
		return []Bound{o.Floor, o.Ceiling}
	case up && o.Floor.Value < r.To, !up && o.Floor.Value > r.To:
		return []Bound{o.Floor}
	case !up && o.Ceiling.Value > r.To:
		// The autoscaler chose to be above its floor, so only the ceiling brings it down.
		return []Bound{o.Ceiling}
	}
	return nil
}
