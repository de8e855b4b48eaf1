package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// State is what the policy remembers of one fleet. The zero State is a fresh
// start. It is an immutable value, safe to keep and to share.
//
// As JSON it holds what must survive a restart: open advice and cooldowns.
// Windows are left out, and start again at the next poll.
type State struct {
	durable
	windows
	diagnosis diagnosis
}

// durable is the part of a State that survives a restart or a gap.
type durable struct {
	// seen is the time of the last poll, and size the fleet's size then.
	seen time.Time
	size poller.Optional[int]

	addition addition
	removal  removal
	holding  identity

	change change
	// lastNeeded is the scale-down window's peak at the last poll, and
	// beforeRemoval what it was at each recent removal.
	lastNeeded    int
	beforeRemoval peak
	undone        undone
	reliefs       []relief
	// refilled is true once a fleet with no idle eviction has had its one addition.
	refilled bool
	denial   denial
}

// windows is the part of a State that only an unbroken run of polls can vouch for.
type windows struct {
	started time.Time
	basis   basis
	members []member
	ready   int
	// upPolls and downPolls count the polls in each window.
	upPolls, downPolls tally
	// blindPolls counts the polls in a row for which the list of nodes was in doubt.
	blindPolls int
	// absentSince is since when fewer nodes have been listed than are desired.
	absentSince time.Time
	// seenWhole is true once there has been a poll that every node answered.
	seenWhole bool
	excess    excess
	calm      calm
}
