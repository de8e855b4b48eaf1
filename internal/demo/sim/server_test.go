package sim_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
)

func poll(t *testing.T, server *sim.Server, timeout time.Duration) []poller.Node {
	t.Helper()
	targets, err := server.Targets()
	if err != nil {
		t.Fatal(err)
	}
	p := poller.New(poller.Options{Timeout: timeout})
	defer p.Close()
	return p.Poll(t.Context(), targets, poller.Snapshot{}).Nodes
}

func TestThePollerDecodesWhatVirtualTimeGives(t *testing.T) {
	config := small(3, 600)
	config.App.WebSocketsPerCell = 2
	config.App.PageCache, config.App.ActiveCache = 30*sim.MiB, 20*sim.MiB
	f := sim.New(config)
	server := sim.Serve(f, f.Now)
	defer server.Close()

	for _, step := range []struct {
		name   string
		change func()
	}{
		{"steady", func() {}},
		{"swapping", func() { f.Deploy(20 * time.Second) }},
		{"draining", func() { f.Resize(2) }},
		{"shedding", func() { setDemand(f, 3000) }},
		{"booting", func() { f.Resize(3) }},
		{"empty", func() { f.SetFault(0, sim.Fault{Dead: true}); setDemand(f, 0) }},
	} {
		step.change()
		f.Advance(15 * time.Second)
		got, want := poll(t, server, time.Minute), nodes(f)
		if len(got) != len(want) {
			t.Fatalf("%s: polled %d nodes, want %d", step.name, len(got), len(want))
		}
		for i := range want {
			if diff := cmp.Diff(want[i].State, got[i].State, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s: %s (-virtual +polled):\n%s", step.name, want[i].Name, diff)
			}
		}
	}
}

func TestAHungNodeTimesOut(t *testing.T) {
	f := sim.New(capped(1, 10))
	f.SetFault(0, sim.Fault{Hung: true})
	server := sim.Serve(f, f.Now)
	defer server.Close()
	equal(t, "cause", poll(t, server, 50*time.Millisecond)[0].Failure.Cause, poller.CauseTimeout)
}

func TestAServedFleetFollowsItsClock(t *testing.T) {
	config := capped(1, 0)
	config.App.Demand = sim.Ramp(0, 600, sim.Epoch(), time.Hour)
	server := sim.Serve(sim.New(config), func() time.Time { return sim.Epoch().Add(10 * time.Minute) })
	defer server.Close()
	equal(t, "occupied", poll(t, server, time.Minute)[0].State.Occupied, 100)
}
