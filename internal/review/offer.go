package review

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// A strategy is offered if, on the fleet's own past, it saved leastSaving of the
// standing size's node-hours, with at most mostOverloaded minutes of overload a week.
const leastSaving, mostOverloaded = 0.1, 5

// Offer is a strategy that would cost less than one size, or a schedule to replace one that no longer serves.
type Offer struct {
	Strategy recommend.Strategy `json:"strategy"`
	// CostChangePerMonth is against the standing size or, for a fleet on a schedule, against that schedule.
	CostChangePerMonth poller.Optional[float64] `json:"costChangePerMonth"`
}

// Schedule is what the review makes of a weekly schedule for a fleet.
type Schedule struct {
	// Offered is true when there is a new schedule to approve, and Kept when the one in force still serves. With neither, Refusal says why.
	Offered bool    `json:"offered"`
	Kept    bool    `json:"kept"`
	Refusal Refusal `json:"-"`
	// Summary is the rest in words.
	Summary string `json:"summary"`
	// Steps are those of the schedule that is offered or kept, by the clocks of Timezone. With neither, they are null.
	Steps    calendar.Week `json:"steps"`
	Timezone string        `json:"timezone"`
	// BackTest scores the last BackTestWeeks, each under a schedule that was planned from the weeks before it.
	BackTest      *replay.Score `json:"backTest"`
	BackTestWeeks int           `json:"backTestWeeks"`
	// Saving is the share of the standing size's node-hours that the back-test saved.
	Saving poller.Optional[float64] `json:"saving"`
}

// Refusal is why no schedule is offered, as it follows "because". It is one of these, or else [Outlook.Untested].
type Refusal string

// The refusals.
const (
	OverMaximum Refusal = "the peak needs more nodes than the maximum"
	Unsettled   Refusal = "a schedule removes nodes, and no removal is known to be safe now"
	Irregular   Refusal = "the load is too irregular"
	SmallSaving Refusal = "it would save too little"
)

// schedule says whether the schedule in force still serves and, if not, whether there is one to offer.
func (e *evidence) schedule(f *Fleet, standing Need) *Schedule {
	o := e.outlook
	s := &Schedule{Timezone: e.fleet.Profile.Calendar().Location().String(), BackTest: o.BackTest, BackTestWeeks: o.BackTestWeeks}
	s.Saving, _ = f.Saving(o.BackTest)
	switch maximum := e.settings.MaxReplicas; {
	case o.BackTest == nil && !o.Schedule.Kept:
		s.Refusal = Refusal(o.Untested)
	case !f.StandingSize.IsKnown():
		s.Refusal = Unsettled
	case maximum > 0 && e.underSchedule() > maximum:
		s.Refusal = OverMaximum
	case o.Schedule.Kept:
		s.Kept, s.Steps = true, o.Schedule.Week
	case o.BackTest.OverloadedMinutes > mostOverloaded:
		s.Refusal = Irregular
	case s.Saving.Or(0) < leastSaving:
		s.Refusal = SmallSaving
	case e.unsettled(&f.Grounds, standing):
		s.Refusal = Unsettled
	default:
		s.Offered, s.Steps = true, o.Schedule.Week
	}
	return s
}

// unsettled reports whether a removal is in doubt, or live advice asks for nodes.
func (e *evidence) unsettled(g *Grounds, standing Need) bool {
	inDoubt := standing.Cause.IsDoubt() || g.Schedule == nil && e.doubtNow() != ""
	return inDoubt || e.nodesWillNotHelp() || g.advisedUp() > 0
}

// Saving returns the share of the standing size's node-hours that a score saved, and what that does to the bill.
func (f *Fleet) Saving(score *replay.Score) (share, costChange poller.Optional[float64]) {
	size := float64(f.StandingSize.Or(0))
	if score == nil || size == 0 {
		return share, costChange
	}
	return poller.Known(rounded(1-score.MeanNodes/size, 3)), f.monthlyCost(score.MeanNodes - size)
}

