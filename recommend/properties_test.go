package recommend_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// forSeeds runs a property on random timelines, the same ones every time. A
// property returns how often it met the case that it is about, which must not be never.
func forSeeds(t *testing.T, property func(t *testing.T, seed uint64) int) {
	t.Helper()
	met := 0
	for seed := range uint64(120) {
		if met += property(t, seed); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
	if met < 100 {
		t.Fatalf("the property was put to the test only %d times", met)
	}
}

// wanderer is a timeline with random settings, whose load and faults change at random.
type wanderer struct {
	*timeline
	random *rand.Rand
}

func newWanderer(t *testing.T, seed uint64) wanderer {
	random := rand.New(rand.NewPCG(seed, 1))
	l := newTimeline(t, 1+random.IntN(8), random.Uint64N(500))
	l.settings.MinReplicas = random.IntN(5)
	l.settings.MaxReplicas = random.IntN(2) * (l.settings.MinReplicas + random.IntN(6))
	l.settings.Targets.Cells = recommend.Percent(40 + random.IntN(61))
	l.settings.ScaleUp.Window = time.Duration(1+random.IntN(4)) * pollEvery
	l.settings.ScaleDown = recommend.Pace{Window: time.Duration(3+random.IntN(10)) * pollEvery, Cooldown: time.Minute}
	l.limits.MemoryBytes = poller.Known[uint64](8192 * mebibyte)
	l.memory(100)
	return wanderer{l, random}
}

func (w wanderer) wander() {
	if w.random.IntN(20) == 0 {
		w.cells(1 + w.random.Uint64N(1000)>>w.random.IntN(4))
		w.memory(w.random.Uint64N(7000) >> w.random.IntN(4))
	}
	for i := range w.nodes {
		w.shed(i, w.nodes[i].Occupied > 0 && w.random.IntN(400) == 0)
		w.silent[i] = w.random.IntN(150) == 0 || w.silent[i] && w.random.IntN(2) == 0
	}
}

func TestMoreLoadNeverLowersAdvice(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) (differed int) {
		light, heavy, extra := newWanderer(t, seed), newWanderer(t, seed), rand.New(rand.NewPCG(seed, 2))
		for poll := range 150 {
			light.wander()
			heavy.nodes, heavy.silent = slices.Clone(light.nodes), light.silent
			heavy.each(func(s *poller.State) {
				more := extra.Uint64N(200)
				if extra.IntN(500) == 0 {
					more = math.MaxUint64 - s.Occupied
				}
				s.Occupied, s.InUseBytes = s.Occupied+more, poller.Known(s.InUseBytes.Or(0)+extra.Uint64N(500*mebibyte))
			})
			less, more := light.poll(), heavy.poll()
			if heavy.last.Recommended.Or(0) < light.last.Recommended.Or(0) || heavy.last.Required.Or(0) < light.last.Required.Or(0) {
				t.Errorf("poll %d: %q became %q under more load", poll, less, more)
			}
			if less != more {
				differed++
			}
		}
		return differed
	})
}

func TestAGapNeverLeadsToAdviceDown(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) (advised int) {
		w := newWanderer(t, seed)
		var gapAt time.Time
		missedLast := map[int]bool{}
		for range 150 {
			w.wander()
			now, before := w.now, w.last.Action
			for i := range w.nodes {
				if w.silent[i] && missedLast[i] {
					gapAt = now
				}
				missedLast[i] = w.silent[i]
			}
			if w.poll(); w.last.Action != recommend.ScaleDown {
				continue
			}
			advised++
			if now.Sub(gapAt) < w.settings.ScaleDown.Window {
				t.Errorf("advice down %s after a gap", now.Sub(gapAt))
			}
			if before != recommend.ScaleDown && w.last.Since.Equal(now) && w.last.Load.Answered < len(w.nodes) {
				t.Error("advice down opened on a poll that a node missed")
			}
		}
		return advised
	})
}

func TestAdviceNeverMovesAFleetFurtherOutsideItsBounds(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) (advised int) {
		w := newWanderer(t, seed)
		for range 150 {
			w.wander()
			if w.random.IntN(40) == 0 {
				w.resize(1 + w.random.IntN(12))
				w.memory(100)
			}
			advice := w.poll()
			size, current := w.last.Recommended.Or(len(w.nodes)), len(w.nodes)
			tooMany := size > current && w.settings.MaxReplicas > 0 && size > w.settings.MaxReplicas
			tooFew := size < current && (size < max(w.settings.MinReplicas, 1) || size != current-1)
			if tooMany || tooFew || (size == current) != (w.last.Action == recommend.Hold) {
				t.Errorf("%q for %d nodes, with bounds %d:%d", advice, current, w.settings.MinReplicas, w.settings.MaxReplicas)
			}
			if size != current {
				advised++
			}
		}
		return advised
	})
}

func TestEvaluateLeavesItsStateAlone(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) int {
		w, other := newWanderer(t, seed), newWanderer(t, seed+1000)
		w.settings.SkipFindings = false
		for range 30 {
			w.wander()
			other.wander()
			_, want := recommend.Evaluate(w.settings, w.state, w.observe(), w.now)
			recommend.Evaluate(w.settings, w.state, other.observe(), w.now)
			if w.poll(); !cmp.Equal(want, w.last) {
				t.Errorf("using a state changed it:\n%s", cmp.Diff(want, w.last))
			}
		}
		return 1
	})
}

func TestEveryOutputIsFiniteOrAbsent(t *testing.T) {
	extremes := []poller.Optional[uint64]{{}, poller.Known[uint64](0), poller.Known[uint64](1), poller.Known[uint64](math.MaxUint64)}
	forSeeds(t, func(t *testing.T, seed uint64) int {
		w := newWanderer(t, seed)
		pick := func() poller.Optional[uint64] { return extremes[w.random.IntN(len(extremes))] }
		w.settings.SkipFindings, w.settings.Targets.CPU = false, 70
		w.limits = poller.Limits{MaxResidentCells: pick(), MemoryBytes: pick(), MaxRSSBytes: pick(), MilliCPUs: pick()}
		w.resize(w.random.IntN(4))
		w.each(func(s *poller.State) {
			s.Occupied, s.InUseBytes, s.RSSBytes, s.CgroupWorkingSetBytes = pick().Or(5), pick(), pick(), pick()
			s.CPUPercentX100, s.Restoring, s.Evicting, s.CapacityWaiting = pick(), pick(), pick(), pick()
			s.OpenFDs, s.FDLimit, s.CgroupCurrentBytes = pick(), pick(), pick()
		})
		for range 20 {
			w.poll()
			w.restart()
			text, err := json.Marshal(w.last)
			if err != nil || strings.Contains(string(text), "NaN") || strings.Contains(string(text), "Inf") || strings.Contains(string(text), "%!") {
				t.Errorf("%v: %s", err, text)
			}
		}
		return 1
	})
}
