package kube

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// sized is a pod of StatefulSet chat, whose template has 1Gi. Times are hours of one day.
type sized struct {
	requested, applied         string
	resized, started, restarts int
}

func (s sized) String() string {
	at := func(hour int) string { return time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC).Format(time.RFC3339) }
	managed := ""
	if s.resized > 0 {
		managed = fmt.Sprintf(`managedFields: [{subresource: resize, time: %q, fieldsV1:
			{"f:spec": {"f:containers": {'k:{"name":"celld"}': {"f:resources": {"f:limits": {"f:memory": {}}}}}}}}]`, at(s.resized))
	}
	return strings.NewReplacer("2026-03-02T12:00:00Z", at(s.started), "state:", fmt.Sprintf("restartCount: %d, resources: {limits: {%s}}, state:", s.restarts, s.applied)).
		Replace(running("chat-0", managed, "resources: {limits: {"+s.requested+"}}"))
}

func TestMemoryInForce(t *testing.T) {
	const half, one, four = "memory: 512Mi", "memory: 1Gi", "memory: 4Gi"
	untouched := sized{one, one, 0, 1, 0}
	for _, c := range []struct {
		name string
		// seen are the pod's states at each of our looks.
		seen       []sized
		mebibytes  uint64
		whyUnknown string
	}{
		{"never resized", []sized{untouched}, 1024, ""},
		{"given more than its template by admission", []sized{{four, four, 0, 1, 0}}, 4096, ""},
		{"up, pending", []sized{untouched, {four, one, 2, 1, 0}}, 1024, ""},
		{"up, without a restart", []sized{untouched, {four, four, 2, 1, 0}}, 1024, ""},
		{"up, with a kubelet that reports no limits", []sized{untouched, {four, "", 2, 1, 0}}, 1024, ""},
		{"up, and restarted", []sized{untouched, {four, four, 2, 3, 1}}, 4096, ""},
		{"up, and restarted within the second", []sized{untouched, {four, four, 2, 2, 1}}, 4096, ""},
		{"up, restarted while pending, then applied", []sized{untouched, {four, one, 2, 3, 1}, {four, four, 2, 3, 1}}, 1024, ""},
		{"down, pending", []sized{untouched, {half, one, 2, 1, 0}}, 1024, "waiting to be resized"},
		{"down, applied", []sized{untouched, {half, half, 2, 1, 0}}, 512, ""},
		{"down and back", []sized{untouched, {half, half, 2, 1, 0}, {one, one, 3, 1, 0}}, 1024, ""},
		{"up before our first look", []sized{{four, four, 2, 1, 0}}, 1024, "resized in place"},
		{"up in its first second, before our first look", []sized{{four, four, 1, 1, 0}}, 1024, "resized in place"},
		{"down before our first look", []sized{{half, half, 2, 1, 0}}, 512, "resized in place"},
		{"up and restarted before our first look", []sized{{four, four, 2, 3, 1}}, 4096, ""},
	} {
		w := newWorld(t, statefulSet("", "", ""))
		var f Fleet
		for _, pod := range c.seen {
			w.put(pod.String())
			f = w.fleet()
		}
		got, whyUnknown := f.Targets[0].Limits.MemoryBytes.Or(0)>>20, f.Workload.HiddenLimit
		if got != c.mebibytes || !strings.Contains(whyUnknown, c.whyUnknown) || (whyUnknown == "") != (c.whyUnknown == "") {
			t.Errorf("%s: got %d MiB and the doubt %q, want %d and %q", c.name, got, whyUnknown, c.mebibytes, c.whyUnknown)
		}
	}
}

func TestCPUsInForceAreTheKernels(t *testing.T) {
	for pod, want := range map[sized]uint64{{"cpu: 4", "cpu: 1", 0, 1, 0}: 1000, {"cpu: 4", "cpu: 4", 0, 1, 0}: 4000} {
		if got := newWorld(t, pod.String()).fleet().Targets[0].Limits.MilliCPUs; !got.Is(want) {
			t.Errorf("wishing for %s under %s: got %v", pod.requested, pod.applied, got)
		}
	}
}

// Removing a key leaves no time in a ConfigMap's managed fields.
func TestAProcessKeepsAVariableThatLeftItsConfigMap(t *testing.T) {
	w := newWorld(t, running("chat-0", "", `envFrom: [{configMapRef: {name: limits}}]`), `ConfigMap: {metadata: {name: limits}, data: {CELLD_MAX_RESIDENT_CELLS: "120"}}`)
	w.fleet()
	w.put(`ConfigMap: {metadata: {name: limits}, data: {}}`)
	if got := w.fleet().Targets[0].Limits.MaxResidentCells; !got.Is(120) {
		t.Errorf("the cap is %v", got)
	}
}

