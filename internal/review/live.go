package review

import (
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// relateLiveAdvice explains any other size that a reader will meet in status or an alert.
func (e *evidence) relateLiveAdvice(s *standing, v verdict) {
	if up := e.openAdvice(recommend.ScaleUp); up != nil && v.decision == Grow {
		switch because := e.whyLiveAsks(up.To); {
		case up.To < v.size && v.size > s.needed && v.size > s.size.Or(0):
			s.why.add("Live advice asks for %d so far%s.", up.To, because)
		case up.To < v.size:
			s.why.add("Live advice asks for %d%s. That would do now, but the peak needs %d.", up.To, because, v.size)
		case up.To == s.needed:
			s.why.add("Live advice asks for %d too%s.", up.To, because)
		default:
			s.why.add("Live advice asks for %d now%s, so that is the size to approve.", up.To, because)
		}
	} else if v.decision == Grow && e.settling() != "" {
		s.why.add("Live advice keeps %s while %s settles, so wait for that before you add more.", nodes(e.fleet.Size), e.settling())
	}
	if down := e.openAdvice(recommend.ScaleDown); down != nil && onSchedule(&e.fleet) && e.fleet.Live.Reason == recommend.ReasonCalendar {
		s.why.add("Live advice asks for %d, because the schedule's last removal has not happened.", down.To)
	} else if down != nil && v.decision != Unknown {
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

// whyLiveAsks is a clause that gives a reason for live advice's size which the peak does not show, or "".
func (e *evidence) whyLiveAsks(size int) string {
	due := e.floors.only(e.isDue).highest()
	// Live advice sizes a floor by load from its own polls, so its size can differ a little from the review's.
	if due.Size >= size || due.Size > 0 && due.Entry.Load > 0 && e.fleet.Live.Reason == recommend.ReasonCalendar {
		return fmt.Sprintf(", because the %s calls for it%s", e.origin(due), due.Entry.Aside())
	}
	if strain := e.strain(&e.samples[len(e.samples)-1]); strain.lately != "" {
		return ", because the fleet " + strain.lately
	}
	return ""
}

// settling names the change of size that live advice is waiting on. It is empty outside a cooldown.
func (e *evidence) settling() string {
	if e.fleet.Live.Reason != recommend.ReasonCooldown {
		return ""
	}
	if resizes := e.recorded.Resizes; len(resizes) > 0 && resizes[len(resizes)-1].To > resizes[len(resizes)-1].From {
		return "the last addition"
	}
	return "the last change"
}

// whenToAdd is the words, if any, that say when in a headline.
func (e *evidence) whenToAdd() string {
	if change := e.settling(); change != "" {
		return " once " + change + " settles"
	}
	return e.now()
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
	if e.urgent() && e.settling() == "" {
		return " now"
	}
	return ""
}
