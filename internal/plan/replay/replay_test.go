package replay

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestDemandIsInterpolatedByTheMinute(t *testing.T) {
	start := monday().Add(30 * time.Second)
	d, err := NewDemand([]trace.Point{{Time: start, Value: 10}, {Time: start.Add(4 * time.Minute), Value: 50}}, 2)
	if err != nil {
		t.Fatal(err)
	}
	if want := []int32{20, 30, 50, 70, 90}; !d.start.Equal(monday()) || !slices.Equal(d.cells, want) {
		t.Errorf("got %v from %s, want %v", d.cells, d.start, want)
	}
}

func TestApprovalsBootsAndRemovalsTakeTheirTime(t *testing.T) {
	// It asks for 5 and withdraws, asks for 5 and then 6, and later for 3.
	script := func(c *cluster) int {
		switch i := int(c.now.Sub(monday()) / time.Minute); {
		case i < 2 || i == 3 || i == 4:
			return 5
		case i == 5 || i == 6:
			return 6
		case i >= 20:
			return 3
		}
		return c.approved
	}
	type change struct{ Minute, Approved, Replicas, InService int }
	var (
		changes []change
		asked   []int
		last    change
	)
	for m := range run(&Demand{start: monday(), cells: make([]int32, 40)}, newCluster(1000, 2), script, 3*time.Minute) {
		now := change{last.Minute, m.Approved, m.Replicas, m.Capacity / 1000}
		i := int(m.Time.Sub(monday()) / time.Minute)
		if now != last {
			now.Minute = i
			changes, last = append(changes, now), now
		}
		if m.Asked {
			asked = append(asked, i)
		}
	}
	want := []change{{0, 2, 2, 2}, {6, 6, 6, 2}, {16, 6, 6, 6}, {23, 3, 5, 5}, {28, 3, 4, 4}, {33, 3, 3, 3}}
	if diff := cmp.Diff(want, changes); diff != "" || !slices.Equal(asked, []int{0, 3, 20}) {
		t.Errorf("asked at %v\n%s", asked, diff)
	}
}

func TestKEDA(t *testing.T) {
	sizes := func(cells ...int32) (sizes []int) {
		d := &Demand{start: monday()}
		for _, n := range cells {
			d.cells = append(d.cells, slices.Repeat([]int32{n}, 10)...)
		}
		for m := range run(d, newCluster(1000, 10), (&keda{settings: options().Settings}).advise, 0) {
			sizes = append(sizes, m.Replicas)
		}
		return slices.Compact(sizes)
	}
	for name, c := range map[string]struct{ got, want []int }{
		"within the dead band":           {sizes(7700, 7700, 6300, 6300, 6300), []int{10}},
		"above it":                       {sizes(7701), []int{12}},
		"overloaded, it doubles once":    {sizes(99_000), []int{20}},
		"and again once those have come": {sizes(99_000, 99_000, 99_000), []int{20, 40, 80}},
		"down one in 5 after 10 calm":    {sizes(100, 100), []int{10, 9, 8}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestTheLimitsAreLimits(t *testing.T) {
	t.Parallel()
	o := options()
	o.WarmUp = 4 * day
	d := simulated(t, 8, 0.02, office)
	result, err := Compare(t.Context(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	foreseen, fixed := result.Scores[5], result.Scores[4]
	if foreseen.Policy != Foresight || foreseen.OverloadedMinutes > 0 || foreseen.Asks > ForesightChanges {
		t.Errorf("foresight scored %+v", foreseen)
	}
	for _, s := range result.Scores {
		if s.MeanNodes < foreseen.MeanNodes {
			t.Errorf("%s used fewer nodes than perfect foresight", s.Policy)
		}
	}
	if want := (result.PeakDemand + 999) / 1000; fixed.MeanNodes != float64(want) || fixed.Asks > 0 {
		t.Errorf("the fixed size scored %+v, want %d nodes", fixed, want)
	}
}

func advice(all moments) (said []string) {
	for _, m := range all {
		said = append(said, m.advice.Summary)
	}
	return said
}

func TestTheFutureChangesNoEarlierAdvice(t *testing.T) {
	t.Parallel()
	d := simulated(t, 9, 0.05, office)
	before := advice(planFrom(d, 7, nil))
	const change = 1440 + 617
	for i := 7*1440 + change; i < len(d.cells); i++ {
		d.cells[i] *= 3
	}
	after := advice(planFrom(d, 7, nil))
	if !slices.Equal(before[:change], after[:change]) || before[change] == after[change] {
		t.Error("advice must change with demand, and no earlier")
	}
}

func TestDemandBeyondCapacityIsHidden(t *testing.T) {
	t.Parallel()
	d := simulated(t, 9, 0.05, func(days float64) float64 {
		if days > 7.4 && days < 7.5 {
			return 30_000
		}
		return office(days)
	})
	before, raised := planFrom(d, 7, nil), 0
	for i, m := range before {
		if isOverloaded(m) {
			d.cells[7*1440+i] *= 5
			raised++
		}
	}
	if after := planFrom(d, 7, nil); raised < 30 || !slices.Equal(advice(before), advice(after)) {
		t.Errorf("raising %d overloaded minutes changed the advice, or too few were", raised)
	}
}

func TestPlannedAsksLessThanReactive(t *testing.T) {
	t.Parallel()
	planned, reactive, err := Strategies(t.Context(), simulated(t, 17, 0.02, office), dayNumber(14), options())
	if err != nil || planned.Asks*3 > reactive.Asks || planned.OverloadedMinutes > reactive.OverloadedMinutes {
		t.Errorf("planned %+v, reactive %+v, %v", planned, reactive, err)
	}
	if planned.Policy != Policy(recommend.Planned) {
		t.Errorf("a strategy and its row must share a name, for --timeline; this is %s", planned.Policy)
	}
}