func TestAConfigMapReadWhileItsWatchIsDownIsReadAgain(t *testing.T) {
	w := newWorld(t, running("chat-0", "", `envFrom: [{configMapRef: {name: limits}}]`), `ConfigMap: {metadata: {name: limits}, data: {CELLD_MAX_RESIDENT_CELLS: "500"}}`)
	w.setHealth("configmaps", health{state: failing, listed: true})
	w.fleet()
	w.setHealth("configmaps", health{state: live, listed: true})
	w.put(`ConfigMap: {metadata: {name: limits}, data: {CELLD_MAX_RESIDENT_CELLS: "120"}}`)
	if got := w.fleet().Targets[0].Limits.MaxResidentCells; !got.Is(120) {
		t.Errorf("the cap is %v", got)
	}
}

func TestReadinessGate(t *testing.T) {
	for container, want := range map[string]poller.Optional[bool]{
		``: poller.Known(true),
		`env: [{name: CELLD_READY_FLEET_GATE_MS, value: "0"}]`:     poller.Known(false),
		`env: [{name: CELLD_READY_FLEET_GATE_MS, value: "60000"}]`: poller.Known(true),
		`command: [sh, -c, "CELLD_READY_FLEET_GATE_MS=0 celld"]`:   poller.Known(false),
		`envFrom: [{secretRef: {name: keys}}]`:                     {},
	} {
		if got := newWorld(t, running("chat-0", "", container)).fleet().Targets[0].Limits.ReadinessGate; got != want {
			t.Errorf("%s: got %v, want %v", container, got, want)
		}
	}
}

func TestPort(t *testing.T) {
	for _, c := range []struct{ meta, container, want string }{
		{"", "", "8081"},
		{"", `ports: [{name: peer, containerPort: 2}, {name: internal, containerPort: 1}]`, "1"},
		{"", `env: [{name: CELLD_INTERNAL_ADDR, value: "[::]:3"}], ports: [{name: internal, containerPort: 1}]`, "3"},
		{"", `args: ["--internal-listen=$(POD_IP):4"], env: [{name: CELLD_INTERNAL_ADDR, value: ":3"}]`, "4"},
		{"", `command: [celld, --internal-listen], args: ["0.0.0.0:$(PORT)"], env: [{name: PORT, value: "5"}]`, "5"},
		{"", `command: [sh, -c, "exec celld --internal-listen \"${POD_IP}:${PORT:-6}\"; exit"]`, "6"},
		{"", `command: [sh, -c, "export CELLD_INTERNAL_ADDR='0.0.0.0:7'\r\nexec celld"]`, "7"},
		{"", `args: [--internal-listen, "$ADDRESS"], ports: [{name: peer, containerPort: 2}]`, "2"},
		{`annotations: {celld-exporter/port: " 8 "}`, `args: [--internal-listen, ":4"]`, "8"},
		{`annotations: {celld-exporter/port: admin}`, `ports: [{name: admin, containerPort: 9}]`, "9"},
		{`annotations: {celld-exporter/port: "99999"}`, `args: [--internal-listen, ":4"]`, "4"},
	} {
		if got := newWorld(t, running("chat-0", c.meta, c.container)).fleet().Targets[0].Address; got != "127.0.0.2:"+c.want {
			t.Errorf("%s %s: got %s, want port %s", c.meta, c.container, got, c.want)
		}
	}
	if got := newWorld(t, strings.Replace(running("chat-0", "", ""), "127.0.0.2", `"::1"`, 1)).fleet().Targets[0].Address; got != "[::1]:8081" {
		t.Errorf("an IPv6 pod is at %s", got)
	}
}

func describe(l poller.Limits) string {
	text := func(known bool, value any) string {
		if !known {
			return "?"
		}
		return fmt.Sprint(value)
	}
	return "cap " + text(l.MaxResidentCells.IsKnown(), l.MaxResidentCells.Or(0)) +
		", threshold " + text(l.Threshold().IsKnown(), l.Threshold().Or(0)>>20) + ", idle " + text(l.IdleEviction.IsKnown(), l.IdleEviction.Or(false))
}

