package recommend_test

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// A node of the sound fleet has headroom up to 3,932 MiB, and 500 cells of 8 MiB are more.
func TestJoinBlocked(t *testing.T) {
	for name, test := range map[string]struct {
		edit   func(*sim.Config)
		says   string
		memory bool
	}{
		"large cells":     {func(c *sim.Config) { c.App.CellMemory = 8 * sim.MiB }, "node-0 uses 4.0 GiB, and celld lets a node join only while every other is under 3.8 GiB", true},
		"a low threshold": {func(c *sim.Config) { c.Celld.MaxRSS = poller.Known(1800 * sim.MiB) }, "or set CELLD_MAX_RSS_MB=2240", false},
		"page cache":      {func(c *sim.Config) { c.App.PageCache = 3500 * sim.MiB }, "with page cache", true},
		"unknown limits":  {func(c *sim.Config) { c.App.CellMemory, c.Told = 8*sim.MiB, sim.ToldNothing }, "node-0 uses 4.0 GiB.", true},
	} {
		t.Run(name, func(t *testing.T) {
			fleet := soundFleet(3)
			test.edit(&fleet)
			p := examine(t, "join_blocked", fleet)
			p.once(recommend.Warning)
			p.staysClear(2 * time.Minute)
			f := p.raises(0, recommend.Warning, test.says, "would stay unready", "CELLD_READY_FLEET_GATE_MS=0")
			p.restartWith(func(c *sim.Celld) {
				if test.memory {
					c.Memory = sim.Bytes(p.figureIn(f, "limit to <N>Gi")) * sim.GiB
				}
				if strings.Contains(f.Remedy, "CELLD_MAX_RSS_MB") {
					c.MaxRSS = poller.Known(sim.Bytes(p.figureIn(f, "CELLD_MAX_RSS_MB=<N>")) * sim.MiB)
				}
			})
			p.clears(11 * time.Minute)
		})
	}
}

func TestJoinBlockedIgnoresBurstsAndANodeJustUnderTheLine(t *testing.T) {
	fleet := soundFleet(3)
	fleet.App.CellMemory = 7 * sim.MiB
	p := examine(t, "join_blocked", fleet)
	p.Fleet.SetFault(0, sim.Fault{LatchEvery: 30 * time.Minute, LatchFor: 30 * time.Second})
	p.staysClear(31 * time.Minute)
}

func TestJoinBlockedDoesNotFlapAtTheLine(t *testing.T) {
	fleet := soundFleet(3)
	fleet.App.EmptyMemory, fleet.App.MemoryNoise = 2400*sim.MiB, 100*sim.MiB
	p := examine(t, "join_blocked", fleet)
	p.raises(time.Hour, recommend.Warning)
	p.stays(6*time.Hour, recommend.Warning)
}

func TestJoinBlockedIsAnAlarmInARolloutOnlyOnceItStalls(t *testing.T) {
	// Each node is at 69% of its threshold, until it takes the cells of those that restart first.
	fleet := sim.Config{Nodes: 8, Kubernetes: true, App: sim.App{Demand: sim.Flat(5100), CellMemory: 7 * sim.MiB}}
	p := examine(t, "join_blocked", fleet)
	p.staysClear(time.Minute)
	p.Fleet.RollingRestart()
	p.stays(15*time.Minute, "", recommend.Info)
	p.raises(5*time.Minute, recommend.Warning, "node-5 stays unready")
}

func TestJoinBlockedEndsAtOnceWithTheGateOff(t *testing.T) {
	p := examine(t, "join_blocked", soundFleet(3))
	gate := poller.Known(true)
	p.amendNodes(func(n *poller.Node) { n.State.Headroom, n.Limits.ReadinessGate = poller.Known(false), gate })
	p.raises(3*time.Minute, recommend.Warning)
	gate = poller.Known(false)
	p.staysClear(time.Hour)
}
