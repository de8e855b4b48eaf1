package app

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestCheckNamesCalendarEntriesThatDoNothing(t *testing.T) {
	now := time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC)
	days := func(n int) calendar.Moment { return calendar.At(now.AddDate(0, 0, n)) }
	for want, entry := range map[string]calendar.Entry{
		"(freeze) has passed, and can be deleted": {Until: days(-1), Nodes: 20, Note: "freeze"},
		"has passed; keep it until 2027-02-09":    {From: days(-2), Until: days(-1), Load: 3},
		"is above the maximum of 10":              {Until: days(1), Nodes: 20},
		"":                                        {Until: days(1), Nodes: 10},
	} {
		spec := fleet.Spec{Floors: []calendar.Entry{entry}, Settings: recommend.Settings{MaxReplicas: 10}}
		if got := calendarWarnings(&spec, now); len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s gives %q, want %q", &entry, got, want)
		}
	}
}
