package config

import (
	"strings"
	"testing"
)

func TestTheCalendarsOfAllLayersApply(t *testing.T) {
	c := mustLoad(t, `
defaults:
  timezone: Europe/Berlin
  calendar:
    - {from: 2027-01-08 16:00, until: 2027-01-09 02:00, load: 3x, note: launch}
fleets:
  - name: chat
    calendar:
      - {until: 2027-02-01, nodes: 10, note: we decided not to shrink}
      - {days: [Mon, Wed-Fri], from: 8:30, until: 19:00, nodes: 7}`)
	settings, _ := c.Layers(c.Entries[0]).Merge()
	calendar := settings.Spec(nil).Calendar()
	var got []string
	for _, e := range calendar.Entries {
		got = append(got, e.String())
	}
	want := "10 nodes until 2027-02-01 00:00 (we decided not to shrink); 7 nodes Mon, Wed-Fri 08:30 to 19:00; " +
		"3 times the usual load from 2027-01-08 16:00 until 2027-01-09 02:00 (launch)"
	if strings.Join(got, "; ") != want || calendar.Location().String() != "Europe/Berlin" {
		t.Errorf("got %q in %s", got, calendar.Location())
	}
}

func TestACalendarTakesACeiling(t *testing.T) {
	entries := inForce(mustLoad(t, "defaults: {calendar: [{until: 2027-02-01, atMost: 4, note: budget}]}")).Calendar
	if len(entries) != 1 || entries[0].AtMost != 4 || entries[0].Note != "budget" {
		t.Errorf("got %+v", entries)
	}
}

func TestABadCalendarEntryIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"defaults:\n  calendar:\n  - from: 2027-01-09\n    until: 2027-01-08\n    nodes: 3": "defaults.calendar[0].until (line 4): 2027-01-08 00:00 is not after from",
		"defaults:\n  calendar:\n  - {days: Mon}":                                           "defaults.calendar[0] (line 3): the entry has no floor",
		"defaults:\n  calendar:\n  - {days: Mon, Wed, nodes: 3}":                            "calendar[0].Wed (line 3): unknown key",
		"defaults:\n  calendar:\n  - {days: Mon, unto: 5pm, nodes: 3}":                      "the nearest valid key is until",
		"defaults:\n  calendar:\n  - {days: [], until: 2027-01-08, nodes: 3}":               "days (line 3): no day is given",
		"defaults:\n  calendar:\n  - {days: Mon, nodes: 0}":                                 "defaults.calendar[0].nodes (line 3)",
		// The zone may come later in the file, or from another layer.
		"fleets:\n- {name: a, calendar: [{from: 2027-03-28 02:30, nodes: 3}]}\ndefaults: {timezone: Europe/Berlin}": "fleets[0].calendar[0].from (line 2): 2027-03-28 02:30 does not exist",
		"defaults: {calendar: [{from: 2027-10-31 02:30, nodes: 3}]}\nfleets: [{name: a, timezone: Europe/Berlin}]":  "(line 1): 2027-10-31 02:30 comes twice",
	} {
		if _, err := load(Flags{ConfigFile: "config.yml"}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", text, err, want)
		}
	}
}
