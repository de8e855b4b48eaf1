package review

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Decision is what a review asks of a person.
type Decision string

// The decisions.
const (
	Grow            Decision = "grow"
	RaiseMaximum    Decision = "raise_maximum" // The fleet needs more nodes than it may have.
	Fix             Decision = "fix"           // There is no size to change, but the fleet needs a person.
	Shrink          Decision = "shrink"
	ApproveSchedule Decision = "approve_schedule" // A schedule would cost less, or the one in force no longer serves.
	ChangeStrategy  Decision = "change_strategy"  // The planned strategy would cost less.
	Unknown         Decision = "unknown"
	Keep            Decision = "keep"
)

// NeedsDecision reports whether there is something for a person to do.
func (f *Fleet) NeedsDecision() bool { return f.Decision != Keep && f.Decision != Unknown }

// IsOffer reports whether the decision is to take up a fleet's [Offer].
func (d Decision) IsOffer() bool { return d == ApproveSchedule || d == ChangeStrategy }

// morePressing orders fleets by how much they need a person, then by decision, then by name.
func morePressing(a, b *Fleet) int {
	order := []Decision{Grow, RaiseMaximum, Fix, Shrink, ApproveSchedule, ChangeStrategy, Unknown, Keep}
	return cmp.Or(
		cmp.Compare(b.Attention, a.Attention), cmp.Compare(slices.Index(order, a.Decision), slices.Index(order, b.Decision)),
		a.ID().Compare(b.ID()), cmp.Compare(a.Recorded.Cluster, b.Recorded.Cluster),
	)
}

// Grounds are what a decision rests on.
type Grounds struct {
	// Need is the largest of the standing size, a floor that is due, and open advice, before any limit on the size.
	Need Need
	// Maximum is what the fleet's maximum must be raised to. Its Size is 0 if the maximum will do.
	Maximum Need
	// Ahead is the next floor that is above the size and not due yet. Its Size is 0 if there is none.
	Ahead plan.Floor
	// Advice is the live advice that is open, or nil.
	Advice *history.Advice
	// Findings are those that are open and not muted. Faults are those of them above info, the critical ones first.
	Findings, Faults []recommend.Finding
	// Seen is how much history the standing size rests on. New is true if there is none of the period's start to be had.
	Seen time.Duration
	New  bool
	// Outlook is nil until it has been worked out.
	Outlook *Outlook
	// Schedule is the one by which a scheduler or an autoscaler sets the size, or nil.
	Schedule calendar.Week

	// peak is the need of the peak at target. Its Size is 0 if the load could not be sized.
	peak Need
}

// advisedUp returns the size that open advice up asks for, or 0.
func (g *Grounds) advisedUp() int {
	if g.Advice == nil || g.Advice.Action != recommend.ScaleUp {
		return 0
	}
	return g.Advice.To
}

// Declined is a change that an entry of the fleet's calendar says no to.
type Declined struct {
	// Decision is what the review would ask for, and Size the size that it would name.
	Decision Decision                   `json:"decision"`
	Size     poller.Optional[int]       `json:"size"`
	Until    poller.Optional[time.Time] `json:"until"`
	Note     string                     `json:"note"`
}

// declined takes a size of 0 for a decision that names none.
func (e *evidence) declined(decision Decision, size int, by calendar.Span) *Declined {
	return &Declined{decision, knownIf(size > 0, size), knownIf(!by.Until.IsZero(), e.local(by.Until)), by.Entry.Note}
}

