package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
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
	// maximum is what the fleet's maximum must be raised to, or 0.
	maximum int
	// passing is true when the size is for only part of the week, so that a month of it is not the cost.
	passing bool
}

// decide fills in the fleet's decision, and the way to carry it out.
func (e *evidence) decide(f *Fleet, s standing) {
	v := e.judge(&s)
	e.relateLiveAdvice(&s, v)
	if v.decision != Unknown && v.decision != Fix && !onSchedule(&e.fleet) && s.size.IsKnown() && v.size <= max(s.size.Or(0), s.needed) && !s.keptForFloor {
		e.suggestNodeSize(&s.why, e.sizer, max(s.size.Or(0), s.needed), (v.decision == Keep || v.decision == Shrink) && !s.doubted && !e.brief())
	}
	f.Decision, f.Headline, f.Reason, f.Steps = v.decision, v.headline, s.why.String(), append([]fleet.Step{}, e.steps(v)...)
	f.Urgent = f.NeedsDecision() && e.urgent()

	if v.size != f.Current && !v.passing {
		f.nodeChange = v.size - f.Current
		f.CostChangePerMonth = e.monthlyCost(float64(f.nodeChange))
	}
	if v.decision == Grow || v.decision == Shrink {
		owner := e.fleet.Profile.Owner
		f.Approve, f.Apply = poller.Known(v.size), approve.Change(owner, e.resize(v.size))
		if v.size < f.Current-1 {
			f.FirstStep = approve.Change(owner, e.resize(f.Current-1))
		}
	}
	if v.decision == Grow {
		f.floor = v.size
	} else if v.decision == RaiseMaximum || s.doubted || e.doubtNow() != "" {
		f.floor = f.Current
	}
}

// lost says in a few words, and explains, why the fleet's present state is unknown. Both are empty if it is known.
func (e *evidence) lost() (lack string, why sentences) {
	switch {
	case e.fleet.Live.Removed:
		why.add("The exporter stopped watching this fleet on %s. If that is a mistake, put the fleet back in the configuration.", e.moment(e.fleet.Seen))
		return "the fleet is no longer watched", why
	case e.to.Sub(e.fleet.Seen) > forgotten:
		why.add("The fleet was last polled on %s, so its present size is unknown. Check that the exporter is running.", e.moment(e.fleet.Seen))
		return "the fleet is not being polled", why
	}
	return "", nil
}

func (e *evidence) undecided(lack string) verdict {
	return verdict{decision: Unknown, size: e.fleet.Size, headline: "No decision: " + lack}
}

func (e *evidence) keep(headline string) verdict {
	return verdict{decision: Keep, size: e.fleet.Size, headline: headline}
}

