package sim

import (
	"cmp"
	"math"
	"time"
)

const (
	// hardShare of memory latches rss-hard, and each latch clears at clearShare of its line.
	hardShare  = 0.95
	clearShare = 0.8
	// slack is the memory that the allocator holds but does not use.
	slack = float64(8 * MiB)

	// On celld's decision core, a node that had to lose 42 cells lost 51, in 3 s.
	// Memory is freed after its cell has gone, so shedding overshoots.
	overshoot     = 1.2
	shedPerSecond = 17
)

// pressure is a node's last memory sample.
type pressure struct {
	inUse, rss, workingSet, current float64
	memoryLatch, hardLatch          bool
	headroom                        bool
	// excess is what must be freed for the latches to clear.
	excess float64
}

func (p *pressure) latched() bool { return p.memoryLatch || p.hardLatch }

// sheddingReason is empty when no latch is held.
func (p *pressure) sheddingReason() string {
	switch {
	case p.hardLatch:
		return "rss-hard"
	case p.memoryLatch:
		return "memory"
	}
	return ""
}

// lines returns where the two latches close. CELLD_MAX_RSS_MB=0 turns off both.
func (c *Celld) lines() (threshold, hard float64) {
	if c.MaxRSS.Is(0) {
		return math.Inf(1), math.Inf(1)
	}
	return float64(c.MaxRSS.Or(c.Memory * 4 / 5)), hardShare * float64(c.Memory)
}

// overhead is the memory in use that no eviction frees.
func (n *node) overhead(app *App) float64 {
	return float64(app.EmptyMemory+n.fault.ExtraMemory) + n.leaked + n.garbage
}

// cellsAtLatch is the number of residents that takes the node over either line.
func (n *node) cellsAtLatch(app *App) float64 { return n.cellsAt(1, app) }

// cellsAt is the number that takes it over a share of either.
func (n *node) cellsAt(share float64, app *App) float64 {
	threshold, hard := n.celld.lines()
	line := min(share*threshold, share*hard-slack-float64(app.PageCache))
	return math.Floor((line-float64(app.ActiveCache)-n.overhead(app))/float64(app.CellMemory)) + 1
}

func (n *node) samplePressure(now time.Time, app *App) {
	threshold, hard := n.celld.lines()
	n.inUse = n.overhead(app) + n.occupied()*float64(app.CellMemory)
	if n.inBurst(now) {
		n.inUse = max(n.inUse, min(threshold, float64(n.celld.Memory)-slack))
	}
	n.inUse = math.Ceil(n.inUse)
	n.rss = n.inUse + slack
	// The kernel reclaims cache before it lets a cgroup pass its limit.
	limit := max(float64(n.celld.Memory), n.rss)
	n.workingSet = min(n.rss+float64(app.ActiveCache), limit)
	n.current = min(n.workingSet+float64(app.PageCache), limit)

	ordinary := n.workingSet - slack
	overMemory, overHard := ordinary-clearShare*threshold, n.current-clearShare*hard
	n.memoryLatch = ordinary >= threshold || n.memoryLatch && overMemory > 0
	n.hardLatch = n.current >= hard || n.hardLatch && overHard > 0
	n.headroom = overMemory <= 0 && overHard <= 0
	n.excess = 0
	if n.memoryLatch {
		n.excess = overMemory
	}
	if n.hardLatch {
		n.excess = max(n.excess, overHard)
	}
}

func (n *node) inBurst(now time.Time) bool {
	every := n.fault.LatchEvery
	return every > 0 && now.Sub(n.started)%every >= every-n.fault.LatchFor
}

// cellsToClear is how many cells must go for the latches to clear.
func (n *node) cellsToClear(app *App) float64 { return math.Ceil(n.excess / float64(app.CellMemory)) }

// briefLatches are those of one step that cleared within it. A poll sees one only by chance.
type briefLatches struct {
	lasted time.Duration
	reason string
}

// shownShedding is the reason that a poll would find, or empty.
func (n *node) shownShedding() string {
	if n.caught {
		return cmp.Or(n.brief.reason, "memory")
	}
	return n.sheddingReason()
}

// shedBriefly latches, sheds and clears a node that has reached a line, and reports
// whether it did. A latch that cannot clear within the step is left to the next sample.
func (f *Fleet) shedBriefly(n *node, step time.Duration) bool {
	app := &f.config.App
	if !f.latchesBriefly(n) || n.latched() || n.inBurst(f.now) || n.occupied() < n.cellsAtLatch(app)-1 {
		return false
	}
	full := *n
	full.samplePressure(f.now, app)
	cells := min(overshoot*full.cellsToClear(app), n.evictable())
	lasted := n.brief.lasted + time.Duration(cells/shedPerSecond*float64(time.Second))
	if !full.latched() || cells < full.cellsToClear(app) || lasted > step {
		return false
	}
	f.shedFrom(n, cells)
	n.evicted = full.evicted // None of these evictions is still in flight.
	n.brief = briefLatches{lasted, full.sheddingReason()}
	return true
}

func (f *Fleet) latchesBriefly(n *node) bool {
	return n.stage == running && (n.celld.KeepIdle || f.config.BriefLatches)
}

// shedLatched walks down towards the line at which the latch clears.
func (f *Fleet) shedLatched(n *node, step time.Duration) {
	cells := n.cellsToClear(&f.config.App) + 1
	if f.latchesBriefly(n) {
		f.shedFrom(n, min(cells, shedPerSecond*step.Seconds()))
		return
	}
	active := n.active
	n.evict(min(cells, evictionsPerSecond*step.Seconds()))
	f.coldStarts += active - n.active // They start again at once, wherever there is room.
}

// shedFrom evicts cells under pressure. Those in use come back at their next request.
func (f *Fleet) shedFrom(n *node, cells float64) {
	active := n.active
	n.evict(cells)
	f.shed += active - n.active
}

func (f *Fleet) revisitShed(step time.Duration) {
	back := -f.shed * math.Expm1(-float64(step)/float64(f.config.App.Revisit))
	f.shed -= back
	f.coldStarts += back
}
