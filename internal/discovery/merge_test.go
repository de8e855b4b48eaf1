package discovery

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

type fakeCluster struct {
	mu      sync.Mutex
	found   []Found
	changed chan struct{}
}

func (c *fakeCluster) Changed() <-chan struct{} { return c.changed }

func (c *fakeCluster) Fleets() []Found {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.found
}

// prodChat is a fleet of two pods, of which only the first sets a cell cap.
func prodChat() Found {
	return Found{
		ID: fleet.ID{Namespace: "prod", Name: "chat"},
		Targets: []poller.Target{
			{Name: "chat-0", Address: "127.0.0.2:8081", Limits: poller.Limits{MaxResidentCells: poller.Known[uint64](120)}},
			{Name: "chat-1", Address: "127.0.0.3:8081"},
		},
		PodSources:   map[string]string{"resources.maxResidentCells": "env"},
		WorkloadName: "chat-celld",
		Settings:     config.FromPolicy(recommend.Settings{MinReplicas: 3, MaxReplicas: 10, Targets: recommend.Targets{Cells: 60}}),
		Source:       "WorkerApp",
		Owner:        fleet.Owner{Resource: "workerapps.celld-operator.io/chat", Namespace: "prod", Path: "spec.replicas"},
	}
}

func clusterOf(found ...Found) *fakeCluster {
	return &fakeCluster{found: found, changed: make(chan struct{})}
}

