package review_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

var seeds = flag.Int("seeds", 12, "How many generated fleets to try.")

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
		"the last review's size":           {3, []stage{calm(hours, 5)}, "3>5 review"},
		"its nodes come one by one":        {3, []stage{calm(1, 4), calm(hours, 5)}, "3>4 review, 4>5 review"},
		"less than the review's size":      {3, []stage{calm(hours, 4)}, "3>4 none"},
		"more than anyone asked for":       {3, []stage{calm(hours, 9)}, "3>9 none"},
		"less than the peak needs":         {3, []stage{calm(1, 2)}, "3>2 none"},
		"live advice":                      {3, []stage{{minutes: 20, size: 3, cells: 2500}, {minutes: 5, size: 4, cells: 2500}}, "3>4 advice"},
		"advice that was overridden first": {3, []stage{{minutes: 20, size: 3, cells: 2500}, {minutes: 20, size: 2, cells: 2500}, {minutes: 5, size: 4, cells: 2500}}, "3>2 none, 2>4 advice"},
		"past advice, to the review's":     {3, []stage{{minutes: 20, size: 3, cells: 2500}, {minutes: 5, size: 5, cells: 2500}}, "3>5 review"},
		"the review's removals":            {9, []stage{calm(6, 8), calm(6, 7), calm(6, 6)}, "9>8 advice, 8>7 review, 7>6 review"},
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

// approver changes a generated fleet's size for reasons of its own, and notes each.
type approver struct {
	*historytest.Fleet
	t      *testing.T
	store  *history.Store
	random *rand.Rand
	// weekly is the size that the last weekly review approved, until it is applied.
	weekly poller.Optional[int]
	did    []string
}

func (a *approver) review() review.Fleet {
	reader := historytest.Read(a.t, a.store)
	defer reader.Close()
	return build(a.t, reader, a.Now, week).Fleets[0]
}

// resize notes a change under the first guide that asked for it.
func (a *approver) resize(to int, guide review.Guide) {
	if to == a.Size || to < 1 {
		return
	}
	asked := a.Last.Advice.Recommended.Or(a.Size)
	if guide == review.ByReview && min(a.Size, asked) <= to && to <= max(a.Size, asked) {
		guide = review.ByAdvice
	}
	a.did, a.Size = append(a.did, fmt.Sprint(a.Size, ">", to, " ", guide)), to
}

// act does one of the things that people do.
func (a *approver) act() {
	advised, today := a.Last.Advice.Recommended.Or(a.Size), a.review()
	switch a.random.IntN(9) {
	case 0:
		a.resize(advised, review.ByAdvice)
	case 1, 2, 3:
		a.resize(max(today.Approve.Or(a.Size), a.Size-1), review.ByReview)
	case 4, 5: // Days late.
		a.resize(max(a.weekly.Or(a.Size), a.Size-1), review.ByReview)
	case 6: // More than anything asks for.
		a.resize(max(a.Size, advised, today.Approve.Or(0), 16)+1+a.random.IntN(2), review.ByNothing)
	default: // A cut far below the peak.
		a.resize(min(a.Size, 2), review.ByNothing)
	}
	if len(a.did) > 0 {
		a.weekly = poller.Optional[int]{}
	}
}

// Each seed makes two weeks of daily waves and bursts, which need from 3 to 15 nodes. The approver
// acts in the second, on the real live advice and on real reviews. One seed in four has a scheduler.
func TestSinceLastWeekIsWhatTheApproverDid(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(*seeds) {
		store, random := historytest.Open(t, t.TempDir()), rand.New(rand.NewPCG(seed, 24))
		a := &approver{Fleet: withCalendar(priced(store, "chat", 3+random.IntN(10), 0)), t: t, store: store, random: random}
		a.Spec.Settings.Strategy = []recommend.Strategy{recommend.Standing, recommend.Standing, recommend.Reactive, recommend.Scheduled}[seed%4]
		var schedule calendar.Week
		if a.Spec.Settings.Strategy == recommend.Scheduled {
			schedule = calendar.NewWeek(func(at calendar.Clock) int { return 4 + 5*int(at%calendar.Midnight/(12*60)) })
			a.Spec.Floors = schedule.Entries()
		}
		low, swing := 1500+1000*random.Float64(), 1000+3000*random.Float64()
		for hour := range 14 * 24 {
			a.Cells = uint64(low + swing*(1-math.Cos(2*math.Pi*float64(hour)/24))/2)
			if random.IntN(100) == 0 {
				a.Cells += uint64(random.IntN(2500))
			}
			if hour == 7*24 {
				a.weekly, a.did = a.review().Approve, nil
			}
			if schedule != nil && hour%12 == 0 {
				a.resize(schedule.SizeAt(calendar.InWeek(a.Now)), review.BySchedule)
			}
			a.Run(40 * time.Minute) // By then, live advice has settled on the hour's load.
			if hour >= 7*24 && schedule == nil && len(a.did) < 7 && random.IntN(14) == 0 {
				a.act()
			}
			a.Run(20 * time.Minute)
		}
		if got, want := guides(a.review()), strings.Join(a.did, ", "); got != want {
			t.Errorf("seed %d:\nthe review says %s\nthe approver did %s", seed, got, want)
		}
		for _, change := range a.did {
			seen[strings.Fields(change)[1]]++
		}
	}
	if t.Log(seen); min(seen["advice"], seen["review"], seen["schedule"], seen["none"]) < 5 {
		t.Errorf("the seeds made only %v", seen)
	}
}
