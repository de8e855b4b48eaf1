package recommend

import (
	"cmp"
	"slices"
	"time"
)

// diagnosis is what the findings remember between polls.
type diagnosis struct {
	// started tells when the policy's windows have started again.
	started    time.Time
	suspicions []suspicion
	// vitals[i] is Snapshot.Nodes[i].
	vitals []vitals
	// disturbedAt is the last poll at which a node came, went or restarted, or a rollout ran.
	disturbedAt time.Time
	// periodSince is the start of the period over which memory's low point is being taken.
	periodSince time.Time
	footprints  footprints
}

// suspicion is a fault that has shown lately. The zero suspicion is none.
type suspicion struct {
	Finding
	raised bool
	// It first showed at since, last at seenAt, and last at its present severity at severeAt.
	since, seenAt, severeAt time.Time
}

// alarming reports whether it is raised above [Info].
func (s suspicion) alarming() bool { return s.raised && s.Severity != Info }

// diagnose returns the findings, most severe first, and apart from them those that are muted.
func (e *evaluation) diagnose() (findings, muted []Finding) {
	findings, d := []Finding{}, &e.state.diagnosis
	if e.settings.SkipFindings {
		*d = diagnosis{}
		return findings, muted
	}
	if !d.started.Equal(e.state.started) {
		e.restartDiagnosis()
	}
	e.noteVitals()
	e.noteFootprints()

	var suspicions []suspicion
	for _, c := range checks() {
		s := e.follow(c)
		if s.Code != "" {
			suspicions = append(suspicions, s)
		}
		if !s.raised {
			continue
		}
		if s.seenAt.Before(e.now) {
			s.Detail = "as of " + span(e.now.Sub(s.seenAt)) + " ago, " + s.Detail
		}
		if slices.Contains(e.settings.MutedFindings, c.code) {
			muted = append(muted, s.Finding)
		} else {
			findings = append(findings, s.Finding)
		}
	}
	d.suspicions = suspicions
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Severity.rank(), a.Severity.rank()) })
	return findings, muted
}

// restartDiagnosis forgets what was timed before time jumped. What was raised
// lingers from now, so that a stepped clock does not end it and start it again.
func (e *evaluation) restartDiagnosis() {
	fresh := diagnosis{started: e.state.started, periodSince: e.now}
	for _, s := range e.state.diagnosis.suspicions {
		if s.raised {
			s.since, s.seenAt, s.severeAt = e.now, e.now, e.now
			fresh.suspicions = append(fresh.suspicions, s)
		}
	}
	e.state.diagnosis = fresh
}

// follow runs a check, and returns its suspicion after this poll.
func (e *evaluation) follow(c check) suspicion {
	var s suspicion
	known := e.state.diagnosis.suspicions
	if i := slices.IndexFunc(known, func(s suspicion) bool { return s.Code == c.code }); i >= 0 {
		s = known[i]
	}
	linger := c.linger.of(&e.settings)
	if e.load.Nodes == 0 { // An empty list is likelier a failed lookup than a cure.
		linger = e.settings.ScaleDown.Window
	}

	shown := c.look(e, s)
	switch {
	case shown.Severity == "" && s.raised && e.within(s.seenAt, linger):
		return s
	case shown.Severity == "":
		return suspicion{}
	case shown.Severity.rank() < s.Severity.rank() && s.raised && e.within(s.severeAt, linger):
		shown.Severity = s.Severity
	default:
		s.severeAt = e.now
	}
	shown.Code = c.code
	s.Finding, s.since, s.seenAt = shown, e.streak(s.since, true), e.now
	s.raised = s.raised || e.lasted(s.since, c.wait.of(&e.settings))
	return s
}
