package review_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func guides(f review.Fleet) string {
	var list []string
	for _, r := range f.Resizes {
		list = append(list, fmt.Sprint(r.From, ">", r.To, " ", r.Followed))
	}
	return strings.Join(list, ", ")
}

// Each fleet's first day has a peak that needs five nodes. The review is of the second day.
func TestEachChangeOfSizeSaysWhatItFollowed(t *testing.T) {
	const hours = 60
	calm := func(minutes, size int) stage { return stage{minutes: minutes, size: size, cells: 1900} }
	for name, test := range map[string]struct {
		size int
		then []stage
		want string
	}{
		"the last review's size":       {3, []stage{calm(hours, 5)}, "3>5 review"},
		"its nodes come one by one":    {3, []stage{calm(1, 4), calm(hours, 5)}, "3>4 review, 4>5 review"},
		"more than anyone asked for":   {3, []stage{calm(hours, 9)}, "3>9 none"},
		"less than the peak needs":     {3, []stage{calm(1, 2)}, "3>2 none"},
		"live advice":                  {3, []stage{{minutes: 20, size: 3, cells: 2500}, {minutes: 5, size: 4, cells: 2500}}, "3>4 advice"},
		"past advice, to the review's": {3, []stage{{minutes: 20, size: 3, cells: 2500}, {minutes: 5, size: 5, cells: 2500}}, "3>5 review"},
		"the review's removals":        {9, []stage{calm(6, 8), calm(6, 7), calm(6, 6)}, "9>8 advice, 8>7 review, 7>6 review"},
	} {
		got := reviewed(t, 0, 0, day, func(f *historytest.Fleet) {
			play(append([]stage{{minutes: hours, size: test.size, cells: 3400}, calm(26*hours, test.size)}, test.then...))(f)
			f.Run(22 * time.Hour)
		})
		if guides(got) != test.want {
			t.Errorf("%s: got %s, want %s", name, guides(got), test.want)
		}
	}
}

func TestAStepOfTheScheduleIsNoAnswerToAdvice(t *testing.T) {
	got := reviewed(t, 5, 4800, week, func(f *historytest.Fleet) {
		f.Spec.Settings.Strategy, f.Spec.Floors = recommend.Scheduled, calendar.Week{{At: 0, Size: 5}, {At: 60, Size: 4}}.Entries()
		withCalendar(f).Run(time.Hour)
		f.Size, f.Cells = 4, 2000
		f.Run(time.Hour)
		f.Size = 8
		f.Run(time.Minute)
	})
	if outcomes(got) != "lapsed" || guides(got) != "5>4 schedule, 4>8 none" {
		t.Errorf("the outcomes are %s, and the changes %s", outcomes(got), guides(got))
	}
}
