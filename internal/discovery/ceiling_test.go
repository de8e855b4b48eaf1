package discovery

import (
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestAnAutoscalersCeilingCountsAsTheMaximum(t *testing.T) {
	entry := func(maximum string) string {
		return "fleets: [{name: chat, namespace: prod, autoscaling: {maxReplicas: " + maximum + "}}]"
	}
	for _, c := range []struct {
		configuration          string
		operator               config.Settings
		most, maximum, besides int
	}{
		{configuration: "{}", maximum: 10},
		{configuration: "{}", most: 64, maximum: 10, besides: 64},
		{configuration: "{}", operator: config.FromPolicy(recommend.Settings{MaxReplicas: 10}), maximum: 10},
		{configuration: entry("20"), maximum: 10, besides: 20},
		{configuration: entry("99"), most: 64, maximum: 10, besides: 64},
		{configuration: entry("5"), maximum: 5, besides: 5},
	} {
		found := prodChat()
		found.Settings, found.Owner.Ceiling, found.Most = c.operator, fleet.Bound{Path: "spec.maxReplicas", Value: 10}, Bound{c.most, "the operator"}
		spec := newObserved(t, c.configuration, clusterOf(found)).fleet("prod/chat")
		if spec.Settings.MaxReplicas != c.maximum || spec.MaxBesidesCeiling != c.besides || spec.Workload.MaxAccepted != c.most {
			t.Errorf("%+v: the maximum is %d, and %d without the ceiling", c, spec.Settings.MaxReplicas, spec.MaxBesidesCeiling)
		}
	}
}
