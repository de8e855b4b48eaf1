package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestGracePeriodShort(t *testing.T) {
	p := examine(t, "grace_period_short", soundFleet(2))
	give := func(grace time.Duration, drain poller.Optional[time.Duration]) {
		p.amendNodes(func(n *poller.Node) { n.Pod.GracePeriod, n.Pod.DrainTime = poller.Known(grace), drain })
	}
	give(30*time.Second, poller.Optional[time.Duration]{})
	f := p.raises(0, recommend.Warning, "given 30 seconds to stop", "may take 40 seconds")
	give(time.Duration(p.figureIn(f, "terminationGracePeriodSeconds to <N>"))*time.Second, poller.Optional[time.Duration]{})
	p.staysClear(time.Minute)
	give(30*time.Second, poller.Known(30*time.Second))
	p.staysClear(time.Minute)
	give(time.Minute, poller.Known(2*time.Minute))
	p.raises(0, recommend.Warning, "to 140")
	p.amendNodes(func(n *poller.Node) { n.Pod = &poller.Pod{Ready: true} })
	p.staysClear(time.Minute)
}