func expectOrigins(t *testing.T, spec fleet.Spec, key string, want ...string) {
	t.Helper()
	var got []string
	for _, origin := range spec.Origins {
		if origin.Key == key {
			got = append(got, origin.Value+" from "+origin.Source)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", key, got, want)
	}
}

func TestAPodBeatsTheEntryWhichBeatsKubernetesWhichBeatsDefaults(t *testing.T) {
	cluster := clusterOf(prodChat())
	r := newObserved(t, `defaults:
  bearerTokenFile: token
  autoscaling: {maxReplicas: 30, targets: {residentCellUtilization: 50, memoryUtilization: 55, p95LatencyQuery: p95}}
fleets:
  - {name: chat, namespace: prod, resources: {maxResidentCells: 1000}, autoscaling: {maxReplicas: 20}, costPerNodeHour: 2}`, cluster)
	spec := r.fleet("prod/chat")
	want := recommend.Settings{
		Namespace: "prod", Fleet: "chat", PollInterval: time.Second,
		MinReplicas: 3, MaxReplicas: 20, Targets: recommend.Targets{Cells: 60, Memory: 55, MemoryPeak: 70},
	}.WithDefaults()
	if diff := cmp.Diff(want, spec.Settings); diff != "" {
		t.Error(diff)
	}
	if !spec.Targets[0].Limits.MaxResidentCells.Is(120) || !spec.Targets[1].Limits.MaxResidentCells.Is(1000) ||
		spec.Targets[1].BearerTokenFile != filepath.Join(r.dir, "token") || spec.Workload == nil ||
		spec.WorkloadName != "chat-celld" || spec.LatencyQuery != "p95" || !spec.CostPerNodeHour.Is(2) {
		t.Errorf("got %+v", spec)
	}
	if diff := cmp.Diff(prodChat().Targets, cluster.found[0].Targets); diff != "" {
		t.Errorf("the cluster's own targets were changed:\n%s", diff)
	}
	expectOrigins(t, spec, "resources.maxResidentCells", "120 from env", "1000 from fleets[0] (config.yml:5)")
	expectOrigins(t, spec, "autoscaling.minReplicas", "3 from WorkerApp")
	expectOrigins(t, spec, "autoscaling.targets.memoryUtilization", "55% from defaults (config.yml:3)")
	expectOrigins(t, spec, "autoscaling.scaleDown.window", "10m from built-in default")
	r.expectLogged("WARN", 0)
}

func TestMemoryTargetsLeaveTimeForTheReadinessGate(t *testing.T) {
	const gate, builtIn, chosen = "default for the readiness gate", "built-in default", "defaults (config.yml:1)"
	on, off, unknown := poller.Known(true), poller.Known(false), poller.Optional[bool]{}
	for name, c := range map[string]struct {
		gates        [2]poller.Optional[bool]
		defaults     string
		memory, peak recommend.Percent
		source       string
	}{
		"the gate is unknown":     {[2]poller.Optional[bool]{}, "", 60, 70, gate},
		"one pod has it on":       {[2]poller.Optional[bool]{off, on}, "", 60, 70, gate},
		"every pod has it off":    {[2]poller.Optional[bool]{off, off}, "", 70, 70, builtIn},
		"the file says it is off": {[2]poller.Optional[bool]{off, unknown}, "resources: {readinessGate: false}", 70, 70, builtIn},
		"a pod beats the file":    {[2]poller.Optional[bool]{on, unknown}, "resources: {readinessGate: false}", 60, 70, gate},
		"chosen targets stand":    {[2]poller.Optional[bool]{on, on}, "autoscaling: {targets: {memoryUtilization: 70, peakUtilization: 85}}", 70, 85, chosen},
	} {
		t.Run(name, func(t *testing.T) {
			found := prodChat()
			found.Targets[0].Limits.ReadinessGate, found.Targets[1].Limits.ReadinessGate = c.gates[0], c.gates[1]
			spec := newObserved(t, "defaults: {"+c.defaults+"}", clusterOf(found)).fleet("prod/chat")
			if targets := spec.Settings.Targets; targets.Memory != c.memory || targets.UnderPlan().Memory != c.peak {
				t.Errorf("got %+v", targets)
			}
			expectOrigins(t, spec, "autoscaling.targets.memoryUtilization", fmt.Sprintf("%d%% from %s", c.memory, c.source))
		})
	}
	if got := newObserved(t, "{}", nil).fleet("default").Settings.Targets; got.Memory != 70 || got.UnderPlan().Memory != 70 {
		t.Errorf("outside Kubernetes: got %+v", got)
	}
}

func TestWhenMergedBoundsCrossTheLowerLayerGivesWay(t *testing.T) {
	r := newObserved(t, "fleets: [{name: chat, namespace: prod, autoscaling: {minReplicas: 12}}]", clusterOf(prodChat()))
	spec := r.fleet("prod/chat")
	if spec.Settings.MinReplicas != 12 || spec.Settings.MaxReplicas != 12 {
		t.Errorf("got %+v", spec.Settings)
	}
	expectOrigins(t, spec, "autoscaling.maxReplicas", "12 from the other bound, in place of 10 from WorkerApp")
	r.expectLogged("minReplicas 12 from fleets[0] (config.yml:1) is above maxReplicas 10 from WorkerApp; both are taken as 12", 1)

	r.SetConfig(r.load("fleets: [{name: chat, namespace: prod, autoscaling: {maxReplicas: 2}}]"))
	if got := r.fleet("prod/chat").Settings; got.MinReplicas != 2 || got.MaxReplicas != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestAPodsMemoryLimitBeatsADefaultThreshold(t *testing.T) {
	found := prodChat()
	found.Targets[0].Limits.MemoryBytes = poller.Known[uint64](1000 << 20)
	for configuration, want := range map[string][2]uint64{
		"defaults: {resources: {maxRSSMB: 6553}}":                             {800, 6553},
		"fleets: [{name: chat, namespace: prod, resources: {maxRSSMB: 900}}]": {900, 900},
	} {
		for i, target := range newObserved(t, configuration, clusterOf(found)).fleet("prod/chat").Targets {
			if got := target.Limits.Threshold().Or(0) >> 20; got != want[i] {
				t.Errorf("with %s, %s has the threshold %d, not %d", configuration, target.Name, got, want[i])
			}
		}
	}
}

func TestNoMinimumIsBelowTheLeastThatTheOwnerAccepts(t *testing.T) {
	found := prodChat()
	found.Settings, found.Least = config.Settings{}, Bound{3, "spec.durability of WorkerApp"}
	for configuration, want := range map[string]string{
		"{}": "3 from spec.durability of WorkerApp",
		"fleets: [{name: chat, namespace: prod, autoscaling: {minReplicas: 1}}]": "3 from spec.durability of WorkerApp",
		"defaults: {autoscaling: {minReplicas: 5}}":                              "5 from defaults (config.yml:1)",
	} {
		spec := newObserved(t, configuration, clusterOf(found)).fleet("prod/chat")
		expectOrigins(t, spec, "autoscaling.minReplicas", want)
		if spec.Settings.MinReplicas < 3 {
			t.Errorf("with %s, the minimum is %d", configuration, spec.Settings.MinReplicas)
		}
	}
}

func TestNoMaximumIsAboveTheMostThatTheOwnerAccepts(t *testing.T) {
	found := prodChat()
	found.Settings, found.Most = config.Settings{}, Bound{100, "spec.replicas of WorkerApp"}
	for configuration, want := range map[string]string{
		"{}": "100 from spec.replicas of WorkerApp",
		"fleets: [{name: chat, namespace: prod, autoscaling: {maxReplicas: 101}}]": "100 from spec.replicas of WorkerApp",
		"defaults: {autoscaling: {maxReplicas: 99}}":                               "99 from defaults (config.yml:1)",
	} {
		spec := newObserved(t, configuration, clusterOf(found)).fleet("prod/chat")
		expectOrigins(t, spec, "autoscaling.maxReplicas", want)
		if most := spec.Settings.MaxReplicas; most < 99 || most > 100 {
			t.Errorf("with %s, the maximum is %d", configuration, most)
		}
	}
}

func TestAnOwnerThatCannotBeReadForbidsShrinkingUntilTheEntryGivesAMinimum(t *testing.T) {
	found := prodChat()
	found.Settings, found.HiddenSettings = config.Settings{}, "it may not be read"
	for configuration, forbidden := range map[string]bool{
		"{}": true,
		"defaults: {autoscaling: {minReplicas: 3}}":                              true,
		"fleets: [{name: chat, namespace: prod, autoscaling: {minReplicas: 3}}]": false,
	} {
		got := newObserved(t, configuration, clusterOf(found)).fleet("prod/chat").Workload.HiddenLimit
		if strings.HasPrefix(got, found.HiddenSettings) != forbidden {
			t.Errorf("with %s, the doubt is %q", configuration, got)
		}
	}
}

func TestAHiddenLimitBesideAKnownOneForbidsShrinking(t *testing.T) {
	capped, limited := poller.Limits{MaxResidentCells: poller.Known[uint64](120)}, poller.Limits{MemoryBytes: poller.Known[uint64](1 << 30)}
	for _, c := range []struct {
		limits                      poller.Limits
		cap, threshold, entry, want string
	}{
		{limited, "", "", "", ""},
		{limited, "hidden", "", "", "resources.maxResidentCells"},
		{limited, "hidden", "", "maxResidentCells: 120", ""},
		{capped, "", "hidden", "", "resources.maxRSSMB"},
		{capped, "", "hidden", "maxRSSMB: 0", ""},
		{capped, "", "hidden", "memory: 1Gi", ""},
		{poller.Limits{}, "hidden", "hidden", "", ""}, // The policy holds this one by itself.
	} {
		found := prodChat()
		found.Targets, found.HiddenCap, found.HiddenThreshold = []poller.Target{{Name: "chat-0", Limits: c.limits}}, c.cap, c.threshold
		got := newObserved(t, "fleets: [{name: chat, namespace: prod, resources: {"+c.entry+"}}]", clusterOf(found)).fleet("prod/chat").Workload.HiddenLimit
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheOwner(t *testing.T) {
	const owner = "owner: {resource: pools.example.io/a, path: spec.size}"
	configured := fleet.Owner{Resource: "pools.example.io/a", Namespace: "prod", Path: "spec.size"}
	ownerless := prodChat()
	ownerless.Owner = fleet.Owner{}
	for name, test := range map[string]struct {
		configuration string
		cluster       Cluster
		want          fleet.Owner
	}{
		"found beats defaults":     {"defaults: {" + owner + "}", clusterOf(prodChat()), prodChat().Owner},
		"an entry beats found":     {"fleets: [{name: chat, namespace: prod, " + owner + "}]", clusterOf(prodChat()), configured},
		"defaults when none found": {"defaults: {" + owner + "}", clusterOf(ownerless), configured},
		"outside Kubernetes":       {"fleets: [{name: chat, namespace: prod, targets: [a:1], " + owner + "}]", nil, configured},
	} {
		if got := newObserved(t, test.configuration, test.cluster).fleet("prod/chat").Owner; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestAConfiguredOwnerGainsWhatTheClusterKnows(t *testing.T) {
	found := prodChat()
	direct := found.Owner
	direct.Kind, direct.ManagedBy = "WorkerApp", "Flux"
	scaled := direct
	scaled.Path, scaled.Floor = "", fleet.Bound{Path: "spec.autoscaling.minReplicas", Value: 4}
	found.Owner = scaled
	found.Owner.Pods = &fleet.Pods{Source: direct}
	for owner, want := range map[string]fleet.Owner{
		"{resource: workerapp/chat, path: spec.autoscaling.minReplicas}": scaled,
		"{resource: workerapps/chat, path: .spec.replicas}":              direct,
		"{resource: workerapp/other, path: spec.replicas}":               {Resource: "workerapp/other", Namespace: "prod", Path: "spec.replicas"},
		`{command: "resize {{.To}}"}`:                                    {Command: "resize {{.To}}", Namespace: "prod"},
	} {
		want.Pods = found.Owner.Pods
		if got := newObserved(t, "fleets: [{name: chat, namespace: prod, owner: "+owner+"}]", clusterOf(found)).fleet("prod/chat").Owner; got != want {
			t.Errorf("%s: got %+v, want %+v", owner, got, want)
		}
	}
}

func TestAnEntryThatMatchesNoFleetIsReportedOnce(t *testing.T) {
	r := newObserved(t, "fleets: [{name: chat, websockets: true}]", clusterOf(prodChat()))
	for range 3 {
		r.Refresh(t.Context())
		if r.fleet("prod/chat").Settings.WebSockets {
			t.Error("an entry with no namespace applies to one")
		}
	}
	r.expectLogged(`matches no fleet, so it has no effect; there is a fleet of that name in namespace \"prod\"`, 1)
}

func TestListedNodesReplaceTheClustersFleetOfThatName(t *testing.T) {
	r := newObserved(t, "fleets: [{name: z, targets: [b:1]}, {name: chat, namespace: prod, targets: [a:1]}]", clusterOf(prodChat()))
	if fleets := r.Fleets(); len(fleets) != 2 || names(fleets[0]) != "b:1" || names(fleets[1]) != "a:1" || fleets[1].Workload != nil {
		t.Errorf("got %+v", fleets)
	}
	r.expectLogged("the Kubernetes fleet of that name is ignored", 1)
}

func TestRunFollowsTheCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := clusterOf(prodChat())
		r := newObserved(t, "{}", cluster)
		go r.Run(t.Context())
		r.expect("prod/chat", "chat-0 chat-1", "")

		later := prodChat()
		later.Targets, later.Stale = later.Targets[:1], "the API server is down"
		cluster.mu.Lock()
		cluster.found = []Found{later}
		cluster.mu.Unlock()
		cluster.changed <- struct{}{}
		r.await("prod/chat", "chat-0")
		r.expect("prod/chat", "chat-0", "the API server is down")
	})
}

func TestTheDefaultTokenGoesOnlyToFleetsThatWereNamed(t *testing.T) {
	stranger := prodChat()
	stranger.ID.Namespace = "guests"
	const configuration = `defaults: {bearerTokenFile: /token}
fleets: [{name: chat, namespace: prod}, {name: listed, targets: [a:1]}]`
	for namespace, want := range map[string]string{"": "listed prod/chat", "prod": "listed prod/chat", " guests": "listed guests/chat prod/chat"} {
		r := newObserved(t, "{}", clusterOf(prodChat(), stranger))
		cfg, err := config.Load(config.Flags{ConfigFile: r.write("config.yml", configuration), Namespaces: []string{namespace}})
		if err != nil {
			t.Fatal(err)
		}
		r.SetConfig(cfg)
		var sent []string
		for _, spec := range r.Fleets() {
			if slices.ContainsFunc(spec.Targets, func(node poller.Target) bool { return node.BearerTokenFile != "" }) {
				sent = append(sent, spec.ID.String())
			}
		}
		if got := strings.Join(sent, " "); got != want {
			t.Errorf("with --namespace=%q, the token goes to %q, not %q", namespace, got, want)
		}
		r.expectLogged("guests/chat is not sent defaults.bearerTokenFile", 3-len(sent))
	}
}