func TestLimits(t *testing.T) {
	const (
		first  = `ConfigMap: {metadata: {name: first}, data: {CELLD_MAX_RESIDENT_CELLS: "10\n", CELLD_IDLE_EVICT_S: "60", cells: "30", MAX_RSS_MB: "500"}}`
		second = `ConfigMap: {metadata: {name: second}, data: {CELLD_MAX_RESIDENT_CELLS: "20"}}`
	)
	for _, c := range []struct{ name, container, want, whyUnknown string }{
		{"nothing set", ``, "cap ?, threshold 800, idle false", ""},
		{"a router that never sheds", `env: [{name: CELLD_MAX_RESIDENT_CELLS, value: "0"}, {name: CELLD_MAX_RSS_MB, value: "0"}]`, "cap 0, threshold ?, idle false", ""},
		{"the later ConfigMap wins", `envFrom: [{configMapRef: {name: first}}, {configMapRef: {name: second}}]`, "cap 20, threshold 800, idle true", ""},
		{"env beats envFrom", `envFrom: [{configMapRef: {name: second}}], env: [{name: CELLD_MAX_RESIDENT_CELLS, valueFrom: {configMapKeyRef: {name: first, key: cells}}}]`, "cap 30, threshold 800, idle false", ""},
		{"a prefix", `envFrom: [{prefix: CELLD_, configMapRef: {name: first}}]`, "cap ?, threshold 500, idle false", ""},
		{"a script", `command: [sh, -c, "CELLD_IDLE_EVICT_S=${IDLE:-5} CELLD_MAX_RESIDENT_CELLS=40 exec celld"]`, "cap 40, threshold 800, idle true", ""},
		{"a script's default, which envFrom may override", `envFrom: [{configMapRef: {name: second}}], command: [sh, -c, "CELLD_MAX_RESIDENT_CELLS=${CELLD_MAX_RESIDENT_CELLS:-1000} celld"]`,
			"cap ?, threshold 800, idle false", "not a plain number"},
		{"a Secret in envFrom", `envFrom: [{secretRef: {name: keys}}]`, "cap ?, threshold 800, idle ?", ""},
		{"a Secret with another prefix", `envFrom: [{prefix: AWS_, secretRef: {name: keys}}]`, "cap ?, threshold 800, idle false", ""},
		{"a threshold from a Secret", `env: [{name: CELLD_MAX_RSS_MB, valueFrom: {secretKeyRef: {name: keys, key: mb}}}]`, "cap ?, threshold ?, idle false", "never read"},
		{"a computed threshold", `command: [sh, -c, "export CELLD_MAX_RSS_MB=$((TOTAL/2)); celld"]`, "cap ?, threshold ?, idle false", "not a plain number"},
		{"a threshold too large", `env: [{name: CELLD_MAX_RSS_MB, value: "18446744073709551615"}]`, "cap ?, threshold ?, idle false", "not a plain number"},
		{"a missing ConfigMap", `envFrom: [{configMapRef: {name: first}}, {configMapRef: {name: gone}}]`, "cap ?, threshold ?, idle ?", "cannot be read"},
		{"a missing optional ConfigMap", `envFrom: [{configMapRef: {name: gone, optional: true}}]`, "cap ?, threshold 800, idle false", ""},
	} {
		f := newWorld(t, first, second, running("chat-0", "", "resources: {limits: {memory: 1000Mi}}, "+c.container)).fleet()
		if got := describe(f.Targets[0].Limits); got != c.want || !strings.Contains(f.whyUnknown, c.whyUnknown) || (f.whyUnknown == "") != (c.whyUnknown == "") {
			t.Errorf("%s: got %s with the doubt %q, want %s with %q", c.name, got, f.whyUnknown, c.want, c.whyUnknown)
		}
	}
}

func TestWhichLimitIsHidden(t *testing.T) {
	const edited = `ConfigMap: {metadata: {name: edited, creationTimestamp: "2026-03-02T13:00:00Z"}, data: {cells: "10"}}`
	for container, want := range map[string][2]bool{
		`envFrom: [{secretRef: {name: keys}}]`:                                                              {false, false},
		`env: [{name: CELLD_MAX_RESIDENT_CELLS, valueFrom: {secretKeyRef: {name: keys, key: cap}}}]`:        {true, false},
		`envFrom: [{configMapRef: {name: gone}}], env: [{name: CELLD_MAX_RESIDENT_CELLS, value: "10"}]`:     {false, true},
		`envFrom: [{configMapRef: {name: edited}}]`:                                                         {false, true},
		`env: [{name: CELLD_MAX_RESIDENT_CELLS, valueFrom: {configMapKeyRef: {name: edited, key: cells}}}]`: {true, false},
	} {
		if f := newWorld(t, edited, running("chat-0", "", container)).fleet(); [2]bool{f.HiddenCap != "", f.HiddenThreshold != ""} != want {
			t.Errorf("%s: got the cap %q and the threshold %q, want %v", container, f.HiddenCap, f.HiddenThreshold, want)
		}
	}
}

