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
		return reading{unreadable: true, detail: "latency cannot be read: " + cmp.Or(measured.Problem, "there is no reading")}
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

// gauge is the reading of a level that says that a fleet is too small, and not by how much.
func (e *evaluation) gauge(level, target float64, detail func(side string) string) reading {
	if level > target {
		r := exactly(e.more(1), detail("above"))
		r.level = level
		return r
	}
	r := reading{detail: detail("within")}
	if level*float64(whole) > target*float64(retractShare) {
		r.toRetract = e.more(1)
	}
	if level*float64(whole) > target*float64(removeShare) {
		r.toRemove = e.current
	}
	return r
}
