package roster

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend/internal/window"
)

// latchedPolls in a row show real shedding on a node with no idle eviction. Such
// a node fills whatever its load, latches for a few seconds, and fills again.
const latchedPolls = 3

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
	// Shedding is true while its pressure latch shows that cells are refused.
	Shedding bool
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
	latched         int
	draining        bool
	// A restart shows as one of celld's counters going down, or the pod's count changing.
	publishes, stops uint64
	podRestarts      poller.Optional[uint64]
}

// next takes in the node's part of a poll. heard counts the polls in the
// scale-down window that any node answered.
func (m *Member) next(p *Poll, node *poller.Node, heard window.Tally) {
	state := node.State
	m.noteProcess(node)
	// An added node that never answers stays booting. If it counted as dead, each
	// node that failed to start would ask for another.
	if m.Booting && (state != nil || !m.Added && p.Lasted(m.Since, LongestBoot)) {
		m.Booting, m.Since = false, p.Now
	}
	m.Misses++
	m.Shedding = false
	if state != nil {
		m.Misses, m.Heard, m.Load = 0, true, loadOf(state, p.WebSockets)
		m.EmptySince = p.Streak(m.EmptySince, state.Occupied == 0)
		if m.latched++; !state.Shedding.Is(true) {
			m.latched = 0
		}
		m.Shedding = m.latched >= latchedPolls || m.latched > 0 && !node.Limits.IdleEviction.Is(false)
	}
	m.waits = m.waits.Next(IsQueueing(node), p.Now, p.UpWindow)
	m.silences = m.silences.Next(state == nil && !m.Booting && p.Answered > 0, p.Now, p.DownWindow)
	// A node that has been back for a scale-up window is capacity again, before it could be a reason to add one.
	m.answeringSince = p.Streak(m.answeringSince, state != nil)
	m.Dead = m.silentForHalfWindow(p, heard) && !p.Lasted(m.answeringSince, p.UpWindow)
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
