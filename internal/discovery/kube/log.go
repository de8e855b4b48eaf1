package kube

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// healthLog reports each change in what can be read, once.
type healthLog struct {
	logger             *slog.Logger
	forbidden, missing []string
	down               bool
	doubted            map[fleet.ID]string
}

func (l *healthLog) update(statuses []status) {
	var denied, missing, failed []string
	problem, recovered := "", true
	for _, s := range statuses {
		for _, namespace := range slices.Sorted(maps.Keys(s.scopes)) {
			name := s.resource
			if namespace != "" {
				name += " in " + namespace
			}
			switch h := s.scopes[namespace]; h.state {
			case forbidden:
				denied = append(denied, name)
			case notInstalled:
				missing = append(missing, s.resource)
			case failing:
				recovered = false
				if h.problem != "" {
					failed, problem = append(failed, name), cmp.Or(problem, h.problem)
				}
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
		l.logger.Warn(forbiddenMessage(denied), "resources", strings.Join(denied, ", "))
	}
	l.forbidden, l.missing = denied, missing
}

func anyNew(now, before []string) bool {
	return slices.ContainsFunc(now, func(name string) bool { return !slices.Contains(before, name) })
}

func forbiddenMessage(denied []string) string {
	if slices.Contains(denied, podsResource) {
		return "forbidden to list pods across the cluster, so no fleet can be found; grant list and watch, or name each namespace with --namespace"
	}
	return "forbidden to read some Kubernetes resources, so there is less detail; grant list and watch on them for more"
}

func (l *healthLog) doubts(fleets []Fleet) {
	doubted := map[fleet.ID]string{}
	for i := range fleets {
		f := &fleets[i]
		if f.doubt == "" {
			continue
		}
		if doubted[f.ID] = f.doubt; l.doubted[f.ID] != f.doubt {
			l.logger.Warn("cannot tell a fleet's limits from its pods; give its resources in the configuration", "namespace", f.ID.Namespace, "fleet", f.ID.Name, "why", f.doubt)
		}
	}
	l.doubted = doubted
}