// underSchedule returns the fewest nodes on which a schedule carries the peak with nobody asked.
func (e *evidence) underSchedule() int {
	z := e.sizer
	z.targets = e.fleet.Settings().Targets.UnderSchedule()
	return z.peak(e.basis, recommend.ToAdd).Size
}

// offer finds the way to get back the nodes that one size costs: a schedule, which asks least of people, or else the planned strategy.
func (e *evidence) offer(f *Fleet, standing Need, size int) {
	o, g := e.outlook, &f.Grounds
	if o == nil {
		return
	}
	f.Schedule = e.schedule(f, standing)
	saved, costChange := f.Saving(o.Planned)
	sound := o.Replayed == week && o.Planned.OverloadedMinutes <= mostOverloaded && saved.Or(0) >= leastSaving
	decision := ApproveSchedule
	switch {
	case g.Schedule != nil && f.Schedule.Offered:
		f.Offer = &Offer{recommend.Scheduled, f.monthlyCost(f.Schedule.Steps.MeanSize() - g.Schedule.MeanSize())}
		return
	case g.Schedule != nil || size != standing.Size:
		return // One size is not what the fleet will be paying for.
	case f.Schedule.Offered:
		_, costChange = f.Saving(o.BackTest)
		f.Offer = &Offer{recommend.Scheduled, costChange}
	case sound && e.settings.Strategy != recommend.Planned && !e.unsettled(g, standing):
		f.Offer, decision = &Offer{recommend.Planned, costChange}, ChangeStrategy
	default:
		return
	}
	// An offer removes nodes, so the floor that declines a removal declines it too.
	if i := slices.IndexFunc(e.floors, e.saysNo); i >= 0 && size == f.Current {
		if f.Offer = nil; f.Declined == nil {
			f.Declined = e.declined(decision, 0, e.floors[i].Span)
		}
	}
}

// Planning is what the planned strategy would do for a fleet, whichever strategy it has.
type Planning struct {
	// Summary is the rest in words.
	Summary  string        `json:"summary"`
	Planned  *replay.Score `json:"planned"`
	Reactive *replay.Score `json:"reactive"`
	// Changes are those planned for the next week. They are null when there is no forecast.
	Changes []PlannedChange `json:"changes"`
}

// PlannedChange is a change of size to approve at a time.
type PlannedChange struct {
	At   time.Time `json:"at"`
	From int       `json:"from"`
	To   int       `json:"to"`
}

func (e *evidence) planning(f *Fleet, size int) *Planning {
	o := e.outlook
	if o == nil || !f.CurrentKnown {
		return nil
	}
	p := &Planning{Planned: o.Planned, Reactive: o.Reactive}
	// The plan never undoes an addition that the review asks for, and removes nothing in doubt.
	least := 0
	if size > f.Current || f.Decision == RaiseMaximum || f.Grounds.Need.Cause.IsDoubt() || e.doubtNow() != "" {
		least = size
	}
	if o.Plan != nil {
		p.Changes = e.changes(max(f.Current, least), least)
	}
	return p
}

// changes lay the calendar's floors over the forecast's plan, starting from some size.
func (e *evidence) changes(size, least int) []PlannedChange {
	times := []time.Time{e.to}
	for _, s := range e.outlook.Plan {
		times = append(times, s.From)
	}
	for _, floor := range e.floors {
		times = append(times, floor.From, floor.Until)
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return t.Before(e.to) || t.After(e.to.Add(week)) })
	slices.SortFunc(times, time.Time.Compare)

	changes, planned, coming := []PlannedChange{}, size, e.outlook.Plan
	for _, at := range times {
		for len(coming) > 0 && !coming[0].From.After(at) {
			planned, coming = coming[0].Size, coming[1:]
		}
		next := max(planned, least)
		if floor := e.highestFloor(func(f plan.Floor) bool { return f.Overlaps(at, at) }); floor.Size > 0 {
			next = max(next, e.settings.Bound(floor.Size, size))
		}
		if next != size {
			changes, size = append(changes, PlannedChange{At: e.local(at), From: size, To: next}), next
		}
	}
	return changes
}
