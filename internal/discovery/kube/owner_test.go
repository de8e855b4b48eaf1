package kube

import (
	"fmt"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

const (
	tenantsApp = `celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app,
		ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: Tenant, name: acme, controller: true}]}, spec: {replicas: 2}}`
	durableTenant = `celld-operator.io/v1alpha1/Tenant: {metadata: {name: acme}, spec: {nodes: 3, app: {durability: fleet}}}`
)

func TestBoundsComeFromEveryOwner(t *testing.T) {
	for _, c := range []struct {
		name                 string
		objects              []string
		least, most, ceiling int
	}{
		{"a Tenant", []string{statefulSet(ownedByApp, "", ""), tenantsApp, durableTenant}, 3, 64, 0},
		{"a Tenant that cannot be read", []string{statefulSet(ownedByApp, "", ""), tenantsApp}, 0, 64, 0},
		{"KEDA", []string{statefulSet("", "", ""), scaledObject("")}, 0, 0, 10},
		{"a WorkerApp's default ceiling", []string{statefulSet(ownedByApp, "", ""), scaledApp, scaledObject("")}, 0, 0, 10},
	} {
		if f := newWorld(t, c.objects...).fleet(); f.Least.Replicas != c.least || f.Most.Replicas != c.most || f.Owner.Ceiling.Value != c.ceiling {
			t.Errorf("%s: got the least %+v, the most %+v and the ceiling %+v", c.name, f.Least, f.Most, f.Owner.Ceiling)
		}
	}
}

func TestKEDAsPauses(t *testing.T) {
	for annotation, want := range map[string]struct {
		addsNoNode bool
		holdsBound fleet.Hold
	}{
		`paused: "false"`:          {},
		`paused: "true"`:           {true, fleet.Paused},
		`paused-replicas: "0"`:     {true, fleet.PausedReplicas},
		`paused-scale-out: "true"`: {true, ""},
		`paused-scale-in: "true"`:  {false, fleet.PausedScaleIn},
	} {
		f := newWorld(t, statefulSet("", "", ""), scaledObject("autoscaling.keda.sh/"+annotation)).fleet()
		if f.Workload.Autoscaler.Paused != want.addsNoNode || f.Owner.Pause.Hold != want.holdsBound {
			t.Errorf("%s: got %+v and %+v", annotation, f.Workload.Autoscaler, f.Owner.Pause)
		}
	}
}

func TestSettingsAreChangedOnTheTopObject(t *testing.T) {
	const withEnv = `celld.eric.dev/v1alpha1/CelldFleet: {metadata: {name: chat, uid: u},
		spec: {env: [{name: TOKEN, value: "12345"}, {name: CELLD_IDLE_EVICT_S, value: "60"}]}}`
	for want, objects := range map[string][]string{
		"statefulsets.apps/chat  [] []":                 {statefulSet("", "", ""), scaledObject("")},
		"statefulsets.apps/chat  [] [CELLD_MAX_RSS_MB]": {statefulSet("", "", ""), running("chat-0", "", `command: [sh, -c, "CELLD_MAX_RSS_MB=9 celld"]`)},
		"tenants.celld-operator.io/acme  [] []":         {statefulSet(ownedByApp, "", ""), tenantsApp, durableTenant},
		" Pool app [] []":                               {statefulSet(strings.Replace(ownedByApp, "WorkerApp", "Pool", 1), "", "")},

		"celldfleets.celld.eric.dev/chat  [{TOKEN } {CELLD_IDLE_EVICT_S 60}] []": {statefulSet("", "celld.eric.dev/fleet-uid: u", ""), withEnv},
	} {
		pods := newWorld(t, objects...).fleet().Owner.Pods
		if got := fmt.Sprintf("%s %s %v %v", pods.Source.Resource, pods.Source.ManagedBy, pods.Env, pods.Scripted); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBucketDurability(t *testing.T) {
	plainPod, app := running("chat-0", "", ""), `celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app}}`
	for name, c := range map[string]struct {
		objects []string
		want    poller.Optional[bool]
	}{
		"celld's default":       {[]string{plainPod}, poller.Known(false)},
		"a WorkerApp's default": {[]string{plainPod, statefulSet(ownedByApp, "", ""), app}, poller.Known(true)},
		"a ConfigMap": {[]string{running("chat-0", "", `envFrom: [{configMapRef: {name: c}}]`),
			`ConfigMap: {metadata: {name: c}, data: {CELLD_DURABILITY: bucket}}`}, poller.Known(true)},
		"a Secret": {[]string{running("chat-0", "", `envFrom: [{secretRef: {name: keys}}]`)}, poller.Optional[bool]{}},
	} {
		if got := newWorld(t, c.objects...).fleet().Workload.BucketDurability; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAWorkerAppsBoundsAreKnownAsTheyStand(t *testing.T) {
	got := newWorld(t, statefulSet(ownedByApp, "", ""), scaledApp, scaledObject("")).fleet().Owner
	if got.Floor.Value != 4 || !got.Ceiling.Unset {
		t.Errorf("got %+v, want the floor at its present value", got)
	}
}

func TestAFleetThatOnlyItsOperatorOptsInHasACapacityGuard(t *testing.T) {
	w := newWorld(t, strings.ReplaceAll(statefulSet(ownedByApp, "", ""), ": celld,", ": other,"),
		`celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app, annotations: {celld-exporter/discover: "true"}}}`,
		`Node: {metadata: {name: a}, spec: {unschedulable: true}}`)
	if w.fleet().Workload.Obstacle == nil {
		t.Error("the only machine is cordoned, and yet nothing is in the way")
	}
}