func TestAContainerReadsItsConfigMapOnlyWhenItStarts(t *testing.T) {
	limits := func(cells, edited string) string {
		return `ConfigMap: {metadata: {name: limits, creationTimestamp: "2026-03-01T00:00:00Z",
			managedFields: [{time: "` + edited + `", fieldsV1: {"f:data": {}}}]}, data: {CELLD_MAX_RESIDENT_CELLS: "` + cells + `"}}`
	}
	pod, raised := running("chat-0", "", `envFrom: [{configMapRef: {name: limits}}]`), limits("500", "2026-03-02T13:00:00Z")
	expect := func(w *world, when string, want poller.Optional[uint64]) {
		t.Helper()
		if got := w.fleet().Targets[0].Limits.MaxResidentCells; got != want {
			t.Errorf("%s, the cap is %v, not %v", when, got, want)
		}
	}
	w := newWorld(t, pod, limits("120", "2026-03-02T11:00:00Z"))
	expect(w, "at first", poller.Known[uint64](120))
	w.put(raised)
	expect(w, "after the edit", poller.Known[uint64](120))
	expect(w, "at the next look", poller.Known[uint64](120))
	expect(newWorld(t, pod, raised), "to an exporter that never saw the old value", poller.Optional[uint64]{})
	recreated := `ConfigMap: {metadata: {name: limits, creationTimestamp: "2026-03-02T13:00:00Z"}, data: {CELLD_MAX_RESIDENT_CELLS: "500"}}`
	expect(newWorld(t, pod, recreated), "to one that finds it made anew", poller.Optional[uint64]{})
	clear(w.informerOf("configmaps").(*informer[configMap]).items)
	expect(w, "while it is deleted", poller.Known[uint64](120))
	w.put(recreated)
	expect(w, "once it is made anew", poller.Known[uint64](120))
	w.put(strings.Replace(pod, "T12:", "T14:", 1))
	expect(w, "after the container restarts", poller.Known[uint64](500))
}

func TestDrainTimeAndGracePeriod(t *testing.T) {
	pod := strings.Replace(running("chat-0", "", `env: [{name: CELLD_SHUTDOWN_TOTAL_MS, value: "90000"}]`), "spec: {", "spec: {terminationGracePeriodSeconds: 45, ", 1)
	if got := newWorld(t, pod).fleet().Targets[0].Pod; !got.DrainTime.Is(90*time.Second) || !got.GracePeriod.Is(45*time.Second) {
		t.Errorf("got %+v", got)
	}
}

func TestATerminatingPodIsPolledUntilItsAddressIsTaken(t *testing.T) {
	w := newWorld(t, running("chat-0", `deletionTimestamp: "2026-03-02T12:00:00Z"`, ""))
	if targets := w.fleet().Targets; len(targets) != 1 || !targets[0].Pod.Terminating {
		t.Errorf("got %+v", targets)
	}
	w.put(`Pod: {metadata: {name: stranger}, spec: {containers: [{name: web}]}, status: {phase: Running, podIP: 127.0.0.2}}`)
	if targets := w.fleet().Targets; len(targets) != 0 {
		t.Errorf("another's pod is polled as %+v", targets)
	}
}

func TestALimitOnThePodHoldsItsContainer(t *testing.T) {
	const whole = `resources: {limits: {memory: 2Gi, cpu: "4"}}`
	for _, c := range []struct {
		name, pod, container, status string
		mebibytes, milliCPUs         uint64
	}{
		{"both are the pod's", whole, "", "", 2048, 4000},
		{"the container's CPU is lower", whole, `resources: {limits: {cpu: 1500m}}`, "", 2048, 1500},
		{"the container's memory is lower", whole, `resources: {limits: {memory: 1Gi}}`, "", 1024, 4000},
		{"a resize of the pod is pending", whole, "", `resources: {limits: {memory: 1Gi, cpu: "2"}}, `, 1024, 2000},
		{"a sidecar's CPU is not celld's", `resources: {limits: {memory: 2Gi}}`, "", `resources: {limits: {memory: 2Gi, cpu: 100m}}, `, 2048, 0},
	} {
		pod := strings.NewReplacer("spec: {", "spec: {"+c.pod+", ", "status: {", "status: {"+c.status).Replace(running("chat-0", "", c.container))
		if got := newWorld(t, pod).fleet().Targets[0].Limits; !got.MemoryBytes.Is(c.mebibytes<<20) || got.MilliCPUs.Or(0) != c.milliCPUs {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}
