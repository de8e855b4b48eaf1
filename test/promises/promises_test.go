// Package promises_test attacks the policy with generated fleets and faults.
//
// Each seed gives one scenario, which runs through the daemon's tracker, the
// history store and the review. The eight promises are then judged by what the
// simulator knows to be true, and never by the policy's own view of the fleet.
package promises_test

import (
	"cmp"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
)

var (
	scenarios = flag.Uint64("scenarios", usualScenarios, "how many scenarios to run")
	firstSeed = flag.Uint64("first", 1, "the seed of the first scenario")
	onlySeed  = flag.Uint64("seed", 0, "run this seed alone, and print its whole timeline")
	around    = flag.Duration("around", 0, "with -seed, print every poll within ten of this time")
)

const (
	// usualScenarios are enough to put every rule to the test.
	usualScenarios = 300
	// mostListed is how many of the seeds that break a rule are named, the cheapest first.
	mostListed = 8
)

// rule is one way to hold the product to a promise.
type rule struct {
	name  string
	judge func(*run, *verdict)
}

// rules are numbered by promise. Promise 7 is also that each of them is judged whatever we were told.
func rules() []rule {
	return []rule{
		{"1 down: the load fits on the survivors", survivorsFit},
		{"1 down: the removal refuses no request", removalIsHarmless},
		{"1 down: not while the fleet is unwell or out of sight", noRemovalInTrouble},
		{"2 up: a lasting overload gets advice up", overloadIsAnswered},
		{"2 up: a full fleet that thrashes gets advice up", thrashingIsAnswered},
		{"3 size: no command from a partial list", noCommandFromPartialList},
		{"3 size: only real resizes are recorded", resizesAreReal},
		{"4 earned: two additions for each signal", growthIsEarned},
		{"4 earned: a fleet that is only full gets one, calmly", onlyFullGetsOneAddition},
		{"4 earned: no ask is far beyond the load", asksAreInProportion},
		{"5 capacity: the lowest limit in force", capacityIsInForce},
		{"6 review: a smaller size carries the peak", reviewedSizeFits},
		{"6 review: in doubt if live advice was", reviewSharesDoubt},
		{"6 review: no growth that will not help", reviewDoesNotGrowInVain},
		{"6 review: never below open advice up", reviewKeepsOpenAdvice},
		{"6 plan: never below open advice up", planKeepsOpenAdvice},
		{"6 standing: no removal below the week's peak", standingSizeIsKept},
		{"7 told: what is learned is true", learnedLimitsAreTrue},
		{"8 page: only for harm", pageMeansHarm},
		{"8 page: lasting harm pages", harmPages},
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
	seed uint64
	told sim.Told
	// cost is the polls of nodes that the run made.
	cost     int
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
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.cost, b.cost) })
	var table strings.Builder
	fmt.Fprintf(&table, "%-55s %-15s %-15s %-15s cheapest seeds", "broken/tested, when told", sim.ToldEverything, sim.ToldMemory, sim.ToldNothing)
	for i, rule := range rules() {
		var tested, broken [3]int
		var seeds []uint64
		for _, outcome := range outcomes {
			v := outcome.verdicts[i]
			if v.tested {
				tested[outcome.told]++
			}
			if v.failure == "" {
				continue
			}
			broken[outcome.told]++
			if seeds = append(seeds, outcome.seed); len(seeds) == 1 {
				t.Error(mustPlay(t, generate(outcome.seed)).explain(rule, v), "\nTo see it whole: go test ./test/promises -run TestPromises -v -seed", outcome.seed)
			}
		}
		if tested == [3]int{} && *scenarios >= usualScenarios {
			t.Errorf("no scenario put %q to the test", rule.name)
		}
		fmt.Fprintf(&table, "\n%-55s", rule.name)
		for told := range tested {
			fmt.Fprintf(&table, " %-15s", fmt.Sprintf("%d/%d", broken[told], tested[told]))
		}
		fmt.Fprint(&table, " ", strings.Trim(fmt.Sprint(seeds[:min(len(seeds), mostListed)]), "[]"))
	}
	t.Logf("seeds %d to %d:\n%s", *firstSeed, *firstSeed+*scenarios-1, &table)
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
					o.told, o.cost, o.verdicts = r.fleet.Told, r.cost(), judge(r)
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

// runAlone prints every change of advice and, with -around, every poll near that time.
func runAlone(t *testing.T, seed uint64) {
	r := mustPlay(t, generate(seed))
	t.Logf("%s\n%s\nThe review says %s: %s", r.scenario, r.timeline(len(r.moments)-1, len(r.moments)), r.review.Decision, r.review.Reason)
	for i, v := range judge(r) {
		if v.failure != "" {
			t.Errorf("%s: at %s, %s", rules()[i].name, r.moments[v.at].at, v.failure)
		}
	}
}

func mustPlay(t *testing.T, s *scenario) *run {
	t.Helper()
	r, err := play(s, t.TempDir())
	if err != nil {
		t.Fatalf("seed %d: %v", s.seed, err)
	}
	return r
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	for seed := range uint64(4) {
		a, b := mustPlay(t, generate(seed+1)), mustPlay(t, generate(seed+1))
		if first, second := a.timeline(len(a.moments)-1, len(a.moments)), b.timeline(len(b.moments)-1, len(b.moments)); first != second {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed+1, first, second)
		}
	}
}
