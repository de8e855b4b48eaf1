package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestThresholdTooHigh(t *testing.T) {
	fleet := soundFleet(2)
	fleet.Celld.MaxRSS = poller.Known(5500 * sim.MiB)
	p := examine(t, "threshold_too_high", fleet)
	p.staysClear(time.Minute)

	p.restartWith(func(c *sim.Celld) { c.MaxRSS = poller.Known(6 * sim.GiB) })
	f := p.raises(2*time.Minute, recommend.Warning, "100% of 6.0 GiB", "CELLD_MAX_RSS_MB=4915")
	p.restartWith(func(c *sim.Celld) {
		c.MaxRSS = poller.Known(sim.Bytes(p.figureIn(f, "CELLD_MAX_RSS_MB=<N>")) * sim.MiB)
	})
	p.clears(2 * time.Minute)

	p.restartWith(func(c *sim.Celld) { c.MaxRSS = poller.Known[sim.Bytes](0) })
	p.raises(2*time.Minute, recommend.Info, "never to shed")
}

func TestThresholdTooHighForATargetAboveTheHeadroomLine(t *testing.T) {
	for limit, severity := range map[uint64]recommend.Severity{0: recommend.Warning, 1000: recommend.Info} {
		p := examine(t, "threshold_too_high", sim.Config{Nodes: 2, Celld: sim.Celld{MaxResidentCells: limit}})
		p.Settings.Targets.Memory = 81
		p.raises(0, severity, "81% of the threshold", "memoryUtilization")
		p.Settings.Targets.Memory = 80
		p.staysClear(time.Minute)
	}
}