func (e *evidence) judge(s *standing) verdict {
	current := e.fleet.Size
	switch lack, why := e.lost(); {
	case lack != "":
		if e.fleet.Live.Removed {
			s.why = nil
		}
		s.why = append(s.why, why...)
		return e.undecided(lack)
	case e.fleet.Live.SizeUnknown:
		return cmp.Or(e.fault(s), e.undecided(s.lack))
	case current == 0:
		s.why.add("The fleet has no nodes now.")
		return e.undecided("the fleet has no nodes")
	}

	size := s.size.Or(e.withinMaximum(s.needed))
	if !s.size.IsKnown() && s.needed <= current || e.brief() && size < current || e.nodesWillNotHelp() {
		size = current
	}
	if onSchedule(&e.fleet) {
		size = current
		e.sizeForSchedule(s)
	}
	if due := e.byHand().only(e.isDue).highest(); due.Size > current && !e.nodesWillNotHelp() {
		size = max(size, e.withinMaximum(due.Size))
	}
	if up := e.openAdvice(recommend.ScaleUp); up != nil {
		size = max(size, up.To)
	}
	raise := e.raiseMaximum(s, size)
	switch {
	case size > current:
		v := verdict{decision: Grow, size: size, maximum: raise.maximum, headline: fmt.Sprintf("Add %s%s: %d → %d", nodes(size-current), e.whenToAdd(), current, size)}
		if v.maximum > 0 {
			v.headline += fmt.Sprintf(", and raise the maximum to %d", v.maximum)
		}
		return v
	case raise.maximum > 0:
		return raise
	case onSchedule(&e.fleet):
		return cmp.Or(e.fault(s), e.scheduleVerdict(s))
	case size == current-1:
		return verdict{decision: Shrink, size: size, headline: fmt.Sprintf("Remove 1 node: %d → %d", current, size)}
	case size < current:
		return verdict{decision: Shrink, size: size, headline: fmt.Sprintf("Remove %s, one at a time: %d → %d", nodes(current-size), current, size)}
	case !s.size.IsKnown():
		return cmp.Or(e.fault(s), e.undecided(s.lack))
	}
	keep := "Keep " + nodes(current)
	if ahead := e.byHand().only(func(f plan.Floor) bool { return f.Size > current && !e.isDue(f) }); len(ahead) > 0 {
		s.why.add("Live advice will ask for the extra nodes %s before they are needed.", span(e.settings.LeadTime))
		keep += fmt.Sprintf(" until %s, when the calendar calls for %d", e.moment(ahead[0].From), ahead[0].Size)
	} else if s.doubted {
		keep += " for now"
	}
	return cmp.Or(e.fault(s), e.keep(keep))
}

// raiseMaximum returns the decision to raise the maximum of a fleet that is to have size nodes. It is
// the zero verdict if the peak, live advice and the calendar all fit.
func (e *evidence) raiseMaximum(s *standing, size int) verdict {
	maximum, needed := e.settings.MaxReplicas, 0
	if maximum == 0 {
		return verdict{}
	}
	// A fleet that is above its maximum comes down by the usual rules, unless a schedule sets its size.
	if s.needed > max(maximum, size) || s.needed > maximum && onSchedule(&e.fleet) {
		needed = s.needed
	}
	passing, top := onSchedule(&e.fleet), e.floors.highest()
	if top.Size > max(maximum, needed) && !e.nodesWillNotHelp() {
		if e.ofSchedule(top) {
			e.nameFloor(&s.why, top)
		}
		needed, passing = top.Size, passing || !e.lastsTheWeek(top)
	}
	live := max(e.fleet.Live.Required.Or(0), e.fleet.Size+1)
	if e.fleet.Live.Reason == recommend.ReasonAtMaximum && live > max(maximum, size, needed) {
		s.why.add("Live advice would ask for %s now%s.", nodes(live), e.whyLiveAsks(live))
		needed, passing = live, onSchedule(&e.fleet)
	}
	if needed == 0 {
		return verdict{}
	}
	s.why.add("But the fleet's maximum is %d.", maximum)
	return verdict{
		decision: RaiseMaximum, size: max(needed, e.fleet.Size), maximum: needed, passing: passing,
		headline: fmt.Sprintf("Raise the maximum%s: %d → %s", e.now(), maximum, nodes(needed)),
	}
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
		v.headline = "Fix " + faultInWords(faults[0].Code)
	case len(faults) > 1:
		v.headline = fmt.Sprintf("Fix %d faults, starting with %s", len(faults), faultInWords(faults[0].Code))
	case e.fleet.Live.Urgent && e.settling() != "":
		s.why.add("The fleet is overloaded. Live advice asks for no more nodes until %s has settled.", e.settling())
		v.headline = fmt.Sprintf("Watch the fleet: it is overloaded, and %s is still settling", e.settling())
	case e.fleet.Live.Urgent:
		s.why.add("The fleet is overloaded, and live advice has not asked for nodes yet.")
		v.headline = "Watch the fleet: it is overloaded"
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

func (e *evidence) resize(to int) fleet.Request {
	return fleet.Request{Namespace: e.fleet.Namespace, Fleet: e.fleet.Name, From: e.fleet.Size, To: to}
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
func (f *Fleet) nextChange() *fleet.Change { return cmp.Or(f.FirstStep, f.Apply) }
