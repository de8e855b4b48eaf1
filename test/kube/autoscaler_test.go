package kube_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// autoscaled is a cluster in which the real HPA controller carries out the printed objects.
type autoscaled struct {
	*cluster
	keda *keda
	// daemon watches the whole cluster, and prometheus scrapes it. Scenarios that stop either start their own.
	daemon     exporter
	prometheus *testenv.Server

	mu sync.Mutex
	// sizes has, by NAMESPACE/NAME, every replica count that a workload has had.
	sizes map[string][]int
}

// autoscaledPolicy has short windows. In the namespace "peaks", a peak is too short to ask for nodes, and comes too often to let one go.
const autoscaledPolicy = quickPolicy + `
fleets:
  - {namespace: peaks, name: chat, autoscaling: {scaleUp: {window: 30s}, scaleDown: {window: 20s}}}
  - {namespace: daemons, name: chat, autoscaling: {minReplicas: 3, strategy: reactive}}
`

func startAutoscaled(t *testing.T) *autoscaled {
	testenv.Binary(t)
	a := &autoscaled{cluster: &cluster{controlPlane: startControlPlane(t)}, sizes: map[string][]int{}}
	a.installCRDs(t)
	a.keda = startKEDA(t, a.controlPlane)
	a.startControllers(t, "horizontalpodautoscaling")
	a.kubelet = startKubelet(t, a.client)
	a.recordSizes(t)
	a.exporter = a.install(t, "monitoring", "celld-exporter")
	a.daemon = serve(t, a.exporter, autoscaledPolicy)
	a.prometheus = testenv.StartPrometheus(t, scrapeConfig(t, a.daemon.Address))
	return a
}

func TestAutoscalers(t *testing.T) {
	a := startAutoscaled(t)
	inLanes(t,
		[]scenario{{"one at a time", a.testOneAtATime}},
		[]scenario{{"old samples", a.testOldSamples}, {"monthly cron", a.testMonthlyCron}, {"daemon's settings", a.testDaemonsSettings}},
		[]scenario{{"restarted Prometheus", a.testRestartedPrometheus}, {"two clusters", a.testTwoClusters}},
		[]scenario{{"one node sheds", a.testOneNodeSheds}, {"pending pod", a.testPendingPod}, {"user's object", a.testUsersObject}},
		[]scenario{{"large fleet", a.testLargeFleet}, {"large rollout", a.testLargeRollout}},
		[]scenario{{"peaks", a.testPeaks}, {"broken", a.testBroken}},
		[]scenario{{"hand-over", a.testHandOver}},
	)
	if vector := must(a.prometheus.Query(t, `{exported_namespace!=""} or {exported_pod!=""} or celld_current_replicas{pod!=""}`))(t); len(vector) > 0 {
		t.Errorf("the ServiceMonitor does not honour the exporter's labels: %v", vector)
	}
}

func (a *autoscaled) recordSizes(t *testing.T) {
	record := func(object any) {
		key, _ := cache.MetaNamespaceKeyFunc(object)
		var size int32
		switch w := object.(type) {
		case *appsv1.StatefulSet:
			size = *w.Spec.Replicas
		case *appsv1.Deployment:
			size = *w.Spec.Replicas
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.sizes[key] = slices.Compact(append(a.sizes[key], int(size)))
	}
	for resource, kind := range map[string]runtime.Object{"statefulsets": &appsv1.StatefulSet{}, "deployments": &appsv1.Deployment{}} {
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(a.client.AppsV1().RESTClient(), resource, "", fields.Everything()), ObjectType: kind,
			Handler: cache.ResourceEventHandlerFuncs{AddFunc: record, UpdateFunc: func(_, object any) { record(object) }},
		})
		go informer.RunWithContext(t.Context())
	}
}

// trial is one scenario's namespace, and the Prometheus that its objects ask.
type trial struct {
	namespace
	shared     *autoscaled
	prometheus *testenv.Server
}

func (a *autoscaled) trial(t *testing.T, name string, l load, objects ...string) *trial {
	t.Helper()
	r := &trial{a.namespace(t, name, l, objects...), a, a.prometheus}
	t.Cleanup(func() { a.keda.down.Store(name, true) })
	return r
}

// set returns a StatefulSet that starts its pods side by side.
func set(name string, replicas int, more ...string) string {
	return strings.Replace(plain("StatefulSet", name, replicas, more...), "  replicas:", "  podManagementPolicy: Parallel\n  replicas:", 1)
}

