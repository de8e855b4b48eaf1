package review

import (
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Decision is what a review asks of a person.
type Decision string

// The decisions, most pressing first.
const (
	Grow         Decision = "grow"
	RaiseMaximum Decision = "raise_maximum" // The peak needs more nodes than the fleet may have.
	Shrink       Decision = "shrink"
	Fix          Decision = "fix" // There is no size to change, but a finding above info is open.
	Unknown      Decision = "unknown"
	Keep         Decision = "keep"
)

// forgotten is how long after its last poll a fleet's size is no longer known to be current.
const forgotten = time.Hour

func (e *evidence) decide(f *Fleet) {
	size := f.StandingSize.Or(f.Current)
	if e.brief() {
		size = max(size, f.Current)
	}
	if open := f.open(); open != nil && open.Action == recommend.ScaleUp && open.Recommended > max(size, f.Current) {
		size = open.Recommended
		f.Reason += fmt.Sprintf(" Advice to grow to %d is open: %s.", size, open.Summary)
	} else if open != nil && open.Action == recommend.ScaleDown && f.StandingSize.Or(0) > open.Recommended {
		f.Reason += fmt.Sprintf(" The open advice to shrink to %d suits the load of the moment, and not the peak.", open.Recommended)
	}
	switch {
	case e.to.Sub(f.LastSeen) > forgotten:
		f.Decision = Unknown
		f.Reason += fmt.Sprintf(" The fleet was last polled at %s, so its present size is unknown.", layout.Moment(f.LastSeen))
		return
	case f.Current == 0:
		f.Decision = Unknown
		f.Reason += " The fleet has no nodes now."
		return
	case size > f.Current:
		f.Decision = Grow
	case f.StandingSize.IsKnown() && slices.Max(e.needs) > size:
		f.Decision = RaiseMaximum
		return
	case size < f.Current:
		f.Decision = Shrink
	case f.hasOpen(recommend.Warning) || f.hasOpen(recommend.Critical):
		f.Decision = Fix
	case !f.StandingSize.IsKnown():
		f.Decision = Unknown
	default:
		f.Decision = Keep
	}
	if size == f.Current {
		return
	}
	request := apply.Request{Namespace: f.Namespace, Fleet: f.Name, From: f.Current, To: size}
	f.Approve, f.Apply = poller.Known(size), e.fleet.Profile.Owner.Change(request)
	if request.To = f.Current - 1; size < request.To {
		f.FirstStep = e.fleet.Profile.Owner.Change(request)
	}
}

// NeedsDecision reports whether there is something for a person to do.
func (f *Fleet) NeedsDecision() bool { return f.Decision != Keep && f.Decision != Unknown }

func (f *Fleet) rank() int {
	if f.NeedsDecision() && f.urgent() {
		return -1
	}
	return slices.Index([]Decision{Grow, RaiseMaximum, Shrink, Fix, Unknown, Keep}, f.Decision)
}

// urgent reports whether the service is being harmed now.
func (f *Fleet) urgent() bool {
	open := f.open()
	return open != nil && open.Urgent || f.hasOpen(recommend.Critical)
}

func (f *Fleet) hasOpen(severity recommend.Severity) bool {
	return slices.ContainsFunc(f.Findings, func(finding history.Finding) bool { return finding.Open && finding.Severity == severity })
}

// open returns the advice that still stands, or nil.
func (f *Fleet) open() *Recommendation {
	for i := range slices.Backward(f.Recommendations) {
		if f.Recommendations[i].Outcome == Open {
			return &f.Recommendations[i]
		}
	}
	return nil
}
