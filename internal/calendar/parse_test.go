package calendar

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return z.Location()
}

func entry(t testing.TB, w Written) Entry {
	t.Helper()
	e, err := w.Parse()
	if err != nil {
		t.Fatalf("%+v: %v", w, err)
	}
	return e
}

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2027-01-08 16:00": {
			"2027-01-08 16:00", "2027-01-08T16:00", "2027-01-08 16:00:00", "2027-1-8 16.00", "2027/01/08 4pm", "2027-01-08  4:00 P.M.", "2027-01-08\u00a016h00",
			"8 Jan 2027 16:00", "Fri 8 January 2027, 4 pm", "Friday, Jan 8th, 2027 at 4:00\u202fPM", "08-Jan-2027 16:00", "8. Jan. 2027 16:00", "8. Januar 2027 4h00pm",
		},
		"2027-01-18 00:00":     {"2027-01-18", "18.01.2027", "1/18/2027", "18/1/2027 12am", "2027-01-17 24:00", "Mon Jan 18 2027"},
		"2027-02-02 12:00":     {"02/02/2027 noon", "2027-02-02 12pm"},
		"2027-01-08 15:00 UTC": {"2027-01-08T15:00:00Z", "2027-01-08T15:00:00.000Z", "2027-01-08 15:00 UTC", "2027-01-08 16:00 +01:00", "2027-01-08T10:00-0500", "2027-01-08 4pm GMT+1", "2027-01-08 20:30 +530"},
	} {
		for _, text := range spellings {
			if got, err := ParseMoment(text); err != nil || got.String() != want {
				t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestEntriesAreReadAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[string][]Written{
		"7 nodes Mon-Fri 08:30 to 19:00": {
			{Days: "Mon-Fri", From: "08:30", Until: "19:00", Nodes: 7}, {Days: "weekdays", From: "8:30", Until: "7pm", Nodes: 7},
			{Days: "monday – FRIDAY", From: "8.30am", Until: "19:00:00", Nodes: 7}, {Days: "Mo,Tues, Wed to Thurs and Fridays", From: "8:30", Until: "19", Nodes: 7},
		},
		"3 nodes Fri":     {{Days: "all day Friday", Nodes: 3}},
		"3 nodes Sat-Sun": {{Days: "all weekend", Nodes: 3}},
		"3 nodes Mon, Fri-Sun 22:00 to 06:00 the next day": {{Days: "Fri-Mon", From: "22:00", Until: "6:00", Nodes: 3}},
		"3 nodes Sat-Sun 18:00 to 24:00":                   {{Days: "weekends", From: "18:00", Nodes: 3}, {Days: "Sat/Sun", From: "6pm", Until: "midnight", Nodes: 3}},
		"1.5 times the usual load Mon-Sun":                 {{Days: "daily", Load: "1.5x"}, {Days: "every day", Load: "150%"}, {Days: "Sun-Sat", Load: "×1,5"}, {Days: "all", Load: "1.5"}},
	} {
		for _, w := range spellings {
			if e := entry(t, w); e.String() != want {
				t.Errorf("%+v gives %s, want %s", w, &e, want)
			}
		}
	}
}

func TestWhatIsAmbiguousOrBackwardsIsRefused(t *testing.T) {
	for _, c := range []struct {
		written Written
		says    string
	}{
		{Written{Until: "02/03/2027", Nodes: 1}, "until: \"02/03/2027\" could have the day or the month first; write 2027-03-02 or 2027-02-03"},
		{Written{Until: "8 Jan", Nodes: 1}, "not a date with its year"},
		{Written{Until: "2027-02-30", Nodes: 1}, "no such date"},
		{Written{Until: "8 Juillet 2027", Nodes: 1}, "no such date"},
		{Written{Until: "0027-02-03", Nodes: 1}, "the year must be"},
		{Written{Until: "Thu 8 Jan 2027", Nodes: 1}, "2027-01-08 is a Friday"},
		{Written{Until: "2027-01-08 4", Nodes: 1}, "write 04:00 or 16:00"},
		{Written{Until: "2027-01-08 25:00", Nodes: 1}, "no such time"},
		{Written{Until: "2027-01-08 16:00 CST", Nodes: 1}, "names a zone"},
		{Written{Until: "2027-01-08 midnight", Nodes: 1}, "the start or the end"},
		{Written{From: "2027-01-08 16:00-18:00", Nodes: 1}, "a range takes both from and until"},
		{Written{From: "2027-01-08 09:00-12:00", Nodes: 1}, "a range takes both from and until"},
		{Written{From: "2027-01-08 10am-2", Nodes: 1}, "a range takes both from and until"},
		{Written{Days: "Mon", From: "6", Until: "11pm", Nodes: 1}, "write 06:00 or 18:00"},
		{Written{From: "2027-01-08 16:00", Until: "02:00", Nodes: 1}, "until: \"02:00\" has no date"},
		{Written{From: "2027-01-08 16:00", Until: "2027-01-08 02:00", Nodes: 1}, "is not after from"},
		{Written{From: "2027-01-08", Until: "2027-01-08", Nodes: 1}, "a date alone is the start of that day"},
		{Written{From: "2027-03-28 02:30", Nodes: 1}, "does not exist in Europe/Berlin, as the clocks go forward to 03:00"},
		{Written{Until: "2027-10-31 02:30", Nodes: 1}, "write 2027-10-31 02:30+02:00 or 2027-10-31 02:30+01:00"},
		{Written{Days: "Mon", From: "9:00", Until: "5:00", Nodes: 1}, "write 17:00 for the same day, or 05:00 for the next"},
		{Written{Days: "Mon", From: "09:00", Until: "9am", Nodes: 1}, "starts and ends at 09:00"},
		{Written{Days: "Mon", From: "24:00", Nodes: 1}, "the end of the day"},
		{Written{Days: "Mon", Until: "2027-01-08", Nodes: 1}, "has a date"},
		{Written{Days: "T", Nodes: 1}, "days: \"t\" is not a day"},
		{Written{Days: "1-5", Nodes: 1}, "is not a day"},
		{Written{Days: "Mon", Load: "50%"}, "write 0.5x or 1.5x"},
		{Written{Days: "Mon", Load: "3000"}, "not a multiple"},
		{Written{Days: "Mon", Load: "3x", Nodes: 1}, "both nodes and load"},
		{Written{Days: "Mon"}, "no floor"},
		{Written{Nodes: 1}, "no time"},
	} {
		e, err := c.written.Parse()
		if err == nil {
			err = e.Check(zone(t, "Europe/Berlin"))
		}
		if err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v, want %q", c.written, err, c.says)
		}
	}
}

func TestEntriesSurviveStorage(t *testing.T) {
	before := Calendar{Entries: []Entry{
		entry(t, Written{From: "2027-01-08 16:00:30", Until: "2027-01-09T02:00+01:00", Load: "3x", Note: "launch"}),
		entry(t, Written{Until: "2027-02-01", Nodes: 10}),
		Cron{"30 8 * * 1-5", "0 19 * * 1-5", Zone{zone(t, "Asia/Tokyo")}, 7}.Floors(instant(t, "2027-01-01 00:00"))[0],
	}}
	text, err := json.Marshal(before.Entries)
	if err != nil {
		t.Fatal(err)
	}
	var after Calendar
	if err := json.Unmarshal(text, &after.Entries); err != nil || !after.Equal(before) {
		t.Errorf("%s is read as %v, %v", text, after.Entries, err)
	}
}
