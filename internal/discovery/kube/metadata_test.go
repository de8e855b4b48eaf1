package kube

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAFleetTakesEachChosenLabelFromItsHighestObject(t *testing.T) {
	copied, err := ParseCopiedLabels([]string{"team", " app = app.kubernetes.io/part-of ", "tier", "absent", ""})
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t,
		`celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app, labels: {team: games}}}`,
		`apps/v1/StatefulSet: {metadata: {name: chat, labels: {team: platform, app.kubernetes.io/part-of: lobby, other: x}, `+ownedByApp+`},
			spec: {template: {metadata: {labels: {team: old, tier: gold}}, spec: {containers: [{name: celld}]}}}}`)
	got := w.snapshot().fleets(&w.started, nil, copied)[0].Settings.Labels
	if diff := cmp.Diff(map[string]string{"team": "games", "app": "lobby", "tier": "gold"}, map[string]string(got)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if got := w.fleet().Settings.Labels; got != nil {
		t.Errorf("with none chosen, got %v", got)
	}
}

func TestALabelThatCannotBeCopiedIsRefused(t *testing.T) {
	for list, want := range map[string]string{
		"app.kubernetes.io/name": "NAME=app.kubernetes.io/name gives it that name",
		"service":                "set by the exporter or by Prometheus",
		"team=":                  "cannot be the key",
		"team=a b":               "cannot be the key",
		"team,team=squad":        "both team and squad",
	} {
		if _, err := ParseCopiedLabels(strings.Split(list, ",")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
}
