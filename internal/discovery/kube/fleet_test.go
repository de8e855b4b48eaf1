package kube

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	ownedByApp = `ownerReferences: [{apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, name: app, controller: true}]`
	scaledApp  = `celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app}, spec: {replicas: 3, autoscaling: {enabled: true, minReplicas: 4}}}`
)

// scaledObject returns a ScaledObject of 2 to 10 pods for StatefulSet chat.
func scaledObject(annotations string) string {
	return `keda.sh/v1alpha1/ScaledObject: {metadata: {name: so, annotations: {` + annotations + `}},
		spec: {scaleTargetRef: {kind: StatefulSet, name: chat}, minReplicaCount: 2, maxReplicaCount: 10}}`
}

func TestWhichContainerIsCelld(t *testing.T) {
	for _, c := range []struct{ meta, containers, want string }{
		{``, `{name: proxy}, {name: celld}`, "celld"},
		{``, `{name: proxy}, {name: app, env: [{name: CELLD_INTERNAL_ADDR}]}`, "app"},
		{``, `{name: app, command: [celld, "--internal-listen=:1"]}`, "app"},
		{``, `{name: other, command: [gateway, "--internal-listen=:1"]}`, ""},
		{``, `{name: app, image: "example.com:5000/celld:v1"}`, ""},
		{`labels: {app: celld}`, `{name: proxy}, {name: app, image: "example.com:5000/celld:v1"}`, "app"},
		{`labels: {app: celld}`, `{name: exporter, image: celld-exporter, env: [{name: CELLD_EXPORTER_FLEET}]}`, ""},
		{`annotations: {celld-exporter/container: b}`, `{name: celld}, {name: b}`, "b"},
	} {
		got := ""
		for _, p := range newWorld(t, `Pod: {metadata: {name: a, `+c.meta+`}, spec: {containers: [`+c.containers+`]}}`).snapshot().pods {
			if p.celld {
				got = p.container.name
			}
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.meta, c.containers, got, c.want)
		}
	}
}

