package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Decision is what a review asks of a person.
type Decision string

// The decisions, most pressing first.
const (
	Grow            Decision = "grow"
	RaiseMaximum    Decision = "raise_maximum" // The fleet needs more nodes than it may have.
	Shrink          Decision = "shrink"
	ApproveSchedule Decision = "approve_schedule" // The fleet's schedule no longer serves, and a new one is offered.
	Fix             Decision = "fix"              // There is no size to change, but the fleet has a fault.
	Unknown         Decision = "unknown"
	Keep            Decision = "keep"
)

// forgotten is how long after its last poll a fleet's size is no longer known to be current.
const forgotten = time.Hour

// verdict is a decision, with the one size that it is about.
type verdict struct {
	decision Decision
	size     int
	headline string
}

// decide fills in the fleet's decision, and the way to carry it out.
func (e *evidence) decide(f *Fleet, s standing) {
	v := e.judge(&s)
	e.relateLiveAdvice(&s, v)
	if v.decision != Unknown && v.decision != Fix && !onSchedule(&e.fleet) && s.size.IsKnown() && v.size <= max(s.size.Or(0), s.needed) {
		e.suggestNodeSize(&s.why, e.sizer, max(s.size.Or(0), s.needed), (v.decision == Keep || v.decision == Shrink) && !s.doubted && !e.brief())
	}
	f.Decision, f.Headline, f.Reason, f.Steps = v.decision, v.headline, s.why.String(), append([]fleet.Step{}, e.steps(v)...)
	f.Urgent = f.NeedsDecision() && e.urgent()

	if f.nodeChange = v.size - f.Current; f.nodeChange != 0 {
		f.CostChangePerMonth = e.monthlyCost(float64(f.nodeChange))
	}
	if v.decision == Grow || v.decision == Shrink {
		owner := &e.fleet.Profile.Owner
		f.Approve, f.Apply = poller.Known(v.size), owner.Change(e.resize(v.size))
		if v.size < f.Current-1 {
			f.FirstStep = owner.Change(e.resize(f.Current - 1))
		}
	}
	if v.decision == Grow {
		f.floor = v.size
	} else if v.decision == RaiseMaximum || s.doubted || e.doubtNow() != "" {
		f.floor = f.Current
	}
}

func (e *evidence) judge(s *standing) verdict {
	current := e.fleet.Size
	undecided := func(lack string) verdict { return verdict{Unknown, current, "No decision: " + lack} }
	switch {
	case e.fleet.Live.Removed:
		s.why = nil
		s.why.add("The exporter stopped watching this fleet on %s. If that is a mistake, put the fleet back in the configuration.", e.moment(e.fleet.Seen))
		return undecided("the fleet is no longer watched")
	case e.to.Sub(e.fleet.Seen) > forgotten:
		s.why.add("The fleet was last polled on %s, so its present size is unknown. Check that the exporter is running.", e.moment(e.fleet.Seen))
		return undecided("the fleet is not being polled")
	case e.fleet.Live.SizeUnknown:
		return cmp.Or(e.fault(s), undecided(s.lack))
	case current == 0:
		s.why.add("The fleet has no nodes now.")
		return undecided("the fleet has no nodes")
	}

	size, needed := s.size.Or(e.withinMaximum(s.needed)), s.needed
	if !s.size.IsKnown() && needed <= current || e.brief() && size < current || e.nodesWillNotHelp() {
		size = current
	}
	if onSchedule(&e.fleet) {
		size, needed = current, 0
	}
	if up := e.openAdvice(recommend.ScaleUp); up != nil {
		size = max(size, up.To)
	}
	if e.fleet.Live.Reason == recommend.ReasonAtMaximum {
		needed = max(needed, e.fleet.Live.Required.Or(0), current+1)
	}
	maximum := e.settings.MaxReplicas
	overMaximum := maximum > 0 && needed > max(maximum, size)
	switch {
	case size > current:
		if overMaximum {
			s.why.add("The fleet's maximum is %d, so that is as far as it can grow.", maximum)
		}
		return verdict{Grow, size, fmt.Sprintf("Add %s%s: %d → %d", nodes(size-current), e.now(), current, size)}
	case overMaximum:
		if needed > s.needed {
			s.why.add("Live advice would ask for %s now%s.", nodes(needed), e.harmNow())
		}
		s.why.add("But the fleet's maximum is %d.", maximum)
		return verdict{RaiseMaximum, needed, fmt.Sprintf("Raise the maximum%s: %d → %s", e.now(), maximum, nodes(needed))}
	case onSchedule(&e.fleet):
		return cmp.Or(e.fault(s), e.scheduleVerdict(s))
	case size == current-1:
		return verdict{Shrink, size, fmt.Sprintf("Remove 1 node: %d → %d", current, size)}
	case size < current:
		return verdict{Shrink, size, fmt.Sprintf("Remove %s, one at a time: %d → %d", nodes(current-size), current, size)}
	case !s.size.IsKnown():
		return cmp.Or(e.fault(s), undecided(s.lack))
	case s.doubted:
		return cmp.Or(e.fault(s), verdict{Keep, current, "Keep " + nodes(current) + " for now"})
	}
	return cmp.Or(e.fault(s), verdict{Keep, current, "Keep " + nodes(current)})
}

