package recommend

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// decideMemory is what decide remembers.
type decideMemory struct {
	open openAdvice
	// holding names the present hold.
	holding identity
	evidence
}

// evidence is what the recent polls, taken together, say for each direction.
type evidence struct {
	excess excess
	denial denial
	calm   calm
	doubts recentDoubts
	kept
	// provedSince is since when a removal has been proved safe at every poll, up to the last.
	provedSince time.Time
}

// situation is all that a decision is made from. Nothing writes to it.
type situation struct {
	*facts
	evidence
	// forbidding are the codes of the open findings that forbid a removal, muted or not.
	forbidding []Doubt
}

// decision is advice before it is put into words.
type decision struct {
	*situation
	open openAdvice

	identity
	action Action
	reason Reason
	size   int
}

// decide weighs a poll with the evidence so far, and says up, down or hold.
func decide(m decideMemory, f *facts, found []findings.Finding) (decideMemory, *decision) {
	s := &situation{facts: f}
	for _, finding := range found {
		if finding.ForbidsRemoval {
			s.forbidding = append(s.forbidding, Doubt(finding.Code))
		}
	}
	s.excess = m.excess.next(f)
	s.denial = m.denial.next(s)
	s.kept = m.kept.next(f, m.request(), m.calm.lastNeeded)
	s.calm = m.calm.next(f)
	if f.gap == noGap {
		s.provedSince, s.doubts = m.provedSince, m.doubts
	}
	s.doubts = s.doubts.next(f, takingPlannedStep(f, &m.open.down))

	d := &decision{situation: s, open: m.open.next(s)}
	remembered := s.evidence
	remembered.provedSince = f.Streak(s.provedSince, d.safeSize() < s.current)
	switch {
	case s.advisesUp(&d.open.up):
		d.open.up.identity = identify(f, d.open.up.identity, ScaleUp)
		d.identity, d.action, d.reason, d.size = d.open.up.identity, ScaleUp, d.open.up.reason, s.settings.Bound(max(d.open.up.size, s.obs.Calendar.floor()), s.current)
	case s.advisesDown(&d.open.down):
		d.identity, d.action, d.reason, d.size = d.open.down.identity, ScaleDown, ReasonUnderused, d.open.down.size
		if maximum := s.settings.MaxReplicas; maximum > 0 && s.current > maximum {
			d.reason = ReasonAboveMaximum
		} else if s.onSchedule() {
			d.reason = ReasonCalendar
		}
	default:
		d.identity, d.action, d.reason, d.size = identify(f, m.holding, Hold), Hold, d.holdReason(), s.current
		return decideMemory{d.open, d.identity, remembered}, d
	}
	return decideMemory{open: d.open, evidence: remembered}, d
}

// request returns what is being asked of people.
func (m *decideMemory) request() request {
	up := &m.open.up
	return request{size: up.size, urgent: up.urgent(), forLoad: up.size > 0 && up.reason != ReasonBelowMinimum && up.reason != ReasonCalendar || !m.excess.since.IsZero()}
}

// urgent reports whether the fleet's users are being harmed, or were within the scale-down window.
func (d *decision) urgent() bool {
	return d.urgentNow() || d.open.up.urgent() || slices.ContainsFunc(d.needs, func(n need) bool { return n.urgent && n.recurring })
}

// identity names advice for as long as it points one way.
type identity struct {
	id    string
	since time.Time
}

func identify(f *facts, known identity, action Action) identity {
	if known.id != "" {
		return known
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q %s %d", f.settings.Namespace, f.settings.Fleet, action, f.Now.UnixNano())
	return identity{fmt.Sprintf("%016x", hash.Sum64()), f.Now}
}