func (r *trial) print(command, fleet, config string, flags ...string) string {
	r.t.Helper()
	return r.manifest(append([]string{command, "--fleet=" + fleet, "--config.file=" + yamlFile(r.t, config),
		"--prometheus-url=" + r.prometheus.URL, "--state-poll-interval=500ms"}, flags...)...).Stdout
}

// follower returns the object of "manifest keda".
func (r *trial) follower(fleet string, flags ...string) string {
	r.t.Helper()
	return r.print("keda", fleet, autoscaledPolicy, flags...)
}

// schedule returns the object for a schedule of one size.
func (r *trial) schedule(fleet string, nodes int, flags ...string) string {
	r.t.Helper()
	return r.print("schedule", fleet, fmt.Sprintf("%sfleets: [{namespace: %s, name: %s, calendar: [{days: daily, nodes: %d}]}]", quickPolicy, r.name, fleet, nodes), flags...)
}

// mergePatch changes a fleet's ScaledObject as the printed object's comment says to.
func (r *trial) mergePatch(printed string) {
	r.t.Helper()
	r.run(r.t, "sh", "-c", strings.Replace(commandsIn(printed)[0], "FILE", yamlFile(r.t, printed), 1))
}

// commandsIn returns the commands in an object's comment.
func commandsIn(printed string) (commands []string) {
	for line := range strings.Lines(printed) {
		if command := strings.Trim(line, "# \n"); strings.HasPrefix(command, "kubectl ") {
			commands = append(commands, command)
		}
	}
	return commands
}

// awaitSeries waits until Prometheus has a series for the query, in which FLEET stands for a fleet's labels.
func (r *trial) awaitSeries(fleet, query string) {
	r.t.Helper()
	query = strings.ReplaceAll(query, "FLEET", fmt.Sprintf("namespace=%q,workerapp=%q", r.name, fleet))
	testenv.Eventually(r.t, func() error {
		if vector, err := r.prometheus.Query(r.t, query); len(vector) == 0 {
			return fmt.Errorf("%s gives nothing (%w)", query, err)
		}
		return nil
	})
}

func (r *trial) awaitReady(fleet string, nodes int) {
	r.t.Helper()
	r.awaitSeries(fleet, fmt.Sprint("celld_ready_replicas{FLEET} == ", nodes))
}

// advice waits for the shared daemon's advice for one of this namespace's fleets.
func (r *trial) advice(name string, wants ...string) fleet.Advice {
	r.t.Helper()
	return exporter{r.shared.daemon.Server, r.t}.await(r.name+"/"+name, wants...)
}

func (r *trial) sizesOf(fleet string) []int {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	return slices.Clone(r.shared.sizes[r.name+"/"+fleet])
}

// awaitRounds waits until each fleet's HPA has decided some more times, which take at least two seconds each.
func (r *trial) awaitRounds(rounds int, fleets ...string) {
	r.t.Helper()
	from := map[string]int{}
	for _, fleet := range fleets {
		from[fleet] = r.shared.keda.roundsOf(r.name, fleet+"-advice")
	}
	for round := 1; round <= rounds; round++ {
		for _, fleet := range fleets {
			testenv.Eventually(r.t, func() error {
				if r.shared.keda.roundsOf(r.name, fleet+"-advice") < from[fleet]+round {
					return fmt.Errorf("the HPA of %s is not being answered", fleet)
				}
				return nil
			})
		}
	}
}

// wantSizes waits until a fleet has had that many sizes, and fails unless they are those.
func (r *trial) wantSizes(fleet string, want ...int) {
	r.t.Helper()
	testenv.Eventually(r.t, func() error {
		if got := r.sizesOf(fleet); len(got) < len(want) && slices.Equal(got, want[:len(got)]) {
			return fmt.Errorf("%s has had the sizes %v, not %v: %s", fleet, got, want, r.advice(fleet).Summary)
		}
		return nil
	})
	if got := r.sizesOf(fleet); !slices.Equal(got, want) {
		r.t.Errorf("%s has had the sizes %v, not %v", fleet, got, want)
	}
}

// wantStill fails unless each fleet has only ever had one size, once its HPA has had time to act.
func (r *trial) wantStill(size int, fleets ...string) {
	r.t.Helper()
	r.awaitRounds(4, fleets...)
	for _, fleet := range fleets {
		r.wantSizes(fleet, size)
	}
}