// decide finds the size that the fleet needs, limits it, and says what kind of decision that makes.
func (e *evidence) decide(f *Fleet) {
	g := &f.Grounds
	*g = Grounds{
		peak: e.sizer.peak(e.basis, recommend.ToAdd), Advice: e.openAdvice(), Schedule: e.fleet.Profile.Calendar().Only(e.ofSchedule).Week(),
		Outlook: e.outlook, Seen: e.observed(e.began, e.to), New: e.began.Sub(e.from) > e.period()/20,
	}
	g.Findings, g.Faults = e.openFindings()
	standing, known := e.standing(g.peak)
	f.StandingSize, f.StandingAtMost = knownIf(known, standing.Size), known && !e.fleet.Profile.IdleEviction.Is(true)
	if lost := e.lost(); lost != 0 {
		f.Decision, f.Steps, g.Need = Unknown, []fleet.Step{}, e.present(lost)
		return
	}

	g.Need = e.need(standing, g)
	size := e.limit(f, standing)
	e.offer(f, standing, size)
	e.classify(f, size)
	e.price(f, size)
	e.carryOut(f, size)
	f.Planning = e.planning(f, size)
	if i := slices.IndexFunc(e.floors, func(floor plan.Floor) bool { return floor.Size > size && !e.ofSchedule(floor.Entry) && !e.due(floor) }); i >= 0 {
		g.Ahead = e.floors[i]
	}
}

// forgotten is how long after its last poll a fleet's size is no longer known to be current.
const forgotten = time.Hour

// lost returns why the fleet's present state is unknown, or 0.
func (e *evidence) lost() Cause {
	switch {
	case e.fleet.Live.Removed:
		return Removed
	case e.to.Sub(e.fleet.Seen) > forgotten:
		return Unpolled
	}
	return 0
}

// need returns the largest of the standing size, a floor that is due, and open advice.
func (e *evidence) need(standing Need, g *Grounds) Need {
	need, current := standing, e.fleet.Size
	followsPlan := e.settings.Strategy == recommend.Planned && e.to.Sub(e.recorded.Samples[0].Start) >= warmUp
	switch {
	case standing.Cause == SizeUnknown:
		return standing
	case current == 0:
		return e.present(NoNodes)
	case g.Schedule != nil:
		need = e.present(OnSchedule)
	case followsPlan && need.Cause < Minimum && need.Size >= current:
		need = e.present(OnPlan)
	case need.Size < current && e.period() < day:
		need = e.present(UnderADay)
	case need.Size < current && e.settings.Strategy == recommend.Standing:
		// Whatever the period, live advice will not come down below the last week's peak.
		lastWeek := fleet.Between(e.recorded.Samples, e.to.Add(-week), e.to)
		need = largest(need, Need{Size: min(e.sizer.peak(lastWeek, recommend.ToRemove).Size, current), Cause: LastWeek})
	}
	if due := e.highestFloor(func(f plan.Floor) bool { return e.due(f) && !e.ofSchedule(f.Entry) }); due.Size > current {
		need = largest(need, due)
	}
	asked := Need{Size: g.advisedUp(), Cause: LiveAdvice}
	if e.urgent() { // Of two reasons for one size, harm is the better.
		return largest(asked, need)
	}
	return largest(need, asked)
}

// limit returns the size to go to, within the calendar's ceiling and the fleet's maximum. It notes what each of them held back.
func (e *evidence) limit(f *Fleet, standing Need) (size int) {
	g, current := &f.Grounds, f.Current
	if g.Need.Cause == SizeUnknown || g.Need.Cause == NoNodes {
		return current
	}
	size = g.Need.Size
	top := e.mostNeeded(g, standing)
	if ceiling, ok := e.fleet.Profile.Calendar().CeilingAt(e.to); ok {
		allowed := max(ceiling.Entry.AtMost, current)
		if wanted := max(size, e.heldBack().Size); wanted > allowed {
			f.Declined = e.declined(Grow, wanted, ceiling)
		}
		size, top.Size = min(size, allowed), min(top.Size, allowed)
	}
	if maximum := e.settings.MaxReplicas; maximum > 0 {
		// A fleet that is above its maximum comes down by the usual rules, unless a schedule sets its size.
		if top.Size > maximum && (top.Size > current || g.Schedule != nil && top.Cause != OnSchedule) {
			g.Maximum = top
		}
		size = min(size, max(maximum, current))
	}
	size = max(size, g.advisedUp()) // It has heeded both limits already, and may know of an exception.
	if g.Need.Cause == Calendar && g.Need.Instead > 0 && size == current && e.saysNo(g.Need.Floor) {
		f.Declined = e.declined(Shrink, g.Need.Instead, g.Need.Floor.Span)
	}
	return size
}

