package recommend

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// measureLatency asks for more nodes while the fleet's p95 is above its target.
func measureLatency(f *facts) reading {
	target, measured := f.targets.Latency, f.obs.Latency
	p95, known := measured.P95.Get()
	switch {
	case target <= 0 || measured.Idle:
		return reading{}
	case !known:
		return reading{unreadable: true}
	}
	r := gauged(f, float64(p95), float64(target))
	// Part of the data can show a need, but cannot show that there is none.
	r.unreadable = measured.Problem != ""
	if float64(p95)*stretchOnSurvivors(f)*float64(whole) > float64(target)*float64(ToRemove) {
		r.toRemove = max(r.toRemove, f.current)
	}
	return r
}

func isSlow(p *poll) bool {
	target := p.settings.Targets.Latency
	return target > 0 && p.obs.Latency.P95.Or(0) > target
}

// stretchOnSurvivors is how many times longer requests may take with one node
// fewer. Waits grow with the inverse of idle CPU, so near saturation latency is a cliff.
func stretchOnSurvivors(f *facts) float64 {
	crowding := float64(f.current) / float64(max(f.current-1, 1))
	busy, known := busyShare(f).Get()
	switch {
	case !known:
		return crowding
	case busy*crowding >= 1:
		return math.Inf(1)
	}
	return (1 - busy) / (1 - busy*crowding)
}

func describeLatency(f *facts, r *reading, t tense) string {
	target, measured := f.targets.Latency, f.obs.Latency
	switch {
	case target <= 0:
		return "off: no p95LatencyMs target is set"
	case measured.Idle:
		return "the fleet " + t.are(1) + " serving no requests"
	case r.unreadable && r.nodes == 0:
		return "latency cannot be read: " + cmp.Or(measured.Problem, "there is no reading")
	}
	clause := fmt.Sprintf("the p95 latency %s %s, which %[1]s %[3]s the %[4]s target",
		t.are(1), measured.P95.Or(0).Round(time.Millisecond/10), side(r.nodes > 0), target)
	if r.unreadable {
		clause += " (" + measured.Problem + ")"
	}
	return clause
}