func (a *autoscaled) testOneNodeSheds(t *testing.T) {
	r := a.trial(t, "sheds", spread(180), set("chat", 3))
	r.awaitReady("chat", 3)
	r.apply(r.follower("chat"))
	r.setLoad(load{each: func(pod string, nodes int) load { return load{cells: 180 / nodes, shedding: pod == "chat-0"} }})
	r.awaitSeries("chat", "celld_current_replicas{FLEET} > 3")
	r.awaitRounds(12, "chat")
	if sizes := r.sizesOf("chat"); slices.Max(sizes) > 6 {
		t.Errorf("for one node that sheds, the fleet has had the sizes %v", sizes)
	}
}

func (a *autoscaled) testPendingPod(t *testing.T) {
	a.kubelet.stuck.Store("pending/chat-0", true)
	r := a.trial(t, "pending", spread(40), set("chat", 5))
	r.awaitReady("chat", 4)
	r.apply(r.follower("chat"))
	r.awaitRounds(4, "chat")
	r.wantStill(5, "chat")

	a.kubelet.stuck.Delete("pending/chat-0")
	r.kubectl("delete", "pod", "chat-0")
	r.wantSizes("chat", 5, 4)
}

func (a *autoscaled) testPeaks(t *testing.T) {
	r := a.trial(t, "peaks", load{each: func(_ string, nodes int) load {
		if time.Now().Unix()%5 < 2 {
			return load{cells: 260 / nodes}
		}
		return load{cells: 60 / nodes}
	}}, set("chat", 4))
	r.awaitReady("chat", 4)
	r.apply(r.follower("chat"))
	r.awaitRounds(20, "chat")
	r.wantStill(4, "chat")
}

// testLargeFleet takes steps that are within an HPA's usual tolerance. A pod with a machine stays Terminating.
func (a *autoscaled) testLargeFleet(t *testing.T) {
	r := a.trial(t, "large", spread(700), set("follows", 14, "nodeName: worker"), set("scheduled", 14, "nodeName: worker"))
	r.awaitReady("follows", 14)
	r.awaitReady("scheduled", 14)
	r.apply(r.follower("follows"), r.schedule("scheduled", 13))
	fleets := []string{"follows", "scheduled"}
	r.wantSizes("follows", 14, 13)
	r.awaitRounds(6, fleets...)
	for _, fleet := range fleets {
		r.wantSizes(fleet, 14, 13)
		r.kubectl("delete", "pod", fleet+"-13", "--force")
		r.awaitSeries(fleet, "count(celld_state_up{FLEET}) == 13") // Until then, its cells would count on top of the new load.
	}

	r.setLoad(spread(14 * 66))
	r.mergePatch(r.schedule("scheduled", 14))
	for _, fleet := range fleets {
		r.wantSizes(fleet, 14, 13, 14)
	}
}

func (a *autoscaled) testLargeRollout(t *testing.T) {
	surging := func(name string) string {
		return strings.Replace(plain("Deployment", name, 12), "  replicas:", "  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}\n  replicas:", 1)
	}
	r := a.trial(t, "rollout", load{cells: 65}, surging("follows"), surging("scheduled"))
	r.awaitReady("follows", 12)
	r.awaitReady("scheduled", 12)
	r.apply(r.follower("follows"), r.schedule("scheduled", 12))
	for _, fleet := range []string{"follows", "scheduled"} {
		r.patch("deployment/"+fleet, `{"spec": {"template": {"metadata": {"annotations": {"example.com/fate": "pending"}}}}}`)
		r.advice(fleet, advises(recommend.Hold, recommend.ReasonRollout))
	}
	r.wantStill(12, "follows", "scheduled")
}

func (a *autoscaled) testOneAtATime(t *testing.T) {
	r := a.trial(t, "paced", spread(180), set("follows", 3), set("scheduled", 3))
	r.awaitReady("follows", 3)
	r.awaitReady("scheduled", 3)
	r.apply(r.follower("follows"), r.schedule("scheduled", 7))
	r.wantSizes("scheduled", 3, 7)
	r.awaitReady("scheduled", 7)
	r.setLoad(load{each: func(pod string, nodes int) load {
		if strings.HasPrefix(pod, "follows") {
			return load{cells: 270 / nodes}
		}
		return load{cells: 5}
	}})
	r.wantSizes("follows", 3, 4)
	r.setLoad(spread(40))
	r.mergePatch(r.schedule("scheduled", 2))

	// The guard stays shut for two minutes after an addition.
	r.awaitSeries("scheduled", "min_over_time(celld_current_replicas{FLEET}[1m]) > 3 or celld_current_replicas{FLEET} < 7")
	r.wantSizes("scheduled", 3, 7, 6)
	r.wantSizes("follows", 3, 4, 3)
	r.awaitRounds(3, "follows", "scheduled")
	r.wantSizes("scheduled", 3, 7, 6)
	r.wantSizes("follows", 3, 4, 3)
}

