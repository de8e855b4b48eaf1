package sim_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestAdviceIsFollowedAfterTheApproversDelay(t *testing.T) {
	for approval, want := range map[time.Duration]time.Duration{
		sim.AtOnce:       15 * time.Second,
		30 * time.Minute: 30*time.Minute + 15*time.Second,
		sim.Never:        time.Hour,
	} {
		// A fleet below its minimum gets advice on the first poll.
		loop := sim.Loop{Fleet: sim.New(capped(2, 100)), Settings: recommend.Settings{MinReplicas: 3}, Approval: approval}
		var short time.Duration
		for poll := range loop.Run(time.Hour) {
			if poll.Truth.Size < 3 {
				short += 15 * time.Second
			}
		}
		equal(t, "time below the minimum", short, want)
	}
}

func BenchmarkWeekOfTenNodesWithThePolicy(b *testing.B) {
	for b.Loop() {
		loop := sim.Loop{Fleet: sim.New(capped(10, 6000))}
		for range loop.Run(7 * 24 * time.Hour) {
			continue
		}
	}
}
