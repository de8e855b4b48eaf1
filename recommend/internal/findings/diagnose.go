package findings

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
)

// Memory is what the findings remember between polls. It is an immutable value.
type Memory struct {
	// started tells when the policy's windows have started again.
	started    time.Time
	suspicions []suspicion
	// vitals[i] is Input.Nodes[i].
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

// fleet is what a check looks at: this poll, and the memory as it is after it.
type fleet struct {
	*Input
	memory Memory
}

// Diagnose returns a poll's findings, most severe first, and the memory to pass in with the next.
func Diagnose(memory Memory, in *Input) (Memory, []Finding) {
	f := &fleet{in, memory}
	if !memory.started.Equal(in.WatchedSince) {
		f.memory = memory.restarted(in)
	}
	f.noteVitals()
	f.noteFootprints()

	var findings []Finding
	var suspicions []suspicion
	for _, c := range checks() {
		s := f.follow(c)
		if s.Code != "" {
			suspicions = append(suspicions, s)
		}
		if !s.raised {
			continue
		}
		if s.seenAt.Before(f.Now) {
			s.Detail = "This was last seen " + words.Duration(f.Now.Sub(s.seenAt)) + " ago. " + s.Detail
		}
		findings = append(findings, s.Finding)
	}
	f.memory.suspicions = suspicions
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Severity.rank(), a.Severity.rank()) })
	return f.memory, findings
}

// restarted forgets what was timed before time jumped. What was raised lingers
// from now, so that a stepped clock does not end it and start it again.
func (m Memory) restarted(in *Input) Memory {
	fresh := Memory{started: in.WatchedSince, periodSince: in.Now}
	for _, s := range m.suspicions {
		if s.raised {
			s.since, s.seenAt, s.severeAt = in.Now, in.Now, in.Now
			fresh.suspicions = append(fresh.suspicions, s)
		}
	}
	return fresh
}

// follow runs a check, and returns its suspicion after this poll.
func (f *fleet) follow(c check) suspicion {
	var s suspicion
	if c.moot != nil && c.moot(f) {
		return s
	}
	known := f.memory.suspicions
	if i := slices.IndexFunc(known, func(s suspicion) bool { return s.Code == c.code }); i >= 0 {
		s = known[i]
	}
	linger := c.linger.of(f.Input)
	if len(f.Nodes) == 0 { // An empty list is likelier a failed lookup than a cure.
		linger = f.DownWindow
	}

	shown := c.look(f, s)
	switch {
	case shown.Severity == "" && s.raised && f.Within(s.seenAt, linger):
		return s
	case shown.Severity == "":
		return suspicion{}
	case shown.Severity.rank() < s.Severity.rank() && s.raised && f.Within(s.severeAt, linger):
		shown.Severity = s.Severity
	default:
		s.severeAt = f.Now
	}
	shown.Code, shown.ForbidsRemoval = c.code, shown.ForbidsRemoval || !c.allowsRemoval
	s.Finding, s.since, s.seenAt = shown, f.Streak(s.since, true), f.Now
	s.raised = s.raised || f.Lasted(s.since, c.wait.of(f.Input))
	return s
}
