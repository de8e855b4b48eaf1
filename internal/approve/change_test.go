package approve_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func scaledObject(floor, ceiling int) fleet.Owner {
	return fleet.Owner{
		Resource: "scaledobjects.keda.sh/chat", APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject",
		Floor:   fleet.Bound{Path: "spec.minReplicaCount", Value: floor, Unset: floor == 0},
		Ceiling: fleet.Bound{Path: "spec.maxReplicaCount", Value: ceiling},
	}
}

func changeOf(owner fleet.Owner, r fleet.Request) *fleet.Change {
	_, change := approve.Steps(approve.Need{Owner: owner, Request: r})
	return change
}

func TestChange(t *testing.T) {
	statefulSet := fleet.Owner{Resource: "statefulsets.apps/no", APIVersion: "apps/v1", Kind: "StatefulSet", Path: "spec.replicas"}
	chart := statefulSet
	chart.ManagedBy, chart.HelmValue = "Helm release prod/chat", "replicaCount"
	identified := statefulSet
	identified.UID = "7d1f"
	var got strings.Builder
	for _, c := range []struct {
		name     string
		owner    fleet.Owner
		from, to int
	}{
		{"a StatefulSet whose name YAML would read as false", statefulSet, 3, 4},
		{"a chart", chart, 3, 2},
		{"a configured field", fleet.Owner{Resource: "clusters.example.io/prod", Namespace: "infra", Path: ".spec.nodePools.hot.replicas"}, 3, 4},
		{"a field in a list", fleet.Owner{Resource: "clusters.example.io/prod", Path: "spec.pools[1].replicas"}, 3, 4},
		{"an absent field", fleet.Owner{Resource: "celldfleets.platform.celld.dev/chat", Path: "spec.replicas", Unset: true}, 1, 2},
		{"up raises the floor", scaledObject(2, 10), 3, 5},
		{"up sets an absent floor", scaledObject(0, 10), 3, 5},
		{"up past the ceiling raises both", scaledObject(2, 4), 3, 5},
		{"down at the floor lowers it", scaledObject(5, 10), 5, 4},
		{"an object whose UID is known", identified, 3, 4},
		{"a template", fleet.Owner{Command: "fly scale count {{.To}} --app {{.Fleet}}\n"}, 3, 4},
	} {
		stored, err := json.Marshal(c.owner)
		var restored fleet.Owner
		if err != nil || json.Unmarshal(stored, &restored) != nil || restored != c.owner {
			t.Errorf("%s: the owner does not survive JSON: %s", c.name, stored)
		}
		change := changeOf(c.owner, fleet.Request{Namespace: "prod", Fleet: "chat", From: c.from, To: c.to})
		fmt.Fprintf(&got, "# %s\n%s %s: %d to %d, managed by %s\n%s\n%s\n%s\n", c.name, change.Owner.Or("-"), change.Field.Or("-"),
			change.From, change.To, change.ManagedBy.Or("-"), change.Command.Or("-"), change.Undo.Or("-"), change.Patch.Or("-"))
	}
	testenv.Golden(t, "testdata/changes.txt", got.String())
}

func TestNoChange(t *testing.T) {
	for name, change := range map[string]*fleet.Change{
		"unknown owner":       changeOf(fleet.Owner{}, fleet.Request{From: 3, To: 4}),
		"same size":           changeOf(scaledObject(2, 10), fleet.Request{From: 3, To: 3}),
		"floor already there": changeOf(scaledObject(5, 10), fleet.Request{From: 3, To: 4}),
		"above the floor":     changeOf(scaledObject(2, 10), fleet.Request{From: 5, To: 4}),
		"ceiling already low": changeOf(scaledObject(2, 4), fleet.Request{From: 5, To: 4}),
	} {
		if change != nil {
			t.Errorf("%s: got %+v, want no change", name, change)
		}
	}
}

func TestNamesStayOneWord(t *testing.T) {
	for _, name := range []string{`=chat<b>"; ü`, `it's $HOME \`, "plain", ""} {
		for _, word := range []string{`{{.Fleet}}`, `"{{.Fleet}}"`, `'{{.Namespace}}'`} {
			owner := fleet.Owner{Command: `printf "[%s]" \" ` + word + ` {{.To}}`}
			command := changeOf(owner, fleet.Request{Namespace: name, Fleet: name, From: 3, To: 4}).Command.Or("")
			if got, want := testenv.Run(t, "sh", "-c", command).Stdout, `["][`+name+"][4]"; got != want {
				t.Errorf("%s printed %s, want %s", command, got, want)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for owner, want := range map[fleet.Owner]string{
		{Resource: "clusters.example.io/prod", Path: "spec.pools[0].size"}:             "",
		{Command: `{{if eq .Fleet "chat"}}resize {{.To}}{{else}}other {{.To}}{{end}}`}: "",
		{Command: "{{if gt .To .From}}add-node{{else}}remove-node{{end}}"}:             "",
		{}:                                                 "give resource and path",
		{Path: "spec.replicas"}:                            "give resource and path",
		{Resource: "sts/chat"}:                             "needs a path",
		{Resource: "chat", Path: "spec.n"}:                 "not RESOURCE/NAME",
		{Resource: "-f/x", Path: "spec.n"}:                 "not RESOURCE/NAME",
		{Resource: "a/b", Path: "/spec/n"}:                 "not a dotted path",
		{Resource: "a/b", Path: "spec..n"}:                 "not a dotted path",
		{Resource: "a/b", Command: "resize"}:               "not both",
		{Command: "resize {{.Size}}"}:                      "can't evaluate field Size",
		{Command: `resize {{.To}} {{printf "%q" .Fleet}}`}: "and not printf",
		{Command: `{{if eq .Fleet "range"}}print {{.To}}{{else}}block {{.To}}{{end}}`}: "",
		{Command: "resize {{.To"}:     "unclosed action",
		{Command: "resize {{.From}}"}: "put {{.To}} where",
	} {
		err := owner.Validate()
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %q", owner, err, want)
		}
	}
}
