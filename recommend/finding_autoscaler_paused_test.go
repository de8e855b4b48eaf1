package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestAutoscalerPaused(t *testing.T) {
	p := examine(t, "autoscaler_paused", soundFleet(3))
	p.underAutoscaler(recommend.Autoscaler{Name: "scaledobjects.keda.sh/chat", Paused: true, Generated: true})
	p.Fleet.Report("", recommend.PhasePending)
	p.once(recommend.Info)
	p.stays(15*time.Minute, "", recommend.Info)
	p.raises(0, recommend.Warning, "scaledobjects.keda.sh/chat is paused", "Pending")
	p.Amend = nil
	p.Fleet.Report("", recommend.PhaseReady)
	p.clears(10 * time.Minute)
}

func TestAutoscalerPausedByARolloutIsAnAlarmOnlyWhenNodesAreNeeded(t *testing.T) {
	p := examine(t, "autoscaler_paused", soundFleet(3))
	p.underAutoscaler(recommend.Autoscaler{Paused: true})
	p.Fleet.Report("", recommend.PhaseRollingOut)
	p.stays(time.Hour, "", recommend.Info)
	p.Fleet.ChangeApp(func(a *sim.App) { a.Demand = sim.Flat(2500) })
	p.raises(3*time.Minute, recommend.Warning, "needs 4")
}
