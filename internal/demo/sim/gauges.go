package sim

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// RequestCPU is the CPU time that a request takes.
const RequestCPU = 5 * time.Millisecond

const (
	// activationTime and evictionTime turn a rate of cells into the number that a poll finds in flight.
	activationTime = 250 * time.Millisecond
	evictionTime   = 400 * time.Millisecond
	// idleLatency is the p95 on an idle node. It stretches as CPUs fill, which more nodes relieve.
	idleLatency = 40 * time.Millisecond
)

// gauges are what a poll finds in flight. They are drawn once a step, so that
// looking at a fleet never changes it.
type gauges struct {
	starting, waiting, evicting, swapping uint64
	// busyCPUs may exceed the CPUs that the node has.
	busyCPUs float64
	missed   bool
	// caught is true if the poll falls within a brief latch.
	caught bool
}

func (f *Fleet) sample(step time.Duration) {
	app, weights := &f.config.App, f.trafficWeights()
	// A rate too low to show in every poll shows in its share of them.
	inFlight := func(cells float64, each time.Duration) uint64 {
		return uint64(cells*float64(each)/float64(step) + f.random.Float64())
	}
	for _, n := range f.nodes {
		if n.stage == booting {
			continue
		}
		n.leaked += float64(app.LeakPerHour) * step.Hours()
		n.garbage = float64(app.MemoryNoise) * f.random.Float64()
		f.shedBriefly(n, step)
		if n.samplePressure(f.now, app); n.stage == running && n.rss > float64(n.celld.Memory) {
			f.crash(n, false) // The kernel kills it before any poll could see it over its limit.
			continue
		}

		n.gauges = gauges{
			starting: inFlight(n.admitted, activationTime),
			evicting: min(inFlight(n.evicted, evictionTime), n.evictionsAtOnce()),
			busyCPUs: f.requests * n.trafficShare(weights) * RequestCPU.Seconds(),
			missed:   f.random.Float64() < f.config.MissedPolls,
		}
		if n.brief.lasted > 0 && !n.latched() && f.random.Float64()*step.Seconds() < n.brief.lasted.Seconds() {
			n.caught, n.evicting = true, f.random.Uint64N(2)*n.evictionsAtOnce()
		}
		// Below its cap, only a latch keeps cells waiting. So a poll that finds a queue finds the latch too, if only at its end.
		n.caught = n.caught || n.queued >= 0.5 && n.stage == running && !n.latched() && !n.atCap()
		n.waiting = f.waiting(n)
		if f.now.Before(f.swappingUntil) {
			n.swapping = min(count(n.occupied()), 8)
			n.publishes += float64(n.swapping)
			n.stops += float64(n.swapping)
		}
	}
}

func (f *Fleet) waiting(n *node) uint64 {
	switch {
	case n.queued >= 0.5:
		// Each request waits out the deadline, behind those that an eviction is under way for.
		return n.evicting + uint64(math.Ceil(n.queued*deadline.Seconds()/f.config.App.Revisit.Seconds()))
	case !n.ready:
		return 0
	case n.latched() && n.dormant >= 1:
		return 1 // A dormant cell wakes on its owner, whatever room its peers have.
	case n.caught && n.dormant >= 1:
		return min(n.evicting, 1)
	case n.atCap():
		return n.evicting // Ordinary turnover: each cell waits for the one that it evicts.
	case f.random.Float64() < f.config.BriefWaits:
		return 1
	}
	return 0
}

func (n *node) evictionsAtOnce() uint64 {
	if n.stage == draining {
		return 128
	}
	return 4
}

// latency is the gateway's p95, with each node a single queue for its CPUs.
func (f *Fleet) latency() recommend.Latency {
	app, weights := &f.config.App, f.trafficWeights()
	if f.requests == 0 || weights == 0 {
		return recommend.Latency{Idle: true}
	}
	var stretch float64
	for _, n := range f.nodes {
		busy := min(n.busyCPUs/float64(n.celld.CPUs), 0.98)
		stretch += n.trafficWeight() / weights / (1 - busy)
	}
	p95 := app.BackendLatency + time.Duration(stretch*float64(idleLatency))
	return recommend.Latency{P95: poller.Known(p95.Round(time.Millisecond))}
}