func TestTwoWorkloadsOfOneNameAreTwoFleets(t *testing.T) {
	set := statefulSet("", "", "")
	var names []string
	for _, f := range newWorld(t, set, strings.Replace(set, "StatefulSet", "Deployment", 1)).fleets() {
		names = append(names, f.ID.Name+" "+f.Owner.Resource)
	}
	if want := []string{"chat statefulsets.apps/chat", "deployment/chat deployments.apps/chat"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestOwnerWithLessToGoOn(t *testing.T) {
	const (
		appLabel = `celld-operator.io/workerapp: app`
		kedaHPA  = `autoscaling/v2/HorizontalPodAutoscaler: {metadata: {name: keda-hpa-so, ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: so, controller: true}]},
			spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: chat}, maxReplicas: 9}}`
	)
	for _, c := range []struct {
		forbidden string
		objects   []string
		want      string
	}{
		{"statefulsets.apps", []string{running("chat-0", "", "")}, "chat: none"},
		{"statefulsets.apps", []string{running("chat-0", "labels: {"+appLabel+"}", ""), scaledApp}, "app: workerapps.celld-operator.io/app spec.autoscaling.minReplicas"},
		{"workerapps.celld-operator.io", []string{statefulSet(ownedByApp, "", "")}, "app: workerapps.celld-operator.io/app spec.replicas"},
		{"workerapps.celld-operator.io", []string{statefulSet(ownedByApp, "", ""), scaledObject("")}, "app: workerapps.celld-operator.io/app spec.autoscaling.minReplicas"},
		{"celldfleets.celld.eric.dev", []string{statefulSet("", "celld.eric.dev/fleet-uid: u", "")}, "chat: celldfleets.celld.eric.dev/chat spec.replicas"},
		{"scaledobjects.keda.sh", []string{statefulSet("", "", ""), kedaHPA}, "chat: scaledobjects.keda.sh/so spec.minReplicaCount"},
		{"nodes", []string{statefulSet("", "celld.eric.dev/fleet-uid: u", ""), `celld.eric.dev/v1alpha1/CelldFleet: {metadata: {name: joined, uid: u}, spec: {replicas: 2}}`},
			"joined: celldfleets.celld.eric.dev/joined spec.replicas"},
		{"celldfleets.celld.example.com", []string{statefulSet("", "celld.example.com/fleet-uid: u", "")}, "chat: celldfleets.celld.example.com/chat spec.replicas"},
		{"nodes", []string{statefulSet("", appLabel, "")}, "app: statefulsets.apps/chat spec.replicas"},
		{"nodes", []string{statefulSet(strings.Replace(ownedByApp, "celld-operator.io", "platform.ezghcloud.com", 1), "", "")}, "app: workerapps.platform.ezghcloud.com/app spec.replicas"},
	} {
		w := newWorld(t, c.objects...)
		w.setHealth(c.forbidden, health{state: forbidden})
		f := w.fleet()
		got := f.ID.Name + ": none"
		if _, change := approve.Steps(approve.Need{Owner: f.Owner, Request: fleet.Request{From: 6, To: 7}}); change != nil {
			got = fmt.Sprintf("%s: %s %s", f.ID.Name, change.Owner.Or(""), change.Field.Or(""))
		}
		if got != c.want || f.Stale != "" {
			t.Errorf("without %s: got %s (stale: %q), want %s", c.forbidden, got, f.Stale, c.want)
		}
		if hidden := strings.Contains(c.forbidden, "celld"); strings.Contains(f.HiddenSettings, c.forbidden) != hidden {
			t.Errorf("without %s, the owner's settings are hidden because %q", c.forbidden, f.HiddenSettings)
		}
	}
}

func TestAPausedAutoscalerGivesWayToOneThatRuns(t *testing.T) {
	const (
		target = `spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: chat}}}`
		paused = `keda.sh/v1alpha1/ScaledObject: {metadata: {name: chat-advice, annotations: {autoscaling.keda.sh/paused: "true"}}, ` + target
	)
	for _, c := range []struct {
		other, want string
		paused      bool
	}{
		{`autoscaling/v2/HorizontalPodAutoscaler: {metadata: {name: h}, ` + target, "horizontalpodautoscalers.autoscaling/h", false},
		{`keda.sh/v1alpha1/ScaledObject: {metadata: {name: a}, ` + target, "scaledobjects.keda.sh/a", false},
		{`keda.sh/v1alpha1/ScaledObject: {metadata: {name: z}, ` + target, "scaledobjects.keda.sh/z", false},
		{`autoscaling/v2/HorizontalPodAutoscaler: {metadata: {name: its-own,
			ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: chat-advice, controller: true}]}, ` + target, "scaledobjects.keda.sh/chat-advice", true},
	} {
		f := newWorld(t, statefulSet("", "", ""), paused, c.other).fleet()
		if f.Owner.Resource != c.want || f.Workload.Autoscaler.Paused != c.paused || (f.OtherAutoscaler == "") != c.paused {
			t.Errorf("got the owner %s, the occupant %q and %+v; want %s", f.Owner.Resource, f.OtherAutoscaler, f.Workload.Autoscaler, c.want)
		}
	}
}

func TestAPausedAutoscalerOwnsACelldFleetOnlyInExternalMode(t *testing.T) {
	const paused = `keda.sh/v1alpha1/ScaledObject: {metadata: {name: so, annotations: {autoscaling.keda.sh/paused: "true"}},
		spec: {scaleTargetRef: {apiVersion: celld.eric.dev/v1alpha1, kind: CelldFleet, name: chat}}}`
	for mode, want := range map[string]string{"External": "scaledobjects.keda.sh/so", "Shadow": "celldfleets.celld.eric.dev/chat"} {
		owner := `celld.eric.dev/v1alpha1/CelldFleet: {metadata: {name: chat, uid: u}, spec: {replicas: 2, capacity: {mode: ` + mode + `}}}`
		if got := newWorld(t, statefulSet("", "celld.eric.dev/fleet-uid: u", ""), owner, paused).fleet().Owner.Resource; got != want {
			t.Errorf("in mode %s: got %s, want %s", mode, got, want)
		}
	}
}

func TestTheLeastSizeThatAnOperatorAccepts(t *testing.T) {
	for owner, want := range map[string]int{
		`celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app}, spec: {durability: fleet}}`:             3,
		`celld-operator.io/v1alpha1/WorkerApp: {metadata: {name: app}, spec: {durability: bucket}}`:            0,
		`celld.eric.dev/v1alpha1/CelldFleet: {metadata: {name: app, uid: u}, spec: {placement: {azCount: 4}}}`: 4,
	} {
		set := statefulSet(ownedByApp, "", "")
		if strings.Contains(owner, "CelldFleet") {
			set = statefulSet("", "celld.eric.dev/fleet-uid: u", "")
		}
		if got := newWorld(t, set, owner).fleet().Least; got.Replicas != want {
			t.Errorf("%s: got %+v, want %d", owner, got, want)
		}
	}
}

func TestAScaledObjectsNameFitsKEDAsLimit(t *testing.T) {
	fits, long := strings.Repeat("a", 47), strings.Repeat("a.", 100)
	if got := ScaledObjectName(fits); got != fits+"-advice" {
		t.Errorf("a name that fits became %s", got)
	}
	one, other := ScaledObjectName(long+"a"), ScaledObjectName(long+"b")
	if len(one) != 54 || one == other || len(validation.IsDNS1123Subdomain(one)) > 0 {
		t.Errorf("two long names became %s and %s", one, other)
	}
}

func TestAutoscalingWithNoKEDA(t *testing.T) {
	w := newWorld(t, statefulSet(ownedByApp, "", ""), scaledApp)
	for state, want := range map[watchState]bool{live: true, forbidden: false, notInstalled: true} {
		w.setHealth("scaledobjects.keda.sh", health{state: state})
		if got := w.fleet().Workload.Autoscaler; got.Missing != want || !got.IgnoredReplicas.Is(3) {
			t.Errorf("with ScaledObjects in state %d: got %+v", state, got)
		}
		// Only the StatefulSet's own size adds pods then.
		if got := w.fleet().Owner.Resource; (got == "statefulsets.apps/chat") != want {
			t.Errorf("with ScaledObjects in state %d, the owner is %s", state, got)
		}
	}
}

func TestUnfilteredMetrics(t *testing.T) {
	for query, want := range map[string]string{
		`avg(celld_resident_cell_utilization{namespace="a"}) or celld_shedding`: "celld_resident_cell_utilization celld_shedding",
		`max(celld_shedding{namespace="a", job=~"x"})`:                          "",
		`max(celld_shedding{cronjob="x"})`:                                      "celld_shedding",
		`min(celld_fleet_complete) * up{app="celld_shedding"}`:                  "",
	} {
		if got := strings.Join(unfilteredMetrics(query), " "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestPhaseFromConditions(t *testing.T) {
	for fields, want := range map[string]recommend.Phase{
		`status: {}`: "",
		`status: {conditions: [{type: Ready, status: "True"}]}`:                                       recommend.PhaseReady,
		`status: {conditions: [{type: Ready, status: "False"}, {type: Progressing, status: "True"}]}`: recommend.PhasePending,
		`status: {conditions: [{type: Ready, status: "False"}, 7]}`:                                   recommend.PhaseDegraded,
		`status: {conditions: [{type: Ready, status: "True"}, {type: Blocked, status: "True"}]}`:      "Blocked",
		`spec: {maintenance: {paused: true}, replicas: many}`:                                         "MaintenancePaused",
	} {
		got := newWorld(t, statefulSet("", "celld.eric.dev/fleet-uid: u", ""), `celld.eric.dev/v1alpha1/CelldFleet: {metadata: {name: chat, uid: u}, `+fields+`}`).fleet().Workload
		if got.Phase != want || got.Rollout != "" {
			t.Errorf("%s: got %+v, want the phase %q", fields, got, want)
		}
	}
}

func TestManager(t *testing.T) {
	instance := map[string]string{"app.kubernetes.io/instance": "games", "app.kubernetes.io/managed-by": "Helm"}
	if got := managerOf(&metav1.ObjectMeta{Labels: instance}); got != "Helm" {
		t.Errorf("a rendered chart is managed by %q", got)
	}
	if got := managerOf(&metav1.ObjectMeta{Labels: instance, ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "argocd-controller"}}}); got != "Argo CD application games" {
		t.Errorf("a chart that Argo CD tracks by label is managed by %q", got)
	}
}

func TestOnlyAWatchThatAFleetDependsOnMakesItStale(t *testing.T) {
	for resource, want := range map[string]bool{
		"pods": true, "statefulsets.apps": true, "workerapps.celld-operator.io": true, "scaledobjects.keda.sh": true,
		"deployments.apps": false, "configmaps": false, "nodes": false, "celldfleets.celld.eric.dev": false,
	} {
		w := newWorld(t, statefulSet(ownedByApp, "", ""), scaledApp)
		w.setHealth(resource, health{state: failing, listed: true})
		if stale := w.fleet().Stale; strings.Contains(stale, resource) != want {
			t.Errorf("with %s failing, stale is %q", resource, stale)
		}
	}
}

func TestObstacle(t *testing.T) {
	node := func(name, labels, spec string) string {
		return `Node: {metadata: {name: ` + name + `, labels: {` + labels + `}}, spec: {` + spec + `}, status: {allocatable: {memory: 4Gi}}}`
	}
	pending := func(message string) string {
		return `Pod: {metadata: {name: chat-1, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: chat, controller: true}]}, spec: {restartPolicy: Always, containers: [{name: celld}]},
			status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "` + message + `"}]}}`
	}
	const (
		taint            = `taints: [{key: gpu, effect: NoSchedule}]`
		antiAffinityKeys = `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: celld}}}]}}`
		zoneB            = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}`
		// This pod peaks at 3.5 GiB, while its second init container runs beside the first.
		hungry = `Pod: {metadata: {name: other}, spec: {nodeName: a, containers: [{name: c, resources: {requests: {memory: 1Gi}}}],
			initContainers: [{name: a, restartPolicy: Always, resources: {requests: {memory: 512Mi}}}, {name: b, resources: {requests: {memory: 3Gi}}}]}}`
		refusal = `Event: {metadata: {name: e}, involvedObject: {uid: chat}, message: denied, lastTimestamp: "2026-03-02T12:00:00Z"}`
	)
	onA := strings.Replace(running("chat-0", `creationTimestamp: "2026-03-02T13:00:00Z"`, ""), "spec: {", "spec: {nodeName: a, ", 1)
	for _, c := range []struct {
		name, spec string
		objects    []string
		want       string
	}{
		{"no machine in sight", "", nil, ""},
		{"room", "", []string{node("a", "", "")}, ""},
		{"full", "", []string{node("a", "", ""), hungry}, "no_room: no machine has 1 GiB free; the most is 0.5 GiB, on a"},
		{"tainted", "", []string{node("a", "", taint)}, "no_room: none of the 1 machines"},
		{"tolerated", "tolerations: [{key: gpu, operator: Exists}]", []string{node("a", "", taint)}, ""},
		{"wrong zone", zoneB, []string{node("a", "zone: a", "")}, "no_room"},
		{"right zone", zoneB, []string{node("a", "zone: b", "")}, ""},
		{"one to a zone", antiAffinityKeys, []string{onA, node("a", "zone: a", ""), node("b", "zone: a", "")}, "no_room"},
		{"a free zone", antiAffinityKeys, []string{onA, node("a", "zone: a", ""), node("b", "zone: b", "")}, ""},
		{"unschedulable", "", []string{node("a", "", ""), pending("1 Insufficient cpu.")}, "no_room: pod chat-1 is unschedulable: 1 Insufficient cpu; a cluster autoscaler may"},
		{"unschedulable for disks", "", []string{pending("untolerated taint {node.kubernetes.io/disk-pressure: }")}, "disk_pressure"},
		{"refused", "", []string{refusal}, "scale_failed: denied"},
		{"refused before the last pod was made", "", []string{refusal, onA}, ""},
		{"a stuck HPA", "", []string{`autoscaling/v2/HorizontalPodAutoscaler: {metadata: {name: h}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: chat}},
			status: {conditions: [{type: AbleToScale, status: "False", message: refused}]}}`}, "scale_failed: refused"},
		{"a quota with just enough", "", []string{`ResourceQuota: {metadata: {name: q}, status: {hard: {requests.memory: 3Gi}, used: {requests.memory: 2Gi}}}`}, ""},
		{"a quota of pods", "", []string{`ResourceQuota: {metadata: {name: q}, status: {hard: {pods: "2"}, used: {pods: "2"}}}`}, "quota"},
	} {
		got := ""
		if blocked := newWorld(t, append(c.objects, statefulSet("", "", c.spec))...).fleet().Workload.Obstacle; blocked != nil {
			got = string(blocked.Reason) + ": " + blocked.Detail
		}
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestShards(t *testing.T) {
	var got strings.Builder
	for i := range 20 {
		for index := range 3 {
			if (Shard{index, 3}).Owns(fleet.ID{Namespace: "prod", Name: fmt.Sprint("fleet-", i)}) {
				fmt.Fprint(&got, index)
			}
		}
	}
	if want := "22112110011112110221"; got.String() != want {
		t.Errorf("the fleets fall to shards %s, not %s; a new hash would part them from their history", got.String(), want)
	}
	if shard, err := ShardOfPod("celld-exporter-4", 3); err != nil || shard != (Shard{1, 3}) {
		t.Errorf("got %v (%v)", shard, err)
	}
	for _, name := range []string{"laptop", "7", "exporter-6d4cf-x2x9z"} {
		if _, err := ShardOfPod(name, 3); err == nil {
			t.Errorf("%s has no ordinal", name)
		}
	}
}
