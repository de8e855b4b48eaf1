package review

import (
	"cmp"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/plan"
)

// floors are those of the week after the period, since a size that the review approves lasts until the next one.
type floors []plan.Floor

// highest returns the first of the largest floors, or the zero floor if none has a size.
func (all floors) highest() (top plan.Floor) {
	for _, f := range all {
		if f.Size > top.Size {
			top = f
		}
	}
	return top
}

func (all floors) only(keep func(plan.Floor) bool) floors {
	return slices.DeleteFunc(slices.Clone(all), func(f plan.Floor) bool { return !keep(f) })
}

func (e *evidence) ofSchedule(f plan.Floor) bool {
	return f.OfSchedule(e.fleet.Profile.Settings.Strategy)
}

// byHand returns the floors that a person is asked for.
func (e *evidence) byHand() floors {
	return e.floors.only(func(f plan.Floor) bool { return !e.ofSchedule(f) })
}

// isDue reports whether live advice would ask for a floor now.
func (e *evidence) isDue(f plan.Floor) bool {
	if e.ofSchedule(f) {
		return f.Overlaps(e.to, e.to)
	}
	return f.Overlaps(e.to, e.to.Add(e.settings.LeadTime))
}

// nameFloors says what the coming week calls for. Of the weekly entries in nodes it names only the highest, and none of a schedule.
func (e *evidence) nameFloors(why *sentences) {
	all := e.byHand()
	var named []*calendar.Entry
	for _, f := range all {
		if !slices.Contains(named, f.Entry) && (!f.Entry.IsStep() || f.Entry == all.highest().Entry) {
			named = append(named, f.Entry)
			e.nameFloor(why, cmp.Or(all.only(func(other plan.Floor) bool { return other.Entry == f.Entry }).highest(), f))
		}
	}
}

func (e *evidence) nameFloor(why *sentences, f plan.Floor) {
	var hours string
	if f.From.After(e.to) {
		hours += " from " + e.moment(f.From)
	}
	if !f.Until.IsZero() {
		hours += " until " + e.moment(f.Until)
	}
	if f.Entry.IsStep() {
		hours = " on " + f.Entry.When()
	}
	if f.Size == 0 {
		why.add("The calendar expects %s%s%s. No limit or load is known to size that by.", f.Entry.Floor(), hours, f.Entry.Aside())
		return
	}
	why.add("The %s calls for %s%s%s.", e.origin(f), nodes(f.Size), hours, f.Entry.Aside())
	if f.Guessed {
		why.add("That carries %g times the highest load seen, as the usual load of those hours is not yet known.", f.Entry.Load)
	} else if f.Entry.Load > 0 {
		why.add("That carries %s of those hours.", f.Entry.Floor())
	}
}

func (e *evidence) origin(f plan.Floor) string {
	if e.ofSchedule(f) {
		return "schedule"
	}
	return "calendar"
}

// lastsTheWeek reports whether a floor is in force for all of the coming week.
func (e *evidence) lastsTheWeek(f plan.Floor) bool {
	end := e.to.Add(week)
	return e.isDue(f) && f.Overlaps(end, end)
}