// fault returns the decision to fix a fault, or the zero verdict if the fleet has none.
func (e *evidence) fault(s *standing) verdict {
	v, faults := verdict{decision: Fix, size: e.fleet.Size}, e.faults()
	switch {
	case e.nodesWillNotHelp():
		s.why.add("More nodes will not help this fleet, so the review asks for none.")
		v.headline = "Fix the cause of the overload: more nodes will not help"
	case e.fleet.Live.Reason == recommend.ReasonNoData:
		v.headline = "Find out why no node answers"
	case len(faults) == 1:
		v.headline = fmt.Sprintf("Fix the open finding %s", faults[0].Code)
	case len(faults) > 1:
		v.headline = fmt.Sprintf("Fix %d open findings, starting with %s", len(faults), faults[0].Code)
	case e.fleet.Live.Urgent:
		s.why.add("The fleet is overloaded now, and live advice is waiting before it asks for nodes.")
		v.headline = "See live advice now: the fleet is overloaded"
	default:
		return verdict{}
	}
	return v
}

// faults are the open findings above info that are not muted, the critical ones first.
func (e *evidence) faults() (faults []history.Finding) {
	for _, severity := range []recommend.Severity{recommend.Critical, recommend.Warning} {
		for _, f := range e.findings {
			if f.Open && !f.Muted() && f.Severity == severity {
				faults = append(faults, f)
			}
		}
	}
	return faults
}

// relateLiveAdvice explains any other size that a reader will meet in status or an alert.
func (e *evidence) relateLiveAdvice(s *standing, v verdict) {
	if up := e.openAdvice(recommend.ScaleUp); up != nil && v.decision == Grow {
		switch {
		case up.To < v.size:
			s.why.add("Live advice asks for %d, which would do now, but the peak needs %d.", up.To, v.size)
		case up.To > max(s.needed, s.size.Or(0)):
			s.why.add("But live advice asks for %d now%s, so that is the size to approve.", up.To, e.harmNow())
		default:
			s.why.add("Live advice asks for %d too%s.", up.To, e.harmNow())
		}
	}
	if down := e.openAdvice(recommend.ScaleDown); down != nil && v.decision != Unknown {
		switch {
		case down.To > v.size:
			s.why.add("Live advice asks for %d, which is the first step to %d.", down.To, v.size)
		case down.To < s.needed:
			s.why.add("Live advice says that %d would do now, but that is too few for the peak.", down.To)
		case down.To < v.size:
			s.why.add("Live advice says that %d would do now, but that may not last through the next peak.", down.To)
		}
	}
}

// harmNow is a clause that says how the fleet is failing its users, or "".
func (e *evidence) harmNow() string {
	if strain := e.strain(&e.samples[len(e.samples)-1]); strain != "" {
		return ", because the fleet has just " + strain
	}
	return ""
}

// urgent reports whether the service is being harmed now.
func (e *evidence) urgent() bool {
	if faults := e.faults(); len(faults) > 0 && faults[0].Severity == recommend.Critical {
		return true
	}
	if e.liveRecorded() {
		return e.fleet.Live.Urgent
	}
	return e.samples[len(e.samples)-1].Shedding > 0 ||
		slices.ContainsFunc(e.recorded.Advice, func(a history.Advice) bool { return a.Urgent && e.stands(&a) })
}

// now is the word that makes a headline urgent, if it should be.
func (e *evidence) now() string {
	if e.urgent() {
		return " now"
	}
	return ""
}

func (e *evidence) resize(to int) apply.Request {
	return apply.Request{Namespace: e.fleet.Namespace, Fleet: e.fleet.Name, From: e.fleet.Size, To: to}
}

// NeedsDecision reports whether there is something for a person to do.
func (f *Fleet) NeedsDecision() bool { return f.Decision != Keep && f.Decision != Unknown }

// Decisions returns the fleets that need a decision, the most pressing first.
func (r *Review) Decisions() []Fleet {
	if i := slices.IndexFunc(r.Fleets, func(f Fleet) bool { return !f.NeedsDecision() }); i >= 0 {
		return r.Fleets[:i]
	}
	return r.Fleets
}

func (f *Fleet) rank() int {
	order := []Decision{Grow, RaiseMaximum, Shrink, ApproveSchedule, Fix, Unknown, Keep}
	if f.Urgent {
		return slices.Index(order, f.Decision) - len(order)
	}
	return slices.Index(order, f.Decision)
}

// nextChange is the change that can be made at once: the whole of an addition, or the first of several removals.
func (f *Fleet) nextChange() *apply.Change { return cmp.Or(f.FirstStep, f.Apply) }
