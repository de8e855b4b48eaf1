package findings

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// climb follows the low point of a node's memory from period to period.
// Garbage and bursts raise the highs, and only what is never freed raises the lows.
type climb struct {
	// low is this period's so far. The climb began at from, and last rose to top.
	low, from, top footprint
	// leap is the largest rise, which a deployment alone could explain.
	leap uint64
	// rises counts the periods that raised top. The last was period number rose, of periods.
	rises, rose, periods int32
}

func (f *fleet) climbPeriod() time.Duration { return 2 * f.DownWindow }

func (c *climb) sample(state *poller.State) {
	if used := state.InUseBytes.Or(0); used > 0 && (c.low.bytes == 0 || used < c.low.bytes) {
		c.low = footprint{state.Occupied, used}
	}
}

func (c *climb) endPeriod() {
	low := c.low
	if low.bytes == 0 {
		return
	}
	c.low, c.periods = footprint{}, c.periods+1
	change := float64(low.bytes) / float64(max(c.top.bytes, 1))
	moreCells := float64(low.cells) > 1.1*float64(c.from.cells)+2
	levelled := c.periods > max(2*c.rose, 12)
	switch {
	case c.top.bytes == 0 || moreCells || change < 0.97 || levelled:
		*c = climb{from: low, top: low}
	case change > 1.02*max(float64(low.cells)/float64(max(c.top.cells, 1)), 1):
		c.leap = max(c.leap, low.bytes-c.top.bytes)
		c.top, c.rises, c.rose = low, c.rises+1, c.periods
	}
}

func (c *climb) grown() uint64 { return c.top.bytes - c.from.bytes }

// memoryGrowth reports nodes whose memory has climbed by a quarter, in several steps, with no more cells.
func memoryGrowth(f *fleet, _ suspicion) Finding {
	growing := f.suspects(func(s suspect) bool {
		c := &s.climb
		return c.rises >= 3 && c.leap <= c.grown()/2 && c.grown() >= max(c.from.bytes/4, 64*mebibyte, roster.MemoryLine(s.Limits).Or(0)/20)
	})
	if len(growing) == 0 {
		return Finding{}
	}
	worst := worstOf(growing, func(s suspect) uint64 { return s.climb.grown() })
	c := &worst.climb
	took := time.Duration(c.rose) * f.climbPeriod()
	clauses := []string{f.theseNodesAre(growing) + " gaining memory with no more cells",
		fmt.Sprintf("in %s, %s went from %s with %s to %s with %s", words.Duration(took), worst.among(growing),
			words.Bytes(c.from.bytes), words.Counted(c.from.cells, "cell"), words.Bytes(c.top.bytes), words.Number(c.top.cells))}
	if threshold := worst.Limits.Threshold().Or(0); threshold > c.top.bytes {
		left := float64(took) * float64(threshold-c.top.bytes) / float64(c.grown())
		clauses = append(clauses, "at that rate, it will refuse new cells in about "+words.Duration(time.Duration(left)))
	}
	return Finding{
		Severity: Warning, Nodes: names(growing), Detail: words.Sentences(clauses...),
		Fix: advise("look in the application for state that only grows", "a restart frees the memory for a while", "a new node would fill in the same way"),
	}
}
