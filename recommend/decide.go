package recommend

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// situation is all that a decision is made from. Nothing writes to it.
type situation struct {
	*measured
	windows
	kept
	heldBack heldBack
	// forbidding are the codes of the open findings that forbid a removal, muted or not.
	forbidding []Doubt
}

// decision is advice before it is put into words.
type decision struct {
	*situation
	open openAdvice

	identity
	action  Action
	reason  Reason
	advised int
}

// decide weighs a poll with the evidence so far, and says up, down or hold.
func decide(m memory, f *measured, found []findings.Finding) (memory, *decision) {
	s := &situation{measured: f, windows: m.watch.windows.next(f, &m.Down), kept: m.kept.next(f, m.Needed)}
	for _, finding := range found {
		if finding.ForbidsRemoval {
			s.forbidding = append(s.forbidding, Doubt(finding.Code))
		}
	}
	s.heldBack = m.HeldBack.next(s)

	d := &decision{situation: s, open: m.openAdvice.next(s)}
	hold := identity{}
	switch {
	case s.advisesUp(&d.open.Up):
		d.open.Up.identity = identify(f, d.open.Up.identity, ScaleUp)
		d.identity, d.action, d.reason = d.open.Up.identity, ScaleUp, d.open.Up.Reason
		d.advised = s.allowed(max(d.open.Up.Size, s.obs.Calendar.floor()), s.current)
	case s.advisesDown(&d.open.Down):
		d.identity, d.action, d.reason, d.advised = d.open.Down.identity, ScaleDown, s.reasonForDown(), d.open.Down.Size
	default:
		hold = identify(f, m.Hold, Hold)
		d.identity, d.action, d.reason, d.advised = hold, Hold, d.holdReason(), s.current
	}

	m.openAdvice, m.Hold, m.HeldBack, m.kept, m.Needed = d.open, hold, s.heldBack, s.kept, s.peak.Value()
	m.watch.windows = s.windows
	m.watch.provedSince = f.Streak(s.provedSince, d.safeSize() < s.current)
	return m, d
}

func (w windows) next(f *measured, open *removal) windows {
	w.excess = w.excess.next(f)
	w.doubts = w.doubts.next(f, takingPlannedStep(f, open))
	if w.steadySince.IsZero() || f.rebased || f.resize.kind != unchanged {
		w.steadySince = f.Now
	}
	// Load that was counted in larger nodes may need all that there are.
	w.peak = w.peak.Next(max(f.nodesToRemove(), when(f.tighter, f.current)), f.Now, f.settings.ScaleDown.Window)
	return w
}

// urgent reports whether the fleet's users are being harmed, or were within the scale-down window.
func (d *decision) urgent() bool {
	return d.urgentNow() || d.open.Up.urgent() || slices.ContainsFunc(d.needs, func(n need) bool { return n.urgent && n.recurring })
}

// identity names advice for as long as it points one way.
type identity struct {
	ID    string    `json:"id,omitzero"`
	Since time.Time `json:"since,omitzero"`
}

func identify(f *measured, known identity, action Action) identity {
	if known.ID != "" {
		return known
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q %s %d", f.settings.Namespace, f.settings.Fleet, action, f.realTime.UnixNano())
	return identity{fmt.Sprintf("%016x", hash.Sum64()), f.realTime}
}
