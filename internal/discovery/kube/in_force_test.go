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
	wished, applied            string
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
		Replace(running("chat-0", managed, "resources: {limits: {"+s.wished+"}}"))
}

func TestMemoryInForce(t *testing.T) {
	const half, one, four = "memory: 512Mi", "memory: 1Gi", "memory: 4Gi"
	untouched := sized{one, one, 0, 1, 0}
	for _, c := range []struct {
		name string
		// seen are the pod's states at each of our looks.
		seen      []sized
		mebibytes uint64
		doubt     string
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
		got, doubt := f.Targets[0].Limits.MemoryBytes.Or(0)>>20, f.Workload.HiddenLimit
		if got != c.mebibytes || !strings.Contains(doubt, c.doubt) || (doubt == "") != (c.doubt == "") {
			t.Errorf("%s: got %d MiB and the doubt %q, want %d and %q", c.name, got, doubt, c.mebibytes, c.doubt)
		}
	}
}

func TestCPUsInForceAreTheKernels(t *testing.T) {
	for pod, want := range map[sized]uint64{{"cpu: 4", "cpu: 1", 0, 1, 0}: 1000, {"cpu: 4", "cpu: 4", 0, 1, 0}: 4000} {
		if got := newWorld(t, pod.String()).fleet().Targets[0].Limits.MilliCPUs; !got.Is(want) {
			t.Errorf("wishing for %s under %s: got %v", pod.wished, pod.applied, got)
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
