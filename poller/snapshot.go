package poller

import "time"

// Snapshot is one fleet's nodes at one moment. Treat it as immutable.
type Snapshot struct {
	// Time is when the polls began.
	Time time.Time
	// Nodes are in the order of their targets.
	Nodes []Node
}

// Node is the result of polling one target. Exactly one of State and Failure is set.
type Node struct {
	Target
	State   *State
	Failure *Failure
	// Duration is how long the poll took.
	Duration time.Duration
	// LastSuccess is when the node last answered; zero if it never has.
	LastSuccess time.Time

	drain drainHint
	// suspect is true if the last request to the node failed.
	suspect bool
}