// testTwoClusters has a namesake of each fleet in the west, with the same size, and in the same store.
func (a *autoscaled) testTwoClusters(t *testing.T) {
	ours := []string{"named", "unnamed", "named-schedule", "unnamed-schedule"}
	r := a.trial(t, "twins", spread(180), set(ours[0], 3), set(ours[1], 3), set(ours[2], 3), set(ours[3], 3), set("control", 3))
	var nodes []*fakenode.Node
	var addresses []string
	for range 3 {
		node := fakenode.Start(t, fakenode.Holding(95))
		nodes, addresses = append(nodes, node), append(addresses, node.Address)
	}
	config := quickPolicy + "  resources: {maxResidentCells: 100, idleEviction: true}\nfleets:\n"
	for _, name := range append(ours, "control") {
		config += fmt.Sprintf("  - {namespace: twins, name: %s, targets: [%s]}\n", name, strings.Join(addresses, ", "))
	}
	east, west := r.serve(), testenv.StartExporter(t, "--config.file="+yamlFile(t, config), "--state-poll-interval=500ms")
	r.prometheus = testenv.StartPrometheus(t, fmt.Sprintf(`scrape_configs: [{job_name: celld-exporter, scrape_interval: 1s, static_configs: [
  {targets: [%q], labels: {site: east}}, {targets: [%q], labels: {site: west}}]}]`, east.Address, west.Address))
	for _, name := range ours {
		r.awaitSeries(name, `celld_ready_replicas{FLEET,site="east"} == 3 and on () celld_recommended_replicas{FLEET,site="west"} == 5`)
	}
	const label = "--cluster-label=site"
	r.apply(r.follower(ours[0], label, "--cluster=east"), r.follower(ours[1], label), r.schedule(ours[2], 2, label, "--cluster=east"),
		r.schedule(ours[3], 2, label), r.follower("control", label, "--cluster=west"))
	r.wantStill(3, ours...)
	r.wantSizes("control", 3, 5)

	east.Stop(os.Interrupt)
	r.awaitSeries("", `up{site="east"} == 0`)
	r.wantStill(3, ours...)
	for _, node := range nodes {
		node.Set(fakenode.Holding(5))
	}
	for _, name := range ours {
		r.awaitSeries(name, `celld_recommended_replicas{FLEET,site="west"} == 2`)
	}
	r.wantStill(3, ours...)
}

// afterRestart returns a trial whose Prometheus has restarted, and still serves a dead exporter's advice to remove a node.
func (a *autoscaled) afterRestart(t *testing.T, name string, stillScraped bool) *trial {
	r := a.trial(t, name, spread(40), set("follows", 4), set("scheduled", 4))
	e, data := r.serve(), t.TempDir()
	start := func(config string) {
		r.prometheus = testenv.StartServer(t, testenv.Tool(t, "prometheus"), "--config.file="+yamlFile(t, config), "--storage.tsdb.path="+filepath.Join(data, "tsdb"))
	}
	config := scrapeConfig(t, e.Address)
	start(config)
	for _, fleet := range []string{"follows", "scheduled"} {
		r.awaitSeries(fleet, "max_over_time(celld_safe_replicas{FLEET}[5s]) == 3")
	}
	r.prometheus.Stop(syscall.SIGKILL)
	e.Stop(os.Interrupt)
	if !stillScraped {
		config = "{}"
	}
	start(config)
	return r
}

func (a *autoscaled) testRestartedPrometheus(t *testing.T) {
	r := a.afterRestart(t, "restart", true)
	r.awaitSeries("scheduled", "celld_safe_replicas{FLEET} == 3 and on () up == 0")
	r.apply(r.follower("follows"), r.schedule("scheduled", 2))
	r.wantStill(4, "follows", "scheduled")
}

// testOldSamples has no "up" to go by, as when the exporter's pod is gone.
func (a *autoscaled) testOldSamples(t *testing.T) {
	r := a.afterRestart(t, "old-samples", false)
	r.awaitSeries("scheduled", "celld_safe_replicas{FLEET} == 3 and time() - timestamp(celld_safe_replicas{FLEET}) > 60")
	r.apply(r.follower("follows"), r.schedule("scheduled", 2))
	r.wantStill(4, "follows", "scheduled")
}

