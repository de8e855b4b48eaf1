package kube

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// health is the state of one informer's watch.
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
	case apierrors.IsResourceExpired(err) || apierrors.IsGone(err): // The server asks for a fresh list.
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

func (h health) neverListed() bool { return h.state == failing && !h.listed }

// status is the health of one watch. Its namespace is empty for the whole cluster.
type status struct {
	resource, namespace string
	health
}

// podsResource must be readable. Any other may be left uninstalled or forbidden.
const podsResource = "pods"

// healthLog reports each change in what can be read, once.
type healthLog struct {
	logger             *slog.Logger
	forbidden, missing []string
	down               bool
	warned             map[fleet.ID]string
}

func (l *healthLog) update(statuses []status) {
	var denied, missing, failed []string
	problem, recovered := "", true
	for _, s := range statuses {
		name := s.resource
		if s.namespace != "" {
			name += " in " + s.namespace
		}
		switch s.state {
		case forbidden:
			denied = append(denied, name)
		case notInstalled:
			missing = append(missing, s.resource)
		case failing:
			recovered = false
			if s.problem != "" {
				failed, problem = append(failed, name), cmp.Or(problem, s.problem)
			}
		}
	}
	if len(failed) > 0 && !l.down {
		l.logger.Warn("a Kubernetes watch is down; known nodes are still polled, and none is advised away", "resources", strings.Join(failed, ", "), "err", problem)
		l.down = true
	} else if recovered && l.down {
		l.logger.Info("the Kubernetes watches are back")
		l.down = false
	}
	if missing = slices.Compact(missing); anyNew(missing, l.missing) {
		l.logger.Info("some optional Kubernetes resources are not installed", "resources", strings.Join(missing, ", "))
	}
	if anyNew(denied, l.forbidden) {
		message := "forbidden to read some Kubernetes resources, so there is less detail; grant list and watch on them for more"
		if slices.Contains(denied, podsResource) {
			message = "forbidden to list pods across the cluster, so no fleet can be found; grant list and watch, or name each namespace with --namespace"
		}
		l.logger.Warn(message, "resources", strings.Join(denied, ", "))
	}
	l.forbidden, l.missing = denied, missing
}

func anyNew(now, before []string) bool {
	return slices.ContainsFunc(now, func(name string) bool { return !slices.Contains(before, name) })
}

func (l *healthLog) warnOfUnknownLimits(fleets []Fleet) {
	warned := map[fleet.ID]string{}
	for _, f := range fleets {
		if warned[f.ID] = f.whyUnknown; f.whyUnknown != "" && l.warned[f.ID] != f.whyUnknown {
			l.logger.Warn("cannot tell a fleet's limits from its pods; give its resources in the configuration", "namespace", f.ID.Namespace, "fleet", f.ID.Name, "why", f.whyUnknown)
		}
	}
	l.warned = warned
}
