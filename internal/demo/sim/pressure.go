package sim

import (
	"math"
	"time"
)

const (
	// hardShare of memory latches rss-hard, and each latch clears at clearShare of its line.
	hardShare  = 0.95
	clearShare = 0.8
	// slack is the memory that the allocator holds but does not use.
	slack = float64(8 * MiB)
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
	if every := n.fault.LatchEvery; every > 0 && now.Sub(n.started)%every >= every-n.fault.LatchFor {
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
