package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// facts is an [Assessment] with the detail that the later stages need. They only read it.
type facts struct {
	poll
	Assessment

	// The last poll was at lastPoll, and gap says whether polls were missed since.
	lastPoll time.Time
	gap      gap
	// watch is what the present unbroken run of polls has shown.
	watch watch
	load  Load
	guidance
	// rebased is true if a target or a limit changed at this poll, and tighter if a limit fell.
	rebased, tighter bool
	idleEvictionOff  bool

	// current is the Size or, while that is unknown, the nodes listed.
	current  int
	resize   resize
	reported *Resize
	change   change
	roll     roster.Roll
	// absent nodes are part of the size, and are not listed.
	absent int
	pause  pause
	drains drains

	needs []need
	// showing are the doubts that this poll raised.
	showing []*doubt
}

// assess works out what a poll shows. Each step reads only the facts above it.
func assess(m memory, p poll) (memory, *facts) {
	asked := m.request()
	f := &facts{poll: p, lastPoll: m.Seen, load: p.obs.Load(), idleEvictionOff: idleEvictionOff(p.obs)}
	f.guidance = guidanceOf(&p, f.idleEvictionOff)
	if f.gap = gapBefore(&p, &m); f.gap != noGap {
		m.watch = watch{since: p.Now} // Nothing is known of a fleet while nobody was watching it.
	}
	m.Seen = p.Now
	m.watch.basis, f.rebased, f.tighter = m.watch.basis.next(f)

	// How large is the fleet, and who is in it?
	f.Size, f.current = sizeOf(f, m.Size)
	f.resize = resizeOf(f, m.Size, m.change, asked)
	m.Size = f.Size.Else(m.Size)
	f.reported, m.Recorded = reportedResize(f, m.Recorded)
	m.change = m.after(f, &m.watch, asked)
	m.watch, f.roll, f.absent = m.watch.next(f, m.Awaited)
	f.watch = m.watch
	m.change = m.withJoiners(f)
	f.change = m.change
	f.pause = pauseOf(f)

	// What does it carry, and what can it carry?
	m.Baseline = measureBaseline(f, m.Baseline)
	f.Capacity = capacityOf(f)
	f.Movable, f.Carried = movableOf(f, m.Baseline), carriedOf(f)
	f.IdleEviction = declaredEviction(f.obs.Snapshot.Nodes)
	f.Harm = Harm{Shedding: f.roll.Shedding, Queueing: f.load.Queueing, Slow: isSlow(f)}
	f.drains = drainsOf(f)

	// How many nodes does that take, and would more of them help?
	m.Refilled = isRefilled(f, m.Refilled, asked)
	f.needs = measureSignals(f)
	m.Trials = nextTrials(f, m.Trials, m.Refilled)
	f.needs = withVerdicts(f, m.Trials)
	f.needs = withoutIdleCells(f, m.Refilled)

	f.showing, f.Doubts = doubtsOf(f)
	return m, f
}

// gap is a break in the run of polls.
type gap int

const (
	noGap gap = iota
	// briefGap is a restart of the exporter, across which open advice down is still trusted.
	briefGap
	// longGap is a longer restart, a suspended process or a stepped clock.
	longGap
)

// longestRestart is the longest restart that is a briefGap.
const longestRestart = time.Hour

func gapBefore(p *poll, m *memory) gap {
	elapsed, interval := p.Now.Sub(m.Seen), p.settings.PollInterval
	restarted := m.watch.since.IsZero()
	switch {
	case p.steppedBack:
		return longGap
	case restarted && elapsed <= longestRestart:
		return briefGap
	// Two missed polls, and a second for a busy host's scheduler.
	case restarted, interval > 0 && elapsed > interval*5/2+time.Second:
		return longGap
	}
	return noGap
}

// basis is what needs are counted against. Counts on different bases do not compare.
type basis struct {
	targets            Targets
	minimum            int
	cellCap, threshold poller.Optional[uint64]
}

// next returns this poll's basis, whether it differs, and whether a limit has fallen.
func (b basis) next(f *facts) (now basis, changed, tighter bool) {
	if f.load.Nodes == 0 {
		return b, false, false
	}
	now = basis{f.targets, f.settings.MinReplicas, f.load.CellCap, f.load.Threshold}
	if b == now || b == (basis{}) {
		return now, false, false
	}
	return now, true, smallest(now.cellCap, b.cellCap) != b.cellCap || smallest(now.threshold, b.threshold) != b.threshold
}
