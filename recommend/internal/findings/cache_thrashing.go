package findings

import (
	"fmt"
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// turnover follows how fast a full node replaces its cells.
type turnover struct {
	// since is when the present period began, with the counter at publishes. It is zero while the node has room.
	since     time.Time
	publishes uint64
	// started counts the cells that were started in the last whole period.
	started uint64
}

// turnoverSpan is the time in which a thrashing node starts over twice the cells
// that it holds. In simulations of celld's core, such nodes started 2.4 to 9.9 times as
// many, and calm ones at most 0.2 times.
const turnoverSpan = 10 * time.Minute

func (f *fleet) turnoverPeriod() time.Duration { return f.DownWindow / 2 }

func (t *turnover) note(f *fleet, node *poller.Node, restarted bool) {
	state := node.State
	if state == nil && !restarted {
		return
	}
	// A new deployment starts every cell again, and evicts none.
	if restarted || !isFull(node) || state.Swapping.Or(0) > 0 || !state.Publishes.IsKnown() {
		*t = turnover{}
		return
	}
	publishes := state.Publishes.Or(0)
	if t.since.IsZero() {
		*t = turnover{since: f.Now, publishes: publishes}
	} else if f.Lasted(t.since, f.turnoverPeriod()) {
		perSpan := float64(publishes-t.publishes) * float64(turnoverSpan) / float64(f.Now.Sub(t.since))
		*t = turnover{f.Now, publishes, uint64(min(perSpan, math.MaxInt32))}
	}
}

// isFull reports a node that must evict a cell, or soon shed some, to take another.
func isFull(node *poller.Node) bool {
	limit := node.Limits.MaxResidentCells.Or(0)
	return limit > 0 && node.State.Occupied >= limit-limit/20 || node.State.Headroom.Is(false) && node.State.Occupied > 0
}

// cacheThrashing reports full nodes that keep evicting cells to start others.
func cacheThrashing(f *fleet, _ suspicion) Finding {
	thrashing := f.suspects(func(s suspect) bool { return s.State != nil && s.turnover.started/2 > s.State.Occupied })
	if len(thrashing) == 0 {
		return Finding{}
	}
	worst := worstOf(thrashing, func(s suspect) uint64 { return s.turnover.started })
	found := Finding{
		Severity: Warning, Nodes: names(thrashing),
		Detail: words.Sentences(f.theseNodesAre(thrashing)+" full, and evicting cells to start others",
			fmt.Sprintf("%s holds %s, and starts %s every 10 minutes", worst.among(thrashing), words.Counted(worst.State.Occupied, "cell"), words.Number(worst.turnover.started)),
			"many requests wait for a cold start"),
		Fix: advise("add nodes, or give each node a higher cap and more memory, so that the cells in use all fit"),
	}
	if worst.Limits.IdleEviction.Is(true) {
		return found
	}
	// celld evicts from its emptiest isolate of 32 cells, which is also the one that new cells refill.
	found.Fix = Fix{Options: []Option{evictIdleCells()}, Otherwise: "Add nodes, so that more cells fit."}
	if limit := worst.Limits.MaxResidentCells.Or(0); limit > isolateCells && limit%isolateCells != 0 {
		found.Detail += " A cap that is not a multiple of 32 makes busy cells evict each other."
		found.Fix.Options = append(found.Fix.Options, set(CellCap, f.usableCap(limit)))
	}
	return found
}
