package kube_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// ownedBy returns the owner that discovery would find for a fleet of one resource.
func ownedBy(resource, apiVersion, kind string) fleet.Owner {
	o := fleet.Owner{Resource: resource, Namespace: "prod", APIVersion: apiVersion, Kind: kind, Path: "spec.replicas", UID: "7d1f", ManagedBy: "Argo CD"}
	o.Pods = &fleet.Pods{Source: o, Container: "celld"}
	return o
}

// writePatches reviews a day of fleets of three nodes, each with the cells given. Those that are full shed at the end.
func writePatches(t *testing.T, dir string, cells uint64, owners map[string]fleet.Owner) testenv.Result {
	const day = 24 * time.Hour
	data := t.TempDir()
	store := historytest.Open(t, data)
	for name, owner := range owners {
		f := historytest.New(store, name, time.Now().Add(-day), 3, cells)
		f.Spec.Owner, f.Spec.Workload = owner, &recommend.Workload{Desired: 3, Ready: 3}
		f.Run(day - 5*time.Minute)
		f.Shedding = cells > 2000
		f.Run(5 * time.Minute)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	return testenv.Run(t, testenv.Binary(t), "review", "--data-dir", data, "--period=1d", "--patch-dir", dir)
}

func TestPatchDirBuildsWithKustomizeAndHelm(t *testing.T) {
	t.Parallel()
	const gate = "name: CELLD_READY_FLEET_GATE_MS\n"
	charted := ownedBy("statefulsets.apps/charted", "apps/v1", "StatefulSet")
	charted.HelmValue, charted.Pods.Source.HelmValue = "replicaCount", "replicaCount"
	charted.Pods.Env = []fleet.Variable{{Name: "CELLD_BUCKET"}, {Name: "CELLD_MAX_RESIDENT_CELLS", Value: "100"}}
	owners := map[string]fleet.Owner{
		"chat": ownedBy("statefulsets.apps/chat", "apps/v1", "StatefulSet"), "charted": charted,
		"operated":  ownedBy("celldfleets.celld.eric.dev/operated", "celld.eric.dev/v1alpha1", "CelldFleet"),
		"elsewhere": ownedBy("deployments.apps/elsewhere", "apps/v1", "Deployment"), // Another overlay has this one.
	}
	repository := t.TempDir()
	for name, text := range map[string]string{
		"chat.yaml": set("chat", 3), "chat-2.yaml": set("chat-2", 3),
		"operated.yaml":      "{apiVersion: celld.eric.dev/v1alpha1, kind: CelldFleet, metadata: {name: operated, namespace: prod}, spec: {replicas: 3}}",
		"kustomization.yaml": "{namespace: prod, resources: [chat.yaml, chat-2.yaml, operated.yaml], components: [sizes]}",
	} {
		testenv.WriteFile(t, filepath.Join(repository, name), text)
	}
	sizes := filepath.Join(repository, "sizes")
	// want fails unless each of the three fleets has the size, the gate off and its own variables, and the bystander is as it was.
	want := func(review testenv.Result, replicas string) {
		t.Helper()
		built := testenv.Run(t, testenv.Tool(t, "kustomize"), "build", repository)
		rendered := helm(t, "template", "charted", must(filepath.Abs("testdata/chart"))(t), "--values", filepath.Join(sizes, "helm", "prod_charted.yaml"))
		if review.Code != 0 || built.Code != 0 || rendered.Code != 0 {
			t.Fatal(review.Stderr, built.Stderr, rendered.Stderr)
		}
		all := built.Stdout + rendered.Stdout
		for text, count := range map[string]int{"replicas: " + replicas + "\n": 3, gate: 3, "replicas: 3\n": 1, "name: CELLD_MAX_RESIDENT_CELLS\n": 3} {
			if got := strings.Count(all, text); got != count {
				t.Errorf("%q is there %d times, not %d:\n%s", text, got, count, all)
			}
		}
	}

	want(writePatches(t, sizes, 2100, owners), "4")
	for _, name := range []string{"prod_chat.yaml", "helm/prod_charted.yaml"} {
		wantAll(t, testenv.ReadFile(t, filepath.Join(sizes, name)), "# This file now holds the size of fleet")
	}

	// A later review changes the size, and leaves the setting.
	want(writePatches(t, sizes, 300, owners), "2")

	refused := writePatches(t, repository, 300, owners)
	if text := testenv.ReadFile(t, filepath.Join(repository, "kustomization.yaml")); refused.Code == 0 || !strings.Contains(text, "components: [sizes]") {
		t.Errorf("in the user's own folder, the review gave %+v, and left %s", refused, text)
	}
}
