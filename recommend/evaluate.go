// Package recommend says how large a celld fleet should be, and why.
//
// It is pure. [Evaluate] takes a fleet's settings, the state that it returned
// last time, an observation and the time; it does no I/O, reads no clock, and
// changes none of its arguments. The same inputs give the same advice, in a
// daemon or in a replay.
package recommend

import (
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
)

// Evaluate gives the advice for one poll, and the state to pass in with the next.
func Evaluate(settings Settings, previous State, obs Observation, now time.Time) (State, Recommendation) {
	e := evaluation{settings: settings.WithDefaults(), state: previous, obs: &obs, now: now.Round(0)}
	recommendation := e.run()
	return e.state, recommendation
}

// EvaluateOnce gives advice from a single poll. With no past to go on, it skips
// the scale-up window and never advises down.
func EvaluateOnce(settings Settings, obs Observation, now time.Time) Recommendation {
	e := evaluation{settings: settings.WithDefaults(), obs: &obs, now: now.Round(0), once: true}
	e.settings.ScaleUp.Window = 0
	recommendation := e.run()
	recommendation.Summary += " (from one poll, which skips the scale-up window and never advises down)"
	return recommendation
}

// evaluation is the work on one poll. Its state starts as a copy of the
// previous one, whose slices are replaced and never written to.
type evaluation struct {
	settings Settings
	obs      *Observation
	now      time.Time
	once     bool
	state    State

	lastPoll time.Time
	load     Load
	current  int
	targets  Targets
	resized  *Resize
	roll     roll
	needs    []need
	pause    pause
}

// decision is advice before it is dressed as a Recommendation.
type decision struct {
	identity
	action  Action
	reason  Reason
	size    int
	summary string
}

func (e *evaluation) run() Recommendation {
	e.load, e.current = e.obs.Load(), e.obs.Size()
	e.targets = e.targetsInForce()

	e.noteTime()
	e.noteBasis()
	e.noteSize()
	e.noteMembers()
	e.noteJoiners()
	e.noteAbsent()
	e.measureSignals()
	e.noteRelief()
	e.discountUnevicted()
	e.notePause()
	e.noteDoubts()
	e.updateAddition()
	e.updateRemoval()

	recommendation := e.dress(e.decide())
	recommendation.Findings, recommendation.Muted = e.diagnose()
	return recommendation
}

func (e *evaluation) decide() decision {
	advice, ok := e.adviseUp()
	if !ok {
		advice, ok = e.adviseDown()
	}
	if !ok {
		return e.hold()
	}
	e.state.holding = identity{}
	return advice
}

func (e *evaluation) dress(d decision) Recommendation {
	r := Recommendation{
		ID: d.id, Since: d.since.UTC().Truncate(time.Second),
		Namespace: e.settings.Namespace, Fleet: e.settings.Fleet,
		Action: d.action, Reason: d.reason, Summary: d.summary,
		Urgent:  e.urgentNow() || e.state.addition.urgent() || e.harmKeepsReturning(),
		Current: e.current,
		Blocked: e.blocked(d),
		Signals: make([]Signal, len(e.needs)),
		Load:    e.load, Targets: e.targets, Resized: e.resized,
	}
	r.Headline, r.Doubts, r.SafeSize = string(d.action), []Doubt{}, e.current
	r.Assessment = Assessment{
		Size: e.state.size, Movable: e.load.movable(), Capacity: e.load.capacity(),
		Harm: Harm{e.load.Shedding, e.load.Queueing, e.targets.Latency > 0 && e.obs.Latency.P95.Or(0) > e.targets.Latency},
	}
	r.Assessment.Capacity.Routers, r.Assessment.Capacity.Dead = e.roll.routers, e.roll.dead
	for _, s := range e.state.calm.sightings {
		doubt := Doubt(s.hold)
		if s.hold == ReasonStabilizing {
			doubt = DoubtRollout
		}
		if r.Doubts = append(r.Doubts, doubt); s.at.Equal(e.now) {
			r.Assessment.Doubts = append(r.Assessment.Doubts, doubt)
		}
	}
	if e.load.Answered > 0 {
		r.Recommended = poller.Known(d.size)
		if e.settings.Strategy == Planned && !e.planned() {
			r.Summary += "; " + e.need(ReasonForecast).detail
		}
	}
	if d.action == ScaleDown {
		r.Removes = e.nextRemoved()
	}
	for i := range e.needs {
		n := &e.needs[i]
		r.Signals[i] = Signal{Name: n.name, Detail: n.detail}
		if n.nodes > 0 {
			r.Signals[i].Required = poller.Known(n.nodes)
			r.Required = poller.Known(max(r.Required.Or(0), n.nodes))
		}
	}
	return r
}
