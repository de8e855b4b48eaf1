package kube

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// CopiedLabels are the labels that a fleet takes from its objects: for each name on its alerts, the Kubernetes label's key.
type CopiedLabels map[string]string

// ParseCopiedLabels reads a list whose items are KEY or NAME=KEY.
func ParseCopiedLabels(list []string) (CopiedLabels, error) {
	copied := CopiedLabels{}
	for _, item := range list {
		name, key, renamed := strings.Cut(item, "=")
		name, key = strings.TrimSpace(name), strings.TrimSpace(key)
		if !renamed {
			if key = name; key == "" {
				continue
			}
		}
		if len(validation.IsQualifiedName(key)) > 0 {
			return nil, fmt.Errorf("%q cannot be the key of a Kubernetes label", key)
		}
		if err := input.CheckLabelName(name); err != nil {
			return nil, fmt.Errorf("%w; NAME=%s gives it that name", err, key)
		}
		if other, twice := copied[name]; twice && other != key {
			return nil, fmt.Errorf("both %s and %s would be named %s", other, key, name)
		}
		copied[name] = key
	}
	return copied, nil
}

// of returns a group's values, or nil. The highest object wins, since it can be labelled without restarting a pod.
func (c CopiedLabels) of(g *group) (labels map[string]string) {
	objects := []map[string]string{g.newest().labels, g.labels()}
	if g.workload != nil {
		objects = append(objects, g.workload.labels)
	}
	for _, o := range g.owners {
		objects = append(objects, o.object.labels)
	}
	for name, key := range c {
		for _, object := range slices.Backward(objects) {
			if object[key] == "" {
				continue
			}
			if labels == nil {
				labels = map[string]string{}
			}
			labels[name] = object[key]
			break
		}
	}
	return labels
}
