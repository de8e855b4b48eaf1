// Package promises_test attacks the policy with generated fleets and faults.
//
// Each seed gives one scenario, which runs through the daemon's tracker, the
// history store and the review. The six promises are then judged by what the
// simulator knows to be true, and never by the policy's own view of the fleet.
package promises_test

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
)

var (
	scenarios = flag.Uint64("scenarios", usualScenarios, "how many scenarios to run")
	firstSeed = flag.Uint64("from", 1, "the seed of the first scenario")
	onlySeed  = flag.Uint64("seed", 0, "run this seed alone, and print its whole timeline")
)

const (
	// usualScenarios are enough to put every rule to the test.
	usualScenarios = 300
	// mostShown is how many of a rule's failures are printed in full.
	mostShown = 3
)

// rule is one way to hold the product to a promise.
type rule struct {
	name  string
	judge func(*run, *verdict)
}

func rules() []rule {
	return []rule{
		{"1 down: the load fits on the survivors", survivorsFit},
		{"1 down: the removal refuses no request", removalIsHarmless},
		{"1 down: not while the fleet is unwell or out of sight", noRemovalInTrouble},
		{"2 up: a lasting overload gets advice up", overloadIsAnswered},
		{"3 size: no command from a partial list", noCommandFromPartialList},
		{"3 size: only real resizes are recorded", resizesAreReal},
		{"4 trial: additions that do not help stop", futileAdditionsStop},
		{"4 trial: no ask is far beyond the load", asksAreInProportion},
		{"5 capacity: the lowest limit in force", capacityIsInForce},
		{"6 review: a smaller size carries the peak", reviewedSizeFits},
		{"6 review: in doubt if live advice was", reviewSharesDoubt},
		{"6 review: no growth that will not help", reviewDoesNotGrowInVain},
		{"6 review: never below open advice up", reviewKeepsOpenAdvice},
		{"6 plan: never below open advice up", planKeepsOpenAdvice},
		{"calendar: no advice below a floor", noAdviceBelowAFloor},
		{"calendar: a floor is asked for", floorIsAskedFor},
		{"calm: an oversized fleet gets advice down", calmFleetShrinks},
		{"calm: the review shrinks it too", calmFleetShrinksInReview},
	}
}

// verdict is what one rule made of one run.
type verdict struct {
	// tested is true if the run gave the rule something to judge.
	tested bool
	// failure is the first one, and at is the index of its moment.
	failure string
	at      int
}

// require puts the rule to the test at one moment.
func (v *verdict) require(at int, kept bool, format string, args ...any) {
	v.tested = true
	if !kept && v.failure == "" {
		v.at, v.failure = at, fmt.Sprintf(format, args...)
	}
}

// outcome has a verdict for each rule, or the reason that the scenario could not be run.
type outcome struct {
	seed     uint64
	verdicts []verdict
	err      error
}

func judge(r *run) []verdict {
	verdicts := make([]verdict, len(rules()))
	for i, rule := range rules() {
		rule.judge(r, &verdicts[i])
	}
	return verdicts
}

func TestPromises(t *testing.T) {
	if *onlySeed != 0 {
		runAlone(t, *onlySeed)
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // The heap is small, and would be collected many times in each scenario.
	outcomes := runAll(t.TempDir(), *firstSeed, *scenarios)
	for _, outcome := range outcomes {
		if outcome.err != nil {
			t.Fatalf("seed %d: %v", outcome.seed, outcome.err)
		}
	}
	var table strings.Builder
	for i, rule := range rules() {
		var tested int
		var failed []uint64
		for _, outcome := range outcomes {
			v := outcome.verdicts[i]
			if v.tested {
				tested++
			}
			if v.failure == "" {
				continue
			}
			if failed = append(failed, outcome.seed); len(failed) <= mostShown {
				t.Error(mustPlay(t, outcome.seed).explain(rule, v))
			}
		}
		if tested == 0 && *scenarios >= usualScenarios {
			t.Errorf("no scenario put %q to the test", rule.name)
		}
		fmt.Fprintf(&table, "\n%-55s tested in %5d, broken in %4d", rule.name, tested, len(failed))
		if len(failed) > 0 {
			fmt.Fprintf(&table, ", first by seeds %v", failed[:min(len(failed), 12)])
		}
	}
	t.Logf("%d scenarios:%s", len(outcomes), &table)
}

// runAll returns the outcomes in the order of their seeds.
func runAll(dir string, first, count uint64) []outcome {
	outcomes, queue := make([]outcome, count), make(chan *outcome)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for o := range queue {
				var r *run
				if r, o.err = play(generate(o.seed), dir); o.err == nil {
					o.verdicts = judge(r)
				}
			}
		})
	}
	for i := range count {
		outcomes[i].seed = first + i
		queue <- &outcomes[i]
	}
	close(queue)
	workers.Wait()
	return outcomes
}

func runAlone(t *testing.T, seed uint64) {
	r := mustPlay(t, seed)
	t.Logf("%s\n%s\nThe review says %s: %s", r.scenario, r.timeline(len(r.moments)-1, len(r.moments)), r.review.Decision, r.review.Reason)
	for i, v := range judge(r) {
		if v.failure != "" {
			t.Errorf("%s: at %s, %s", rules()[i].name, r.moments[v.at].at, v.failure)
		}
	}
}

func mustPlay(t *testing.T, seed uint64) *run {
	t.Helper()
	r, err := play(generate(seed), t.TempDir())
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return r
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	for seed := range uint64(4) {
		a, b := mustPlay(t, seed+1), mustPlay(t, seed+1)
		if first, second := a.timeline(len(a.moments)-1, len(a.moments)), b.timeline(len(b.moments)-1, len(b.moments)); first != second {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed+1, first, second)
		}
	}
}

// TestRareScenarios has cases that the first few hundred seeds lack. If the generator changes, each says what to look for.
func TestRareScenarios(t *testing.T) {
	for _, c := range []struct {
		seed        uint64
		what, shows string
	}{
		{9342, "a plan for nodes whose baseline is over the target", "of which an empty node uses"},
		{4238, "nodes that are down at the first poll, and crash again", "2 GiB with shedding off"},
		{4651, "a chain of removals while cells wake slowly", "take 30m0s to wake"},
		{717, "new nodes that fill and shed within one poll", "load steps from 29% to 146%"},
		{1667, "nodes that shed because of their baseline, with idle eviction off", "idle eviction off"},
		{2753, "a node that returns to the list during a cooldown", "leaves or rejoins the list"},
		{4885, "another scaler that adds nodes during a cooldown", "something else adds a node"},
		{6036, "new nodes with no headroom, and no threshold known", "page cache fills"},
		{6507, "queueing on old nodes, with idle eviction off", "idle eviction off"},
	} {
		t.Run(c.what, func(t *testing.T) {
			r := mustPlay(t, c.seed)
			if !strings.Contains(r.String(), c.shows) {
				t.Fatalf("the seed no longer gives this case: %s", r.scenario)
			}
			for i, v := range judge(r) {
				if v.failure != "" {
					t.Error(r.explain(rules()[i], v))
				}
			}
		})
	}
}
