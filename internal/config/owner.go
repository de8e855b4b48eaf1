package config

import (
	"cmp"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// ownerField is the owner, which is taken whole from one layer.
type ownerField struct {
	held   **fleet.Owner
	inSpec *fleet.Owner
}

func (f ownerField) read(l *layerDecoder, v value) bool {
	var owner fleet.Owner
	faults, parts := len(l.problems), l.fields(v)
	for _, part := range parts {
		switch part.key {
		case "resource":
			readInto(&l.walker, part, &owner.Resource, parseName)
		case "path":
			readInto(&l.walker, part, &owner.Path, parseName)
		case "command":
			readInto(&l.walker, part, &owner.Command, parseText)
		default:
			l.refuseSetting(keyOwner, part)
		}
	}
	if len(parts) == 0 || len(l.problems) > faults {
		return false
	}
	if err := owner.Validate(); err != nil {
		l.refuse(v, err)
	}
	*f.held = &owner
	return true
}

func (f ownerField) inherit(lower field) { *f.held = cmp.Or(*f.held, *lower.(ownerField).held) }

func (f ownerField) show() (string, bool) {
	owner := *f.held
	if owner == nil {
		return "", false
	}
	return cmp.Or(owner.Command, strings.TrimSpace(owner.Resource+" "+owner.Path)), true
}

func (f ownerField) toSpec() {
	if owner := *f.held; owner != nil {
		*f.inSpec = *owner
	}
}

func (f ownerField) fromSpec() {
	if f.inSpec.Resource != "" || f.inSpec.Command != "" {
		*f.held = new(*f.inSpec)
	}
}
