package kube

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// health is the state of one resource's watch in one scope.
type health struct {
	state watchState
	// listed is true when there is a copy, however old.
	listed bool
	// problem is empty for a watch that is failing only while it lists afresh.
	problem string
}

type watchState int

const (
	starting watchState = iota
	live
	failing
	forbidden
	notInstalled
)

// after returns the health of a watch that has ended with err.
func (h health) after(err error) health {
	switch {
	case err == nil:
		return health{failing, h.listed, ""}
	case apierrors.IsNotFound(err):
		return health{state: notInstalled}
	case apierrors.IsForbidden(err) && !h.listed:
		// A refusal after a success counts as a failure: an API server that is starting refuses everyone.
		return health{state: forbidden}
	case h.state == notInstalled || h.state == forbidden:
		return h
	}
	return health{failing, h.listed, err.Error()}
}

// status is one resource's health in each scope.
type status struct {
	resource string
	scopes   map[string]health
}

func (s status) in(namespace string) health {
	if whole, ok := s.scopes[""]; ok {
		return whole
	}
	return s.scopes[namespace]
}

func (s status) starting() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.scopes)), func(h health) bool { return h.state == starting })
}

// stale says why the copy of a namespace's objects may be out of date, if it may.
func (s status) stale(namespace string) string {
	if s.in(namespace).state != failing {
		return ""
	}
	return fmt.Sprintf("the Kubernetes watch on %s is down", s.resource)
}

// up reports whether every watch works, and whether any is expected to. Pods
// must be readable; any other resource may be left uninstalled or forbidden.
func (s status) up() (up, expected bool) {
	up = true
	for _, h := range s.scopes {
		if h.state != notInstalled && (h.state != forbidden || s.resource == podsResource) {
			up, expected = up && h.state == live, true
		}
	}
	return up, expected
}
