package recommend_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestNodeUnreachable(t *testing.T) {
	p := examine(t, "node_unreachable", soundFleet(5))
	p.staysClear(time.Minute)
	p.Fleet.SetFault(0, sim.Fault{Firewalled: true})
	p.once(recommend.Warning, "1 of 5 nodes is not answering")
	p.staysClear(2 * time.Minute)
	p.raises(0, recommend.Warning, "polling node-0 failed", "NetworkPolicy")

	p.Fleet.SetFault(1, sim.Fault{Dead: true})
	p.stays(5*time.Minute, recommend.Warning)
	p.Fleet.SetFault(2, sim.Fault{Dead: true})
	p.raises(time.Minute, recommend.Critical, "3 of 5 nodes", "node-1, node-2 failed: connection refused", "polling node-0 failed", "CELLD_INTERNAL_ADDR=0.0.0.0:", "CELLD_ADVERTISE")

	for i := range 3 {
		p.Fleet.SetFault(i, sim.Fault{})
	}
	p.clears(3 * time.Minute)
}

func TestNodeUnreachableNamesTheRemedyForEachCause(t *testing.T) {
	for cause, remedy := range map[poller.Cause]string{
		poller.CauseTimeout: "firewall", poller.CauseUnauthorized: "bearerTokenFile", poller.CauseNotCelld: "internal listener",
		poller.CauseRecovering: "finish recovering", poller.CauseDNS: "host name", poller.CauseStopped: "restart the node",
		poller.CauseLocal: "exporter's side", poller.CauseTruncated: "proxy",
	} {
		p := examine(t, "node_unreachable", sim.Config{Nodes: 5})
		p.amendNodes(func(n *poller.Node) { n.State, n.Failure = nil, &poller.Failure{Cause: cause, Detail: "the detail"} })
		p.once(recommend.Critical, "node-0, node-1, node-2 and 2 more failed: the detail", remedy)
	}
}

func TestNodeUnreachableIgnoresMissedPolls(t *testing.T) {
	fleet := soundFleet(20)
	fleet.MissedPolls = 0.02
	examine(t, "node_unreachable", fleet).staysClear(2 * time.Hour)
}

func TestNodeUnreachableGivesANodeTimeToStart(t *testing.T) {
	for name, start := range map[string]func(*sim.Fleet){"added": func(f *sim.Fleet) { f.Resize(3) }, "restarted": (*sim.Fleet).Recreate} {
		for _, kubernetes := range []bool{true, false} {
			t.Run(name+"/"+strconv.FormatBool(kubernetes), func(t *testing.T) {
				fleet := soundFleet(2)
				fleet.Kubernetes, fleet.BootTime = kubernetes, 20*time.Minute
				p := examine(t, "node_unreachable", fleet)
				p.Step()
				start(p.Fleet)
				p.stays(15*time.Minute, "", recommend.Info)
				p.raises(time.Minute, map[string]recommend.Severity{"added": recommend.Warning, "restarted": recommend.Critical}[name])
			})
		}
	}
}
