package pages

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

const overdueHeadline = "The exporter has stopped polling this fleet"

// overdue reports whether a fleet's last poll is too old to advise from, though the daemon still serves pages.
func overdue(view *fleet.View, now time.Time) bool {
	return now.Sub(view.Observation.Snapshot.Time) > 3*view.Spec.Settings.PollInterval+time.Minute
}

// needsPerson reports whether a fleet has a change to approve, or a fault that will not mend itself.
func needsPerson(view *fleet.View, now time.Time) bool {
	advice := &view.Advice
	return slices.Contains([]document.Tone{document.Bad, document.Warn, document.Notice}, report.Tone(advice)) ||
		len(advice.Steps) > 0 || findings(advice).Tone == document.Bad || view.Spec.Stale != "" || overdue(view, now)
}

// rank is lowest for the fleets that most need a person.
func rank(view *fleet.View, now time.Time) int {
	if overdue(view, now) {
		return 0
	}
	tones := []document.Tone{document.Bad, document.Warn, document.Notice, document.Plain, document.Quiet, document.Good}
	// At one tone, advice comes before a finding.
	rank := min(2*slices.Index(tones, report.Tone(&view.Advice)), 2*slices.Index(tones, findings(&view.Advice).Tone)+1)
	if !needsPerson(view, now) {
		rank += 2 * len(tones)
	}
	return rank
}
