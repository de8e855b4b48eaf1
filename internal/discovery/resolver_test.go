package discovery

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// observed is a Resolver with its folder and its log.
type observed struct {
	*Resolver
	t   testing.TB
	dir string

	logMu sync.Mutex
	log   strings.Builder
}

func (r *observed) Write(p []byte) (int, error) {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.log.Write(p)
}

func newObserved(t testing.TB, configuration string, cluster Cluster) *observed {
	r := &observed{t: t, dir: t.TempDir()}
	r.Resolver = New(r.load(configuration), cluster, slog.New(slog.NewTextHandler(r, nil)))
	return r
}

func (r *observed) write(name, text string) string {
	return testenv.WriteFile(r.t, filepath.Join(r.dir, name), text)
}

func (r *observed) load(configuration string) *config.Config {
	r.t.Helper()
	cfg, err := config.Load(config.Flags{ConfigFile: r.write("config.yml", configuration), PollInterval: config.Duration(time.Second)})
	if err != nil {
		r.t.Fatal(err)
	}
	return cfg
}

func (r *observed) fleet(id string) fleet.Spec {
	r.t.Helper()
	for _, spec := range r.Fleets() {
		if spec.ID.String() == id {
			return spec
		}
	}
	r.t.Fatalf("there is no fleet %s", id)
	return fleet.Spec{}
}

func names(spec fleet.Spec) string {
	var names []string
	for _, target := range spec.Targets {
		names = append(names, target.Name)
	}
	return strings.Join(names, " ")
}

// expect checks a fleet's nodes, and a part of why it is stale; "" is not stale.
func (r *observed) expect(id, nodes, stale string) {
	r.t.Helper()
	spec := r.fleet(id)
	if names(spec) != nodes || !strings.Contains(spec.Stale, stale) || (stale == "") != (spec.Stale == "") {
		r.t.Errorf("%s has %q, stale %q; want %q, stale %q", id, names(spec), spec.Stale, nodes, stale)
	}
}

// await looks only when Changed says to, as the daemon does.
func (r *observed) await(id, nodes string) {
	r.t.Helper()
	for timeout := time.After(2 * time.Minute); ; {
		select {
		case <-r.Changed():
			if names(r.fleet(id)) == nodes {
				return
			}
		case <-timeout:
			r.t.Fatalf("%s still has %q, not %q", id, names(r.fleet(id)), nodes)
		}
	}
}

func (r *observed) expectLogged(text string, times int) {
	r.t.Helper()
	r.logMu.Lock()
	defer r.logMu.Unlock()
	if got := strings.Count(r.log.String(), text); got != times {
		r.t.Errorf("%q is logged %d times, not %d:\n%s", text, got, times, &r.log)
	}
}

func group(targets ...string) string {
	return "- targets:\n  - " + strings.Join(targets, "\n  - ") + "\n"
}

func TestWithNoSourceOfNodesTheFleetIsThisMachine(t *testing.T) {
	for flag, name := range map[string]string{"": "default", "chat": "chat"} {
		cfg, err := config.Load(config.Flags{Fleet: flag})
		if err != nil {
			t.Fatal(err)
		}
		fleets := New(cfg, nil, slog.New(slog.DiscardHandler)).Fleets()
		if len(fleets) != 1 || fleets[0].ID != (fleet.ID{Name: name}) || names(fleets[0]) != "127.0.0.1:8081" || fleets[0].Targets[0].Address != "127.0.0.1:8081" {
			t.Errorf("--fleet=%s: got %+v", flag, fleets)
		}
	}
	if r := newObserved(t, "fleets: [{name: default, websockets: true}]", nil); !r.fleet("default").Settings.WebSockets {
		t.Error("the entry of that name does not apply")
	}
	if fleets := newObserved(t, "{}", &fakeCluster{}).Fleets(); len(fleets) > 0 {
		t.Errorf("with a cluster: got %+v", fleets)
	}
}

func TestATargetListedTwiceCountsOnce(t *testing.T) {
	r := newObserved(t, `fleets: [{name: chat, targetFiles: [a.yml, "*.yaml"], targets: [node:1, "http://NODE.:01/state", node:2, localhost:1]}]`, nil)
	r.write("a.yml", group("node:2", "127.0.0.1:1", "node:3", "node:3"))
	r.write("b.yaml", group("node:3"))
	r.Refresh(t.Context())
	r.expect("chat", "localhost:1 node:1 node:2 node:3", "")
}

func TestABadTargetFileKeepsTheMembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newObserved(t, "fleets: [{name: chat, targetFiles: [nodes.yml]}]", nil)
		r.expect("chat", "", "has not been looked up yet")
		path := r.write("nodes.yml", group("a:1", "b:1"))
		go r.Run(t.Context())
		r.await("chat", "a:1 b:1")
		for _, bad := range [][2]string{{"[]", "lists no nodes"}, {"", "is empty"}, {`[{"targets": ["a:1"`, "not valid"}, {group("a:1", "b"), "has no port"}} {
			r.write("nodes.yml", bad[0])
			time.Sleep(time.Minute)
			r.expect("chat", "a:1 b:1", bad[1])
		}
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		r.expect("chat", "a:1 b:1", "no such file")
		r.expectLogged("lookup failed", 4)
		r.expectLogged("lists no nodes", 1)

		r.write("nodes.yml", group("c:1"))
		r.await("chat", "c:1")
		r.expect("chat", "c:1", "")
		synctest.Wait()
		r.expectLogged("lookup works again", 1)
	})
}

func TestHalfATargetFileIsNotTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newObserved(t, "fleets: [{name: chat, targetFiles: [nodes.yml]}]", nil)
		r.write("nodes.yml", group("a:8081", "b:8081"))
		r.Refresh(t.Context())
		<-r.Changed()
		r.write("nodes.yml", group("a:80"))
		go r.Run(t.Context())
		synctest.Wait()
		r.write("nodes.yml", group("a:8081", "b:8081"))
		time.Sleep(time.Minute)
		if len(r.Changed()) > 0 {
			t.Error("the members changed")
		}
	})
}

func TestAPatternFollowsFilesAsTheyComeAndGo(t *testing.T) {
	r := newObserved(t, `fleets: [{name: chat, targetFiles: ["sd[1]/*.yml"]}]`, nil)
	step := func(file, text, nodes, stale string) {
		t.Helper()
		if path := r.write("sd[1]/"+file, text); text == "" {
			_ = os.Remove(path)
		}
		r.Refresh(t.Context())
		r.expect("chat", nodes, stale)
	}
	step("a.yml", group("a:1"), "a:1", "")
	step(".#a.yml", "[", "a:1", "")
	step("b.yml", group("b:1"), "a:1 b:1", "")
	step("b.yml", "[", "a:1 b:1", "b.yml: not valid")
	step("c.yml", group("c:1"), "a:1 b:1 c:1", "b.yml: not valid")
	step("b.yml", "", "a:1 c:1", "")
	step("c.yml", "[]", "a:1", "")
	step("c.yml", "", "a:1", "")
	step("a.yml", "", "a:1", "does not exist")
}

func TestAPipeIsRefusedRatherThanWaitedFor(t *testing.T) {
	r := newObserved(t, "fleets: [{name: chat, targetFiles: [pipe]}]", nil)
	if err := syscall.Mkfifo(filepath.Join(r.dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.Refresh(t.Context())
	r.expect("chat", "", "not a regular file")
}

func TestAHungReadDelaysNoOtherFleetAndIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newObserved(t, "fleets: [{name: a, targetFiles: [hung.yml]}, {name: chat, targetFiles: [nodes.yml]}]", nil)
		var reads atomic.Int32
		r.sources[sourceID{fleet: fleet.ID{Name: "a"}, pattern: filepath.Join(r.dir, "hung.yml")}].find = func(context.Context) ([]config.Address, error) {
			reads.Add(1)
			<-t.Context().Done()
			return nil, nil
		}
		r.write("nodes.yml", group("a:1"))
		start := time.Now()
		go r.Run(t.Context())
		r.await("chat", "a:1")
		if waited := time.Since(start); waited > settleTime {
			t.Errorf("chat waited %v", waited)
		}
		time.Sleep(time.Hour)
		r.expect("a", "", "no answer in time")
		if reads.Load() != 1 {
			t.Errorf("%d reads are stuck", reads.Load())
		}
	})
}

func TestAReloadNeverEmptiesAFleet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newObserved(t, "fleets: [{name: chat, targets: [a:1]}]", nil)
		go r.Run(t.Context())
		r.SetConfig(r.load("fleets: [{name: chat, targetFiles: [nodes.yml]}]"))
		r.expect("chat", "a:1", "nodes.yml")
		time.Sleep(time.Minute)
		r.expect("chat", "a:1", "no such file")
		r.write("nodes.yml", group("b:1"))
		r.await("chat", "b:1")

		r.SetConfig(r.load("fleets: [{name: chat, targetFiles: [nodes.yml], websockets: true}]"))
		r.expect("chat", "b:1", "")

		r.SetConfig(r.load("fleets: [{name: feed, targets: [c:1]}]"))
		r.await("feed", "c:1")
		r.write("nodes.yml", group("d:1"))
		time.Sleep(time.Minute)
		if len(r.Fleets()) != 1 || len(r.Changed()) > 0 {
			t.Errorf("the removed fleet lives on: %+v", r.Fleets())
		}
	})
}

// BenchmarkLargeConfiguration is the cost of a reload at 5,000 nodes in 500 fleets.
func BenchmarkLargeConfiguration(b *testing.B) {
	text := "defaults: {resources: {maxResidentCells: 1000, memory: 8Gi}}\nfleets:\n"
	for i := range 500 {
		text += fmt.Sprintf("- name: fleet-%d\n  autoscaling: {minReplicas: 3, maxReplicas: 20}\n  targets:\n", i)
		for node := range 10 {
			text += fmt.Sprintf("  - node-%d.fleet-%d.test:8081\n", node, i)
		}
	}
	r := newObserved(b, text, nil)
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			r.load(text)
		}
	})
	b.Run("merge", func(b *testing.B) {
		for b.Loop() {
			r.Fleets()
		}
	})
}