func (a *autoscaled) testUsersObject(t *testing.T) {
	const slow = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: mine}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: mine}, maxReplicaCount: 9, idleReplicaCount: 0,
  advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleUp: {selectPolicy: Disabled, stabilizationWindowSeconds: 3600}}}},
  triggers: [{name: theirs, type: prometheus, authenticationRef: {name: login}, metadata: {serverAddress: %q, query: "vector(3)", threshold: "1"}}]}}`
	r := a.trial(t, "users", spread(180), set("mine", 3), fmt.Sprintf(slow, a.prometheus.URL), set("follows", 3))
	r.awaitReady("follows", 3)
	r.apply(r.follower("follows"))
	r.kubectl("patch", "scaledobject/follows-advice", "--type=json", "-p", `[{"op": "add", "path": "/spec/triggers/0/authenticationRef", "value": {"name": "login"}},
		{"op": "add", "path": "/spec/triggers/0/metadata/customHeaders", "value": "X-Scope-OrgID=chat"}]`)
	for _, print := range []func() string{func() string { return r.schedule("follows", 3) }, func() string { return r.follower("follows") }} {
		r.mergePatch(print())
		const ours = `{range .spec.triggers[?(@.type=="prometheus")]}{.authenticationRef.name} {.metadata.customHeaders};{end}`
		if got := r.kubectl("get", "scaledobject/follows-advice", "-o", "jsonpath="+ours); got == "" || strings.ReplaceAll(got, "login X-Scope-OrgID=chat;", "") != "" {
			t.Errorf("after a patch, the triggers reach Prometheus with %q", got)
		}
	}

	refused := testenv.Run(t, testenv.Binary(t), "manifest", "schedule", "--kubeconfig="+a.exporter, "--namespace="+r.name, "--fleet=mine",
		"--prometheus-url="+a.prometheus.URL, "--config.file="+yamlFile(t, "defaults: {calendar: [{days: daily, nodes: 8}]}"))
	if refused.Code != 1 || refused.Stdout != "" || !strings.Contains(refused.Stderr, "idleReplicaCount") {
		t.Errorf("with an idleReplicaCount: %+v", refused)
	}
	r.patch("scaledobject/mine", `{"spec": {"idleReplicaCount": null}}`)
	r.mergePatch(r.schedule("mine", 8))
	r.wantSizes("mine", 3, 8)
	const kept = "jsonpath={.spec.minReplicaCount} {.spec.maxReplicaCount} {.spec.triggers[0].name} {.spec.triggers[*].authenticationRef.name}"
	if got := r.kubectl("get", "scaledobject/mine", "-o", kept); got != "2 9 theirs login login" {
		t.Errorf("the floor, the ceiling, the first trigger and the logins are %q", got)
	}
}

// testBroken has advice that nothing carries out, and a person who takes the step and then undoes it.
func (a *autoscaled) testBroken(t *testing.T) {
	r := a.trial(t, "broken", spread(270), set("chat", 3), set("scheduled", 3))
	r.awaitReady("chat", 3)
	r.awaitReady("scheduled", 3)
	up := advises(recommend.ScaleUp, recommend.ReasonCells)
	a.keda.down.Store(r.name, true)
	r.apply(r.follower("chat", "--job=mistyped"))
	r.advice("chat", up, "KEDA has made no HPA")

	a.keda.down.Delete(r.name)
	r.kubectl("annotate", "scaledobject/chat-advice", "example.com/attempt=2")
	r.wantStill(3, "chat")
	blind := r.advice("chat", up, "celld-advice-guard")
	wantAll(t, r.run(t, "sh", "-c", blind.Steps[0].Command.Or("")), `job="mistyped"`)
	a.keda.down.Store(r.name, true)
	r.advice("chat", up, "no metrics from KEDA")

	a.keda.down.Delete(r.name)
	r.apply(r.schedule("scheduled", 3))
	r.setLoad(spread(297))
	advice := r.advice("scheduled", up, `"owner":"statefulsets.apps/scheduled"`, "The schedule calls for")
	r.follow(advice.Steps)
	r.awaitRounds(3, "scheduled")
	r.wantSizes("scheduled", 3, advice.Apply.To)
	r.run(t, "sh", "-c", advice.Apply.Undo.Or(""))
	r.awaitRounds(3, "scheduled")
	r.wantSizes("scheduled", 3, advice.Apply.To, 3)
}

func (a *autoscaled) testMonthlyCron(t *testing.T) {
	monthly := func(from, until time.Duration) string {
		const expression = "4 15 2 * *" // A layout for the minute, the hour and the day of the month.
		now := time.Now().UTC()
		return fmt.Sprintf(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: rooms}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: rooms}, minReplicaCount: 1, maxReplicaCount: 10,
  triggers: [{type: cron, metadata: {timezone: Etc/UTC, start: %q, end: %q, desiredReplicas: "4"}}]}}`, now.Add(from).Format(expression), now.Add(until).Format(expression))
	}
	r := a.trial(t, "monthly", spread(20), set("rooms", 4), monthly(-time.Hour, 24*time.Hour))
	r.awaitSeries("rooms", `min_over_time(celld_ready_replicas{FLEET}[10s]) == 4 and on () celld_required_replicas{FLEET,signal="calendar"} == 4`)
	r.advice("rooms", `"action":"hold"`)
	r.apply(monthly(24*time.Hour, 48*time.Hour))
	r.advice("rooms", advises(recommend.ScaleDown, recommend.ReasonUnderused))
}

