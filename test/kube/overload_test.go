package kube_test

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// TestOverloadStepsNeverLowerTheServingPods has a fleet of each owner shed, and pastes its steps in order.
// It has a cluster of its own, since polling its many pods would slow other scenarios.
func TestOverloadStepsNeverLowerTheServingPods(t *testing.T) {
	a := startAutoscaled(t)
	with := func(workload, spec string) string {
		return strings.Replace(workload, "  replicas:", "  "+spec+"\n  replicas:", 1)
	}
	keda := func(name, annotations string) string {
		return set(name, 3) + fmt.Sprintf(`---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %s, annotations: {%s}},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: %[1]s}, minReplicaCount: 3, maxReplicaCount: 10}}`, name, annotations)
	}
	operated := func(name, group, kind, sizeField string) string {
		owner := fmt.Sprintf("metadata: {name: %s, ownerReferences: [{apiVersion: %s/v1alpha1, kind: %s, name: %[1]s, uid: %[1]s, controller: true}]}", name, group, kind)
		return fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s: 3}, status: {phase: Ready}}\n---", group, kind, name, sizeField) +
			strings.Replace(set(name, 3), "metadata: {name: "+name+"}", owner, 1)
	}
	// Each fleet ends with its pods all serving, but for those whose gate cannot be turned off without harm.
	const allServe, newOnesWait = true, false
	owners := []struct {
		name, objects string
		ends          bool
	}{
		{"parallel", set("parallel", 3), allServe},
		{"ordered", plain("StatefulSet", "ordered", 3), allServe},
		{"on-delete", with(set("on-delete", 3), "updateStrategy: {type: OnDelete}"), allServe},
		{"no-eviction", strings.Replace(set("no-eviction", 3), "CELLD_IDLE_EVICT_S", "OTHER", 1), allServe},
		{"deployment", plain("Deployment", "deployment", 3), allServe},
		{"hasty", with(plain("Deployment", "hasty", 3), "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}}"), allServe},
		{"recreate", with(plain("Deployment", "recreate", 3), "strategy: {type: Recreate}"), newOnesWait},
		{"hpa", set("hpa", 3) + `---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: hpa},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: hpa}, minReplicas: 3, maxReplicas: 10}}`, allServe},
		{"keda", keda("keda", ""), allServe},
		{"paused", keda("paused", `autoscaling.keda.sh/paused: "true"`), allServe},
		{"pinned", keda("pinned", `autoscaling.keda.sh/paused-replicas: "3"`), allServe},
		{"scheduled", set("scheduled", 3), allServe},
		{"worker-app", operated("worker-app", "celld-operator.io", "WorkerApp", "replicas"), newOnesWait},
		{"tenant", operated("tenant", "celld-operator.io", "Tenant", "nodes"), newOnesWait},
		{"celld-fleet", operated("celld-fleet", "celld.eric.dev", "CelldFleet", "replicas"), allServe},
		{"platform", operated("platform", "platform.celld.dev", "CelldFleet", "replicas"), newOnesWait},
		{"charted", "", allServe},
		{"from-git", set("from-git", 3), allServe},
	}
	// Someone has already added a pod to each of these, and the gate holds it back.
	late := []string{"statefulset/late-parallel", "statefulset/late-ordered", "deployment/late-deployment"}
	objects := []string{set("control", 3), set("late-parallel", 3), plain("StatefulSet", "late-ordered", 3), plain("Deployment", "late-deployment", 3)}
	for _, o := range owners {
		objects = append(objects, o.objects)
	}
	r := a.trial(t, "overload", load{cells: 60}, objects...)
	chart := must(filepath.Abs("testdata/chart"))(t)
	r.run(t, "helm", "install", "charted", chart, "-n", r.name, "--set=replicaCount=3")
	r.startOperators()
	pods := r.watchServing()
	for _, o := range owners {
		r.awaitReady(o.name, 3)
	}
	for _, object := range append(late, "control") {
		r.awaitReady(path.Base(object), 3)
	}
	r.apply(r.schedule("scheduled", 3))
	r.awaitRounds(1, "scheduled")
	first := strings.Fields(r.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.name}"))

	// The first three pods of each fleet shed, and the rest have room.
	r.setLoad(load{gated: true, each: func(pod string, _ int) load { return load{cells: 60, shedding: slices.Contains(first, pod)} }})
	r.kubectl(append([]string{"scale", "--replicas=4"}, late...)...)
	advice := map[string]fleet.Advice{}
	for _, o := range owners {
		advice[o.name] = r.advice(o.name, `"action":"scale_up"`, `"urgent":true`, `"current":3,"recommended":6`)
	}
	// The variable alone takes a pod away, and the count must show that.
	r.kubectl("set", "env", "statefulset/control", "CELLD_READY_FLEET_GATE_MS=0")
	for _, o := range owners {
		switch a := advice[o.name]; o.name {
		case "charted":
			r.run(t, "helm", "upgrade", "charted", chart, "-n", r.name, "--values", yamlFile(t, a.Apply.Patch.Or("")))
		case "from-git":
			r.kubectl("patch", "statefulset/from-git", "--patch-file", yamlFile(t, a.Apply.Patch.Or("")))
		default:
			r.follow(a.Steps)
		}
	}
	for _, object := range late {
		name := path.Base(object)
		r.awaitSeries(name, "count(celld_state_up{FLEET} == 1) == 4")
		steps := r.advice(name, `"current":4`, `"steps":[{"text":"Turn off the readiness gate`).Steps
		r.follow(steps)
		testenv.Eventually(t, func() error {
			if c := pods.count(name); c.serving < 4 || c.serving != c.all || c.gateOff != c.all || c.fewest != 3 {
				return fmt.Errorf("%s has the pods %+v after %+v", name, c, steps)
			}
			return nil
		})
	}

	for _, o := range owners {
		testenv.Eventually(t, func() error {
			c := pods.count(o.name)
			if replaced := c.gateOff == 6 || o.name == "on-delete"; c.all != 6 || o.ends == allServe && (c.serving != 6 || !replaced) {
				return fmt.Errorf("%s has the pods %+v after %+v", o.name, c, advice[o.name].Steps)
			}
			return nil
		})
		if c := pods.count(o.name); c.fewest != 3 {
			t.Errorf("%s fell to %d serving pods after %+v", o.name, c.fewest, advice[o.name].Steps)
		}
	}
	if c := pods.count("control"); c.fewest != 2 {
		t.Errorf("setting the variable alone left no fewer than %d serving pods", c.fewest)
	}
	wantAll(t, r.kubectl("get", "statefulset/no-eviction", "-o", "jsonpath={.spec.template}"), `{"name":"CELLD_IDLE_EVICT_S","value":"300"}`)
	for _, o := range owners {
		if strings.Contains(a.daemon.Output(), "namespace=overload fleet="+o.name+` headline="Finish the rollout`) {
			t.Errorf("in %s, the rollout that the steps began held urgent advice", o.name)
		}
	}
}

