package review_test

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func outcomes(f review.Fleet) string {
	var list []string
	for _, r := range f.Recommendations {
		list = append(list, string(r.Outcome))
	}
	return strings.Join(list, " ")
}

// stage is a stretch of a timeline.
type stage struct {
	minutes                    int
	size                       int
	cells                      uint64
	silent                     int
	shedding, draining, asleep bool
}

func play(stages []stage) func(*historytest.Fleet) {
	return func(f *historytest.Fleet) {
		f.Spec.Settings.Strategy = recommend.Reactive
		for _, s := range stages {
			f.Size, f.Cells, f.Silent, f.Shedding, f.Draining = s.size, s.cells, s.silent, s.shedding, s.draining
			if d := time.Duration(s.minutes) * time.Minute; s.asleep {
				f.Now = f.Now.Add(d)
			} else {
				f.Run(d)
			}
		}
	}
}

// Advice up opens 2 minutes into a need, and advice down 10.
func TestOutcomesAndHindsight(t *testing.T) {
	const hours = 60
	for name, test := range map[string]struct {
		timeline []stage
		outcomes string
		// waited and verdict are of the first recommendation.
		waited  float64
		verdict review.Verdict
	}{
		"nobody answers": {[]stage{{minutes: 33, size: 3, cells: 2520}},
			"open", 30, review.Untested},
		"no node answers for a while": {[]stage{{minutes: 10, size: 3, cells: 2520}, {minutes: 5, size: 3, silent: 3}, {minutes: 18, size: 3, cells: 2520}},
			"open", 30, review.Untested},
		"approved after half an hour": {[]stage{{minutes: 32, size: 3, cells: 2520}, {minutes: 4 * hours, size: 4, cells: 2520}},
			"followed", 30, review.Cautious},
		"approved, and the load came": {[]stage{{minutes: 32, size: 3, cells: 2520}, {minutes: 20, size: 5, cells: 3300}},
			"followed", 30, review.Right},
		"approved after shedding": {[]stage{{minutes: 20, size: 3, cells: 2520}, {minutes: 12, size: 3, cells: 2520, shedding: true}, {minutes: 5, size: 4, cells: 2520}},
			"followed", 30, review.Right},
		"the nodes are listed one by one": {[]stage{{minutes: 12, size: 3, cells: 2999}, {minutes: 1, size: 4, cells: 2999}, {minutes: 20, size: 5, cells: 2999}},
			"followed", 10, review.Untested},
		"one node of two is added": {[]stage{{minutes: 12, size: 3, cells: 2999}, {minutes: 30, size: 4, cells: 2700}},
			"partly_followed", 10, review.Untested},
		"the rest answers later advice": {[]stage{{minutes: 12, size: 3, cells: 2999}, {minutes: 10, size: 4, cells: 2999}, {minutes: 5, size: 5, cells: 2999}},
			"partly_followed followed", 10, review.Untested},
		"the fleet is shrunk instead": {[]stage{{minutes: 12, size: 3, cells: 2520}, {minutes: 15, size: 2, cells: 1200}},
			"overridden", 10, review.Untested},
		"the load passes": {[]stage{{minutes: 12, size: 3, cells: 2520}, {minutes: 4 * hours, size: 3, cells: 1800}},
			"lapsed", 19, review.Cautious},
		"a change long after is no answer": {[]stage{{minutes: 12, size: 3, cells: 2520}, {minutes: hours, size: 3, cells: 1800}, {minutes: 1, size: 4, cells: 1800}},
			"lapsed", 19, review.Untested},
		"the fleet goes": {[]stage{{minutes: 13, size: 3, cells: 2520}, {minutes: 30 * hours, asleep: true}},
			"lapsed", 10, review.Untested},

		"a removal lasts": {[]stage{{minutes: 20, size: 4, cells: 1700}, {minutes: 25 * hours, size: 3, cells: 1700}},
			"followed", 10, review.Right},
		"the node drains before it leaves the list": {[]stage{{minutes: 20, size: 4, cells: 1700}, {minutes: 2, size: 4, cells: 1700, draining: true}, {minutes: 5, size: 3, cells: 1700}},
			"followed", 12, review.Untested},
		"a removal would have been undone": {[]stage{{minutes: 5*hours + 10, size: 4, cells: 1700}, {minutes: hours, size: 4, cells: 2700}},
			"lapsed", 300, review.Premature},
		"a removal is judged from when it was made": {[]stage{{minutes: 30 * hours, size: 4, cells: 1700}, {minutes: 2 * hours, size: 3, cells: 1700}, {minutes: 1, size: 3, cells: 2200}},
			"followed", 30*hours - 10, review.Premature},
		"the fleet is grown instead": {[]stage{{minutes: 20, size: 4, cells: 1700}, {minutes: 1, size: 6, cells: 1700}},
			"overridden", 10, review.Untested},
		"the day after a removal is not seen": {[]stage{{minutes: 20, size: 4, cells: 1700}, {minutes: 5, size: 3, cells: 1700}, {minutes: 25 * hours, asleep: true}},
			"followed", 10, review.Untested},
	} {
		t.Run(name, func(t *testing.T) {
			got := reviewed(t, 0, 0, week, play(test.timeline))
			if outcomes(got) != test.outcomes {
				t.Fatalf("want %s, got %+v", test.outcomes, got.Recommendations)
			}
			first := got.Recommendations[0]
			if first.WaitedMinutes != test.waited || first.Hindsight.Verdict != test.verdict {
				t.Errorf("want a wait of %vm, and %s; got %+v", test.waited, test.verdict, first)
			}
		})
	}
}

func TestAChangeMadeWhileTheDaemonWasDownAnswersItsAdvice(t *testing.T) {
	for size, want := range map[int]review.Outcome{5: review.Followed, 4: review.PartlyFollowed, 3: review.Lapsed, 2: review.Overridden} {
		for _, down := range []time.Duration{time.Second, 3 * time.Hour} {
			dir := t.TempDir()
			store := historytest.Open(t, dir)
			f := historytest.New(store, "chat", historytest.Monday(), 3, 2999)
			f.Run(10 * time.Minute)
			store.Close()

			store = historytest.Open(t, dir)
			f.Restart(store)
			f.Now, f.Size, f.Cells = f.Now.Add(down), size, uint64(size)*600
			f.Run(15 * time.Minute)
			if got := outcomes(build(t, historytest.Read(t, store), f.Now, day).Fleets[0]); got != string(want) {
				t.Errorf("%d nodes after %s down: want %s, got %s", size, down, want, got)
			}
		}
	}
}
