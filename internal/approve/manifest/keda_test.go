package manifest

import (
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestNoScaledObjectFromDoubtfulKnowledge(t *testing.T) {
	spec := fleet.Spec{ID: fleet.ID{Namespace: "prod", Name: "chat"}, Stale: "the watch on scaledobjects is down", Workload: &recommend.Workload{}}
	found := &kube.Fleet{ScaleTarget: kube.ScaleTarget{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "chat"}}
	if _, err := ScaledObject(spec, found, Prometheus{}); err == nil || !strings.Contains(err.Error(), spec.Stale) {
		t.Errorf("got %v, want a refusal that gives the cause", err)
	}
}