// servingPods follows every change to a namespace's pods.
type servingPods struct {
	mu   sync.Mutex
	pods map[types.UID]*corev1.Pod
	// fewest has, for each fleet that has had three serving pods, the fewest since.
	fewest map[string]int
}

type podCount struct{ all, serving, gateOff, fewest int }

func (n namespace) watchServing() *servingPods {
	s := &servingPods{pods: map[types.UID]*corev1.Pod{}, fewest: map[string]int{}}
	record := func(pod *corev1.Pod, gone bool) {
		s.mu.Lock()
		if s.pods[pod.UID] = pod; gone || pod.DeletionTimestamp != nil {
			delete(s.pods, pod.UID)
		}
		s.mu.Unlock()
		s.count(pod.Labels["fleet"])
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(n.client.CoreV1().RESTClient(), "pods", n.name, fields.Everything()), ObjectType: &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { record(pod.(*corev1.Pod), false) },
			UpdateFunc: func(_, pod any) { record(pod.(*corev1.Pod), false) },
			DeleteFunc: func(pod any) { record(pod.(*corev1.Pod), true) },
		},
	})
	go informer.RunWithContext(n.t.Context())
	return s
}

func (s *servingPods) count(fleet string) (c podCount) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pod := range s.pods {
		if pod.Labels["fleet"] != fleet {
			continue
		}
		if c.all++; hasGateOff(pod) {
			c.gateOff++
		}
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }) {
			c.serving++
		}
	}
	if fewest, started := s.fewest[fleet]; started && c.serving < fewest || !started && c.serving == 3 {
		s.fewest[fleet] = c.serving
	}
	c.fewest = s.fewest[fleet]
	return c
}

// startOperators stands in for each operator. It copies a resource's size and variables to the StatefulSet of the same name, in one write.
func (n namespace) startOperators() {
	client := dynamic.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", n.admin))(n.t))
	for _, name := range []string{"workerapps.celld-operator.io", "tenants.celld-operator.io", "celldfleets.celld.eric.dev", "celldfleets.platform.celld.dev"} {
		changes := must(client.Resource(schema.ParseGroupResource(name).WithVersion("v1alpha1")).Watch(n.t.Context(), metav1.ListOptions{ResourceVersion: "0"}))(n.t)
		go func() {
			for change := range changes.ResultChan() {
				object, ok := change.Object.(*unstructured.Unstructured)
				if !ok {
					continue
				}
				spec := object.Object["spec"].(map[string]any)
				size, env := spec["replicas"], spec["env"]
				if size == nil {
					size = spec["nodes"]
				}
				if env == nil {
					env = []any{}
				}
				list, _ := json.Marshal(env)
				patch := fmt.Appendf(nil, `{"spec": {"replicas": %d, "template": {"spec": {"containers": [{"name": "celld", "env": %s}]}}}}`, size, list)
				// Another scenario's resource has no StatefulSet here. If this one's is not patched, the test waits in vain and says so.
				_, _ = n.client.AppsV1().StatefulSets(n.name).Patch(n.t.Context(), object.GetName(), types.StrategicMergePatchType, patch, metav1.PatchOptions{})
			}
		}()
	}
}