func (a *autoscaled) testDaemonsSettings(t *testing.T) {
	r := a.trial(t, "daemons", spread(180), set("chat", 3))
	e := serve(t, a.exporter, strings.Replace(autoscaledPolicy, "defaults:", "defaults:\n  calendar: [{days: daily, nodes: 3}]", 1),
		"--namespace="+r.name, "--cluster=east", "--prometheus-url="+a.prometheus.URL)
	e.await("chat")
	for command, want := range map[string]string{"keda": "strategy is reactive", "schedule": `desiredReplicas: "3"`} {
		testenv.Eventually(t, func() error { // History is written a little after a poll.
			result := testenv.Run(t, testenv.Binary(t), "manifest", command, "--server="+e.URL, "--kubeconfig="+a.exporter, "--namespace="+r.name)
			if result.Code != 0 {
				return fmt.Errorf("manifest %s: %s", command, result.Stderr)
			}
			wantAll(t, result.Stdout, want, "minReplicaCount: 3", "serverAddress: "+a.prometheus.URL, `cluster="east"`)
			return nil
		})
	}
}

// testHandOver takes the replica count out of a manifest as the object's comment says to, and for a control without that.
func (a *autoscaled) testHandOver(t *testing.T) {
	r := a.trial(t, "hand-over", load{cells: 60})
	for name, flags := range map[string][]string{"server": {"--server-side", "--field-manager=git"}, "client": {"--server-side=false"}} {
		apply := func(name string, withCount bool) {
			text := set(name, 3)
			if !withCount {
				text = strings.Replace(text, "  replicas: 3\n", "", 1)
			}
			r.kubectl(append([]string{"apply", "-f", yamlFile(t, text)}, flags...)...)
		}
		apply(name+"-hasty", true)
		apply(name+"-hasty", false)
		r.wantSizes(name+"-hasty", 3, 1)

		apply(name, true)
		commands := commandsIn(r.follower(name))
		mayGo := func() bool { return r.run(t, "sh", "-c", commands[len(commands)-1]) == "celld-hand-over" }
		for _, command := range commands[:len(commands)-1] {
			if name == "client" && mayGo() {
				t.Errorf("the check passes before %s", command)
			}
			r.run(t, "sh", "-c", command)
		}
		if !mayGo() {
			t.Errorf("after the steps, the count of %s still may not go", name)
		}
		apply(name, false)
		r.wantField("statefulset/"+name, "spec.replicas", 3)
	}

	for name, flag := range map[string]string{"helm-server": "--server-side=true", "helm-client": "--server-side=false"} {
		chart := filepath.Join(t.TempDir(), "chart")
		if err := os.CopyFS(chart, os.DirFS("testdata/chart")); err != nil {
			t.Fatal(err)
		}
		r.run(t, "helm", "install", name, chart, "-n", r.name, "--set=replicaCount=3", flag)
		_, line, _ := strings.Cut(r.follower(name), "  replicas: ")
		line, _, _ = strings.Cut(line, "\n")
		template := filepath.Join(chart, "templates", "statefulset.yaml")
		testenv.WriteFile(t, template, strings.Replace(string(must(os.ReadFile(template))(t)), "{{ .Values.replicaCount }}", line, 1))
		r.run(t, "helm", "upgrade", name, chart, "-n", r.name)
		r.kubectl("scale", "statefulset/"+name, "--replicas=4")
		r.run(t, "helm", "upgrade", name, chart, "-n", r.name)
		r.wantSizes(name, 3, 4)
	}
}