// mostNeeded returns the largest size that the coming week may call for, which the maximum must allow.
func (e *evidence) mostNeeded(g *Grounds, standing Need) Need {
	top := g.Need
	if standing.Cause <= Minimum {
		peak := g.peak
		if g.Schedule != nil { // Nodes may run fuller under a schedule.
			peak.Size = min(peak.Size, e.underSchedule())
		}
		top = largest(top, peak)
	}
	return largest(top, e.highestFloor(func(plan.Floor) bool { return true }), e.heldBack())
}

// heldBack returns the size that live advice would ask for, but for the maximum or a ceiling. Otherwise it is the zero need.
func (e *evidence) heldBack() Need {
	if live := &e.fleet.Live; live.Reason == recommend.ReasonAtMaximum || live.Reason == recommend.ReasonDeclined {
		return Need{Size: max(live.Required.Or(0), e.fleet.Size+1), Cause: LiveAdvice}
	}
	return Need{}
}

// highestFloor returns the highest of the floors that counts accepts. No floor asks for nodes that will not help.
func (e *evidence) highestFloor(counts func(plan.Floor) bool) (need Need) {
	for _, f := range e.floors {
		if f.Size > need.Size && counts(f) && !e.nodesWillNotHelp() {
			need = Need{Size: f.Size, Cause: Calendar, Floor: f}
		}
	}
	return need
}

// ofSchedule reports whether a scheduler, and not a person, is to carry a floor out.
func (e *evidence) ofSchedule(floor *calendar.Entry) bool {
	return (&plan.Floor{Span: calendar.Span{Entry: floor}}).OfSchedule(e.settings.Strategy)
}

// due reports whether live advice would ask a person for a floor now.
func (e *evidence) due(f plan.Floor) bool { return f.Overlaps(e.to, e.to.Add(e.settings.LeadTime)) }

// saysNo reports whether a floor is a person's decision to keep the present size.
func (e *evidence) saysNo(f plan.Floor) bool {
	return f.Entry.Nodes >= e.fleet.Size && !f.Entry.Weekly() && !f.IsEvent() && f.Overlaps(e.to, e.to)
}

// classify names the decision. Whether a fleet with no size to change needs a person is for the rule that the live pages use.
func (e *evidence) classify(f *Fleet, size int) {
	g, live := &f.Grounds, &e.fleet.Live
	condition := fleet.Condition{
		Reason: live.Reason, Urgent: e.urgent(), StaleList: live.SizeUnknown,
		Waiting: live.Action == recommend.Hold && len(live.Steps) > 0 && f.Declined == nil,
	}
	for _, fault := range g.Faults {
		condition.Findings = append(condition.Findings, fault.Severity)
	}
	unconfirmed := g.Schedule != nil && f.Schedule != nil && !f.Schedule.Kept && f.Declined == nil
	switch {
	case size > f.Current:
		f.Decision, condition.Action = Grow, recommend.ScaleUp
	case g.Maximum.Size > 0:
		f.Decision, condition.Action = RaiseMaximum, recommend.ScaleUp
	case size < f.Current:
		f.Decision, condition.Action = Shrink, recommend.ScaleDown
	case condition.Attention().NeedsPerson() || e.nodesWillNotHelp():
		f.Decision, condition.Waiting = Fix, true
	case f.Offer != nil && f.Offer.Strategy == recommend.Scheduled:
		f.Decision, condition.Action = ApproveSchedule, recommend.ScaleDown
	case f.Offer != nil:
		f.Decision, condition.Action = ChangeStrategy, recommend.ScaleDown
	case g.Need.Cause.Undecided() || unconfirmed:
		f.Decision = Unknown
	default:
		f.Decision = Keep
	}
	f.Attention = condition.Attention()
	f.Urgent = f.Attention == fleet.NeedsRescue
}

