package chart

import (
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func minute(n int) time.Time { return time.Date(2026, time.March, 2, 0, n, 0, 0, time.UTC) }

func TestAGapBreaksTheLine(t *testing.T) {
	for shape, want := range map[Shape]string{
		Steps: "M0 300H2V200H4M8 400H10",
		Area:  "M0 300L1 300L3 200H4M8 400L9 400H10",
		Band:  "M0 0H4V400H0Z",
	} {
		s := New("", minute(0), minute(5), time.Minute).Add("", shape, Blue)
		for at, value := range []float64{1, 2, math.NaN(), math.Inf(1), 0} {
			s.Set(minute(at), minute(at+1), value)
		}
		if got := s.draw(4).Path; got != want {
			t.Errorf("%s: got %s, want %s", shape, got, want)
		}
	}
}

func TestOnlyAGapInThePastIsShaded(t *testing.T) {
	c := New("", minute(0), minute(5), time.Minute)
	c.Add("", Area, Blue).Set(minute(0), minute(2), 1)
	for now, want := range map[int]string{-1: "", 2: "", 3: `"M4 0H6V400H4Z"`, 9: `"M4 0H10V400H4Z"`} {
		c.SetNow(minute(now))
		markup, err := c.HTML()
		if got := string(markup); err != nil || !strings.Contains(got, want) || strings.Contains(got, "no data") != (want != "") {
			t.Errorf("at minute %d, want the band %q; error %v, in %s", now, want, err, got)
		}
	}
}

func TestALongPeriodKeepsItsPeak(t *testing.T) {
	const minutes = 200 * 24 * 60
	s := New("", minute(0), minute(minutes), time.Minute).Add("", Area, Blue)
	s.Set(minute(77_777), minute(77_778), 900)
	s.Set(minute(-5), minute(minutes+5000), 10)
	if len(s.values) > mostSlots || slices.Max(s.values) != 900 || slices.Min(s.values) != 10 {
		t.Errorf("%d steps, from %v to %v", len(s.values), slices.Min(s.values), slices.Max(s.values))
	}
}

func TestTicksAreRoundTimesOfTheZone(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	from := time.Date(2026, time.March, 28, 18, 0, 0, 0, zone) // Summer time begins that night.
	const want = "[{8.33 20:00} {25 29 Mar} {37.5 04:00} {54.17 08:00} {70.83 12:00} {87.5 16:00}]"
	if got := fmt.Sprint(New("", from, from.Add(24*time.Hour), time.Minute).times()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesStayText(t *testing.T) {
	const odd = `=chat<b>"; ü`
	c := New(odd, minute(0), minute(5), time.Minute)
	c.Add(odd, Area, Blue).Set(minute(0), minute(1), math.MaxUint64)
	markup, err := c.HTML()
	var figure struct {
		Title string   `xml:"figcaption>b"`
		Keys  []string `xml:"figcaption>span"`
		SVG   struct {
			Label string `xml:"aria-label,attr"`
		} `xml:"svg"`
	}
	if err == nil {
		err = xml.Unmarshal([]byte(markup), &figure)
	}
	if err != nil || figure.Title != odd || !strings.HasPrefix(figure.SVG.Label, odd) || !slices.Equal(figure.Keys, []string{odd, "no data"}) {
		t.Errorf("error %v, in %+v", err, figure)
	}
}
