package roster

import (
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// A node with no idle eviction fills whatever its load, latches for about three seconds, drops
// a quarter of its cells and fills again. Only a latch that lasts this many polls, and this long, is harm.
const (
	lastingPolls = 3
	lastingLatch = 5 * time.Second
)

// Member is what is remembered of one node.
type Member struct {
	Name string
	// Joined is when it was first listed, and Since when its polls began to count.
	Joined, Since time.Time
	// Booting is true for a node that joined after the first poll and has not
	// answered yet. Added is true if it came with an addition.
	Booting, Added bool
	// Misses counts the polls in a row that it has not answered.
	Misses int
	// Dead is true while it has been silent so often that it is no capacity.
	Dead bool
	// Load is from its last answer. Heard is false until there has been one.
	Load  Load
	Heard bool
	// It has held the pressure latch since LatchedSince. Shedding is true while that shows that cells are refused.
	LatchedSince time.Time
	Shedding     bool
	// Starts is the cells that it starts in ten minutes. Turnover is those that it starts while it is full, for each that it holds.
	Starts, Turnover float64
	// EmptySince is since when it has held no cell.
	EmptySince time.Time

	// Restarted is true at a poll that shows a new process in place of an old one.
	Restarted bool
	// Fresh is true at the first answer of a process that was seen to start.
	Fresh bool

	// waits counts its polls with cells waiting for room in the scale-up window, and
	// silences its missed polls in the scale-down window.
	waits, silences window.Tally
	answeringSince  time.Time
	answeredAt      time.Time
	latchedAt       time.Time
	latchedPolls    int
	draining, full  bool
	// A restart shows as one of celld's counters going down, or the pod's count changing.
	publishes, stops uint64
	podRestarts      poller.Optional[uint64]
}

// next takes in the node's part of a poll. heard counts the polls in the
// scale-down window that any node answered.
func (m *Member) next(p *Poll, node *poller.Node, heard window.Tally) {
	state := node.State
	publishes, stops := m.publishes, m.stops
	m.noteProcess(node)
	// An added node that never answers stays booting. If it counted as dead, each
	// node that failed to start would ask for another.
	if m.Booting && (state != nil || !m.Added && p.Lasted(m.Since, LongestBoot)) {
		m.Booting, m.Since = false, p.Now
	}
	m.Misses++
	m.Shedding = false
	if state != nil {
		m.noteLatch(p, state)
		m.Misses, m.Heard, m.Load = 0, true, loadOf(node, p.WebSockets)
		m.EmptySince = p.Streak(m.EmptySince, state.Occupied == 0)
		m.noteStarts(p, node, m.publishes-min(publishes, m.publishes), m.stops > stops)
	} else if m.draining {
		m.Load = Load{} // It has handed its cells over, so they must not count twice.
	}
	m.waits = m.waits.Next(IsQueueing(node), p.Now, p.UpWindow)
	m.silences = m.silences.Next(state == nil && !m.Booting && p.Answered > 0, p.Now, p.DownWindow)
	// A node that has been back for a scale-up window is capacity again, before it could be a reason to add one.
	m.answeringSince = p.Streak(m.answeringSince, state != nil)
	m.Dead = m.silentForHalfWindow(p, heard) && !p.Lasted(m.answeringSince, p.UpWindow)
}

func (m *Member) noteLatch(p *Poll, state *poller.State) {
	latched := state.Shedding.Is(true)
	if m.latchedPolls++; latched {
		m.latchedAt = p.Now
	} else {
		m.latchedPolls = 0
	}
	m.LatchedSince = p.Streak(m.LatchedSince, latched)
	lasting := m.latchedPolls >= lastingPolls && p.Lasted(m.LatchedSince, lastingLatch)
	// A poll may catch a latch at its end, when the cells that could go have gone.
	cannotShed := state.Occupied == 0 || pinsMostOf(state, max(state.Occupied, m.Load.Cells))
	m.Shedding = latched && (p.LatchIsHarm || lasting || cannotShed)
}

// noteStarts averages the cells started since the last answer into the last five minutes or so.
func (m *Member) noteStarts(p *Poll, node *poller.Node, started uint64, stopped bool) {
	// A new deployment starts every cell again, maybe between two polls. The limit keeps that from looking like lasting turnover.
	const span, mostTurnover, surge = 10 * time.Minute, 10, 3
	state, elapsed := node.State, p.Now.Sub(m.answeredAt)
	// A poll may find a node with headroom just after it has shed, which leaves it at about three quarters of its threshold.
	nearThreshold := p.Threshold.IsKnown() && state.PressureBytes().Or(0) >= p.Threshold.Or(0)/10*7
	mayHaveShed := !p.EvictsIdleCells && stopped && nearThreshold && MayHaveFilled(state.Occupied, started)
	full := mayHaveShed || p.Within(m.latchedAt, span) || isFull(state, node.Limits.MaxResidentCells.Else(p.CellCap).Or(0))
	switch {
	case m.Restarted || m.answeredAt.IsZero():
		m.Starts, m.Turnover = 0, 0
	case elapsed > 0 && state.Swapping.Or(0) == 0:
		starts, turnover := float64(started)*float64(span)/float64(elapsed), 0.0
		if full || m.full {
			turnover = min(starts/float64(max(state.Occupied, 1)), mostTurnover)
		}
		weight := 1 - math.Exp(-2*float64(elapsed)/float64(min(p.DownWindow, span)))
		if starts > surge*m.Starts { // An average that was still catching up would hide the relief that an addition brings.
			m.Starts = starts
		}
		m.Starts, m.Turnover = m.Starts+weight*(starts-m.Starts), m.Turnover+weight*(turnover-m.Turnover)
	}
	m.answeredAt, m.full = p.Now, full
}

func (m *Member) noteProcess(node *poller.Node) {
	m.Restarted, m.Fresh = false, false
	if state := node.State; state != nil {
		publishes, stops := state.Publishes.Or(m.publishes), state.Stops.Or(m.stops)
		m.Restarted = publishes < m.publishes || stops < m.stops
		m.Fresh = m.Restarted || m.Booting
		m.publishes, m.stops, m.draining = publishes, stops, IsDraining(state)
	} else {
		m.Restarted = m.Heard && m.Misses == 0 && !m.draining && isDown(node)
	}
	if pod := node.Pod; pod != nil {
		m.Restarted = m.Restarted || m.podRestarts.Or(pod.Restarts) != pod.Restarts
		m.podRestarts = poller.Known(pod.Restarts)
	}
}

// silentForHalfWindow counts the part of the window from before a node was watched as answered.
func (m *Member) silentForHalfWindow(p *Poll, heard window.Tally) bool {
	if m.silences == nil {
		return false
	}
	watched := float64(min(p.Now.Sub(m.Since), p.DownWindow)) / float64(p.DownWindow)
	return 2*float64(m.silences.Since(m.Since))*watched >= float64(heard.Since(m.Since))
}
