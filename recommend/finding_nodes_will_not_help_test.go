package recommend_test

import (
	"slices"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestNodesWillNotHelpANodeThatShedsWithNoCells(t *testing.T) {
	fleet := soundFleet(2)
	fleet.Celld.MaxRSS, fleet.App.Demand = poller.Known(32*sim.MiB), sim.Flat(0)
	p := examine(t, "nodes_will_not_help", fleet)
	p.once(recommend.Critical, "no cells")
	p.staysClear(2 * time.Minute)
	f := p.raises(0, recommend.Critical, "48 MiB when empty")
	p.restartWith(func(c *sim.Celld) {
		c.MaxRSS = poller.Known(sim.Bytes(p.figureIn(f, "CELLD_MAX_RSS_MB=<N>")) * sim.MiB)
	})
	p.clears(3 * time.Minute)
}

func TestNodesWillNotHelpIsNotSaidOfANodeThatShedsWithCells(t *testing.T) {
	fleet := soundFleet(2)
	fleet.App.CellMemory = 12 * sim.MiB
	p := examine(t, "nodes_will_not_help", fleet)
	p.staysClear(time.Hour)
	if advice := p.Step().Advice; advice.Action != recommend.ScaleUp || !advice.Urgent {
		t.Errorf("want urgent advice up, got %s", advice.Summary)
	}
}

func TestNodesWillNotHelpDoesNotPageForAMinuteOfWaits(t *testing.T) {
	l := newTimeline(t, 2, 0)
	l.settings.SkipFindings, l.limits.MaxRSSBytes = false, poller.Known[uint64](512*mebibyte)
	l.memory(400)
	l.skip(5 * time.Minute)
	l.nodes[0].CapacityWaiting = poller.Known[uint64](3)
	l.skip(time.Minute)
	l.next("scale_up queueing 3!")
	i := slices.IndexFunc(l.last.Findings, func(f recommend.Finding) bool { return f.Code == "nodes_will_not_help" })
	if i < 0 || l.last.Findings[i].Severity != recommend.Warning {
		t.Errorf("want a warning about the nodes' own memory, got %+v", l.last.Findings)
	}
}

func TestNodesWillNotHelpIsOneIncidentThoughTheLatchComesAndGoes(t *testing.T) {
	p := examine(t, "nodes_will_not_help", soundFleet(6))
	p.Approval, p.Settings.MinReplicas = sim.AtOnce, 6
	p.Fleet.SetFault(0, sim.Fault{LatchEvery: 5 * time.Minute, LatchFor: 20 * time.Second})
	p.raises(time.Hour, recommend.Warning, "two additions") // A latch of 20 seconds is no reason to page.
	p.stays(2*time.Hour, recommend.Warning)
	p.Fleet.SetFault(0, sim.Fault{})
	p.clears(15 * time.Minute)
}
