package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestSignalUnreadable(t *testing.T) {
	p := examine(t, "signal_unreadable", soundFleet(3))
	outage := func(obs *recommend.Observation) { obs.Latency = recommend.Latency{Problem: "connection refused"} }
	p.Amend = outage
	p.staysClear(5 * time.Minute) // No target is set.

	p.Settings.Targets.Latency = 250 * time.Millisecond
	p.once(recommend.Warning, "connection refused")
	p.staysClear(90 * time.Second)
	p.Amend = func(obs *recommend.Observation) { obs.Latency = recommend.Latency{Idle: true} }
	p.staysClear(5 * time.Minute)

	p.Amend = outage
	p.raises(2*time.Minute, recommend.Warning, "connection refused", "--prometheus-url", "no removal")
	p.Amend = nil
	p.clears(2 * time.Minute)
}

func TestSignalUnreadableIsOneFindingForSeveralSignals(t *testing.T) {
	p := examine(t, "signal_unreadable", soundFleet(3))
	p.Settings.Targets.CPU = 70
	p.amendNodes(func(n *poller.Node) { n.State = &poller.State{Occupied: 500, Shedding: poller.Known(false)} })
	p.raises(2*time.Minute, recommend.Warning, "reports its memory", "reported no CPU", "cpuPercent")
}
