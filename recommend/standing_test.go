package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestAdviceDownStopsAtTheWeeksPeakOnlyUnderTheStandingStrategy(t *testing.T) {
	peak := recommend.Peak{Size: 5, At: time.Date(2026, 2, 27, 18, 5, 0, 0, time.UTC)}
	for name, c := range map[string]struct {
		edit func(*timeline)
		want string
	}{
		"by default":                 {func(*timeline) {}, "hold standing 5"},
		"on the first day":           {func(l *timeline) { l.peak = recommend.Peak{} }, "scale_down underused 4"},
		"a smaller peak":             {func(l *timeline) { l.peak.Size = 4 }, "scale_down underused 4"},
		"a larger peak asks nothing": {func(l *timeline) { l.peak.Size = 9 }, "hold standing 5"},
		"unreadable history":         {func(l *timeline) { l.peak = recommend.Peak{Unreadable: true} }, "hold standing 5"},
		"a lower maximum":            {func(l *timeline) { l.settings.MaxReplicas = 4 }, "scale_down above_maximum 4"},
		"reactive":                   {func(l *timeline) { l.settings.Strategy = recommend.Reactive }, "scale_down underused 4"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 5, 100)
			l.peak = peak
			c.edit(l)
			l.skip(time.Hour)
			l.next(c.want)
		})
	}
}

func TestAPeakThatBecomesKnownClosesAdviceDown(t *testing.T) {
	l := advisedDown(t)
	l.peak = recommend.Peak{Size: 6, At: time.Date(2026, 2, 27, 18, 5, 0, 0, time.UTC)}
	l.next("hold standing 6")
	l.says("Friday at 18:05 UTC")
	if l.last.SafeSize != 6 {
		t.Errorf("a scheduler is told that %d nodes are safe", l.last.SafeSize)
	}
}

func TestACeilingDeclinesGrowthAndHidesNoHarm(t *testing.T) {
	l := newTimeline(t, 3, 1000)
	l.calendar.Ceiling = recommend.Bound{Size: 4, Detail: "The calendar allows at most 4 nodes (budget)."}
	l.skip(2 * time.Minute)
	l.next("scale_up cells 4")
	l.blockedBy("")

	l.resize(4)
	l.skip(10 * time.Minute)
	l.next("hold declined 4")
	l.blockedBy("")
	l.shed(0, true)
	l.next("hold declined 4!")
	l.says("(budget)")

	l.calendar.Ceiling = recommend.Bound{}
	l.next("scale_up shedding 5!")
}

func TestACeilingGivesWayToTheMinimumAndAsksForNoRemoval(t *testing.T) {
	l := newTimeline(t, 3, 600)
	l.calendar.Ceiling = recommend.Bound{Size: 2}
	l.stays("hold steady 3", time.Hour)
	l.settings.MinReplicas = 4
	l.next("scale_up below_minimum 4")
}
