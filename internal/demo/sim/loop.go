package sim

import (
	"cmp"
	"iter"
	"math"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

// The extremes of [Loop.Approval].
const (
	AtOnce time.Duration = 0
	Never  time.Duration = math.MaxInt64
)

// Loop runs the policy against a fleet, with a person who approves its advice.
// Its fields may be changed between polls.
type Loop struct {
	Fleet *Fleet
	// Settings reach the policy as they are, since its defaults depend on the fleet.
	// Their PollInterval is the time between polls. The default is 15s.
	Settings recommend.Settings
	// Approval is how long advice must point one way before it is followed, at its size then.
	Approval time.Duration
	// Amend, if set, edits each observation before the policy sees it, as to add a plan.
	Amend func(*recommend.Observation)
	// State is the policy's. Reset it to simulate a restart of the exporter.
	State recommend.State

	asked   recommend.Action
	askedAt time.Time
}

// Poll is one turn of a [Loop].
type Poll struct {
	Time        time.Time
	Observation recommend.Observation
	Advice      recommend.Recommendation
	// State is the policy's after this poll, and Truth the fleet's before any approval.
	State recommend.State
	Truth Truth
}

// Step polls the fleet, follows the advice if that is due, and runs the fleet until the next poll.
func (l *Loop) Step() Poll {
	settings := l.Settings
	settings.PollInterval = cmp.Or(settings.PollInterval, 15*time.Second)

	poll := Poll{Time: l.Fleet.Now(), Observation: l.Fleet.Observe(), Truth: l.Fleet.Truth()}
	if l.Amend != nil {
		l.Amend(&poll.Observation)
	}
	l.State, poll.Advice = recommend.Evaluate(settings, l.State, poll.Observation, poll.Time)
	poll.State = l.State
	l.approve(&poll.Advice, poll.Time)
	l.Fleet.Advance(settings.PollInterval)
	return poll
}

// Run yields each poll of the next d. The fleet may be changed between them.
func (l *Loop) Run(d time.Duration) iter.Seq[Poll] {
	return func(yield func(Poll) bool) {
		for end := l.Fleet.Now().Add(d); l.Fleet.Now().Before(end); {
			if !yield(l.Step()) {
				return
			}
		}
	}
}

func (l *Loop) approve(advice *recommend.Recommendation, now time.Time) {
	if advice.Action != l.asked {
		l.asked, l.askedAt = advice.Action, now
	}
	if size, ok := advice.Recommended.Get(); ok && advice.Action != recommend.Hold && now.Sub(l.askedAt) >= l.Approval {
		l.Fleet.Resize(size)
		l.asked = recommend.Hold
	}
}
