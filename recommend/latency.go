package recommend

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// latency asks for one more node while the fleet's p95 is above its target.
func latency(e *evaluation) reading {
	target, measured := e.targets.Latency, e.obs.Latency
	p95, known := measured.P95.Get()
	switch {
	case target <= 0:
		return reading{detail: "off: no p95LatencyMs target is set"}
	case measured.Idle:
		return reading{detail: "the fleet is serving no requests"}
	case !known:
		return reading{
			detail:   "latency cannot be read: " + cmp.Or(measured.Problem, "there is no reading"),
			ifUnread: "point --prometheus-url at a Prometheus that has the metric, give the fleet a p95LatencyQuery, or remove its p95LatencyMs target",
		}
	}

	detail := func(side string) string {
		return fmt.Sprintf("p95 latency is %s, %s the %s target", p95.Round(time.Millisecond/10), side, target)
	}
	r := e.gauge(float64(p95), float64(target), detail)
	if float64(p95)*e.stretchOnSurvivors()*float64(whole) > float64(target)*float64(removeShare) {
		r.toRemove = max(r.toRemove, e.current)
	}
	return r
}

// stretchOnSurvivors is how many times longer requests may take with one node
// fewer. Waits grow with the inverse of idle CPU, so near saturation latency is a cliff.
func (e *evaluation) stretchOnSurvivors() float64 {
	crowding := float64(e.current) / float64(max(e.current-1, 1))
	busy, known := e.busyShare().Get()
	switch {
	case !known:
		return crowding
	case busy*crowding >= 1:
		return math.Inf(1)
	}
	return (1 - busy) / (1 - busy*crowding)
}