// price works out what the decision adds to the bill.
func (e *evidence) price(f *Fleet, size int) {
	g := &f.Grounds
	switch f.Decision {
	case ApproveSchedule, ChangeStrategy:
		f.CostChangePerMonth = f.Offer.CostChangePerMonth
		return
	case RaiseMaximum:
		// Nodes for a part of the week do not cost a month.
		floor, end := g.Maximum.Floor, e.to.Add(week)
		allWeek := g.Maximum.Cause != Calendar || e.due(floor) && floor.Overlaps(end, end)
		if g.Schedule != nil || !allWeek {
			return
		}
		size = g.Maximum.Size
	}
	if size != f.Current {
		f.CostChangePerMonth = f.monthlyCost(float64(size - f.Current))
	}
}

// urgent reports whether the fleet's users are being harmed now.
func (e *evidence) urgent() bool {
	if liveRecorded(&e.fleet.Fleet) {
		return e.fleet.Live.Urgent
	}
	advice := e.openAdvice()
	return e.samples[len(e.samples)-1].Shedding > 0 || advice != nil && advice.Urgent
}

func (e *evidence) openFindings() (all, faults []recommend.Finding) {
	bySeverity := map[recommend.Severity][]recommend.Finding{}
	for _, f := range e.findings {
		if f.Open && !f.Muted {
			finding := recommend.Finding{Code: f.Code, Severity: f.Severity, Detail: f.Detail, Remedy: f.Remedy, Command: f.Command}
			all, bySeverity[f.Severity] = append(all, finding), append(bySeverity[f.Severity], finding)
		}
	}
	return all, slices.Concat(bySeverity[recommend.Critical], bySeverity[recommend.Warning])
}

// carryOut sets the way to carry out a decision that takes the fleet to a size.
func (e *evidence) carryOut(f *Fleet, size int) {
	need := approve.Need{
		Owner: e.fleet.Profile.Owner, Request: fleet.Request{Namespace: e.fleet.Namespace, Fleet: e.fleet.Name, From: f.Current, To: size},
		Safe: e.fleet.Live.SafeSize, GateShut: e.gateShut(), Maximum: approve.Maximum{From: e.settings.MaxReplicas, To: f.Grounds.Maximum.Size},
		Findings: f.Grounds.Findings,
	}
	if f.Decision == Fix {
		need.Mend = f.Grounds.Faults
	}
	if f.Steps, f.Apply = approve.Steps(need); e.liveAsksTheSame(f, size) {
		f.Steps = e.fleet.Live.Steps // Those were made with more in view: the nodes, and what stands in their way.
	}
	f.Approve = knownIf(size != f.Current, size)
	if size < f.Current-1 {
		need.To = f.Current - 1
		_, f.FirstStep = approve.Steps(need)
	}
}

// liveAsksTheSame reports whether live advice has steps for this very decision.
func (e *evidence) liveAsksTheSame(f *Fleet, size int) bool {
	live, maximum := &e.fleet.Live, f.Grounds.Maximum.Size
	if len(live.Steps) == 0 || maximum > 0 && !live.Required.Is(maximum) {
		return false
	}
	switch f.Decision {
	case Grow:
		return live.Action == recommend.ScaleUp && live.Recommended.Is(size)
	case RaiseMaximum:
		return live.Reason == recommend.ReasonAtMaximum
	}
	return f.Decision == Fix && len(f.Grounds.Faults) == 0 && live.Action == recommend.Hold
}

// gateShut reports whether the readiness gate may be on, and a node sheds or lacked headroom in the last sample.
func (e *evidence) gateShut() bool {
	last := &e.samples[len(e.samples)-1]
	full := e.fleet.Live.Reason == recommend.ReasonShedding || last.Shedding > 0 ||
		slices.ContainsFunc(last.Doubts, func(d fleet.DoubtTime) bool { return d.Code == recommend.DoubtNoHeadroom })
	return full && !e.fleet.Profile.GateOff
}

// NextChange is the change that can be made at once: the whole of an addition, or the first of several removals.
func (f *Fleet) NextChange() *fleet.Change { return cmp.Or(f.FirstStep, f.Apply) }
