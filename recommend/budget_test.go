package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// These timelines hold promise 4, "growth must be earned".

// follow approves all advice up at once, for a time. load sets the nodes before each poll.
func (l *timeline) follow(d time.Duration, load func(*timeline)) {
	for range d / pollEvery {
		load(l)
		if l.poll(); l.last.Action == recommend.ScaleUp && len(l.nodes) < 200 {
			l.resize(l.last.Recommended.Or(0))
		}
	}
}

func spread(l *timeline, cells int) { l.cells(uint64(cells / len(l.nodes))) }

func TestWhatEveryNewNodeBringsWithItDoesNotRunAway(t *testing.T) {
	born := map[int]time.Time{}
	for name, c := range map[string]struct {
		load func(*timeline)
		most int
	}{
		"memory, with the cells spread evenly": {func(l *timeline) { spread(l, 300); l.memory(400) }, 5},
		"memory, with new nodes empty":         {func(l *timeline) { l.memory(400) }, 4},
		"memory that takes half an hour to warm up": {func(l *timeline) {
			spread(l, 300)
			for i := range l.nodes {
				if born[i].IsZero() {
					born[i] = l.now.Add(-time.Duration(max(3-i, 0)) * time.Hour)
				}
				l.nodes[i].InUseBytes = poller.Known(uint64(min(50+12*l.now.Sub(born[i]).Minutes(), 400)) * mebibyte)
			}
		}, 5},
		"memory above the threshold": {func(l *timeline) { spread(l, 300); l.memory(520); l.allShed() }, 24},
		"no headroom, with no threshold known": {func(l *timeline) {
			l.limits.MaxRSSBytes = poller.Optional[uint64]{}
			spread(l, 300)
			l.memory(400)
			l.each(func(s *poller.State) { s.Headroom = poller.Known(false) })
		}, 5},
		"a busy loop": {func(l *timeline) {
			l.settings.Targets.CPU, l.limits.MilliCPUs = 70, poller.Known[uint64](1000)
			l.memory(100)
			l.each(func(s *poller.State) { s.CPUPercentX100 = poller.Known[uint64](10000) })
		}, 9},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 3, 100)
			l.limits.MaxRSSBytes = poller.Known[uint64](512 * mebibyte)
			l.follow(6*time.Hour, c.load)
			if l.next("hold nodes_will_not_help"); len(l.nodes) <= 3 || len(l.nodes) > c.most {
				t.Errorf("the fleet went from 3 nodes to %d, want at most %d", len(l.nodes), c.most)
			}
		})
	}
}

func TestRealGrowthEarnsEveryAddition(t *testing.T) {
	demand := func(l *timeline) int { return 2000 + 50*int(l.now.Sub(l.start).Minutes()) }
	for name, load := range map[string]func(*timeline){
		"cells": func(l *timeline) { spread(l, demand(l)) },
		"cells that never leave their node": func(l *timeline) {
			last := &l.nodes[len(l.nodes)-1]
			last.Occupied = 0
			held := 0
			l.each(func(s *poller.State) { held += int(s.Occupied) })
			last.Occupied = uint64(demand(l) - held)
		},
		"cells that grow": func(l *timeline) {
			l.limits.MaxResidentCells, l.limits.MaxRSSBytes = poller.Optional[uint64]{}, poller.Known[uint64](1000*mebibyte)
			spread(l, 900)
			l.memory(uint64(demand(l) / len(l.nodes)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline(t, 3, 600)
			l.follow(4*time.Hour, load)
			if want := demand(l) / 700; len(l.nodes) < want || len(l.nodes) > want+2 {
				t.Errorf("the fleet has %d nodes, want about %d: %s", len(l.nodes), want, l.last.Summary)
			}
		})
	}
}

func TestASilencedLoadAsksAgainWhenCellsGrow(t *testing.T) {
	l := newTimeline(t, 3, 100)
	l.limits.MaxRSSBytes = poller.Known[uint64](512 * mebibyte)
	l.follow(time.Hour, func(l *timeline) { spread(l, 300); l.memory(400) })
	l.restart()
	l.stays("hold nodes_will_not_help 5", 10*time.Minute)
	l.cells(120)
	l.memory(450)
	l.skip(2 * time.Minute)
	l.next("scale_up memory")
}

func TestANodesBaselineIsNotLoad(t *testing.T) {
	l := newTimeline(t, 3, 100)
	l.limits.MaxRSSBytes = poller.Known[uint64](1000 * mebibyte)
	l.memory(650)
	l.poll()
	l.resize(4)
	l.nodes[3].Occupied, l.nodes[3].InUseBytes = 10, poller.Known[uint64](335*mebibyte)
	l.poll()
	l.restart()
	l.cells(200)
	l.memory(1000)
	l.poll()
	if got := l.last.Assessment.Movable; got.BaselineBytes != 300*mebibyte || !got.MemoryBytes.Is(2800*mebibyte) {
		t.Errorf("got %+v", got)
	}
	l.needs(recommend.ReasonMemory, 7) // Each node has 400 MiB between its baseline and the target.
}

func TestSaturatedCPUsTakeTwoLargeSteps(t *testing.T) {
	for milliCPUs, want := range map[poller.Optional[uint64]]int{poller.Known[uint64](1000): 9, {}: 5} {
		l := newTimeline(t, 3, 100)
		l.settings.Targets.CPU, l.limits.MilliCPUs = 70, milliCPUs
		l.follow(2*time.Hour, func(l *timeline) {
			l.each(func(s *poller.State) { s.CPUPercentX100 = poller.Known[uint64](10000) })
		})
		if len(l.nodes) != want {
			t.Errorf("with the CPUs %v: got %d nodes, want %d", milliCPUs, len(l.nodes), want)
		}
	}
}

func TestReplacementsThatDieTooDoNotRunAway(t *testing.T) {
	l := newTimeline(t, 3, 650)
	l.limits.IdleEviction = poller.Known(true)
	l.poll()
	l.cells(975)
	l.silent[2] = true
	var joined time.Time
	size := 3
	l.follow(12*time.Hour, func(l *timeline) {
		if len(l.nodes) > size {
			size, joined = len(l.nodes), l.now
		}
		l.silent[size-1] = l.now.Sub(joined) > 10*time.Minute
	})
	if l.next("hold nodes_will_not_help"); len(l.nodes) != 5 {
		t.Errorf("the fleet has %d nodes, want two replacements", len(l.nodes))
	}
}

func TestASilencedSymptomEarnsAnAdditionWhenDemandGrowsByAQuarter(t *testing.T) {
	l := unrelieved(t)
	l.cells(375)
	l.stays("hold nodes_will_not_help 5!", time.Hour)
	l.cells(376)
	l.next("scale_up shedding 6!")
}

func TestCellsThatReturnAfterSheddingEarnNoAddition(t *testing.T) {
	l := newTimeline(t, 3, 500)
	l.shed(0, true)
	l.poll()
	for size := 4; size <= 5; size++ {
		l.resize(size)
		l.cells(1000 / uint64(size)) // A third of the cells have been shed.
		l.skip(3*time.Minute + pollEvery)
	}
	l.cells(300)
	l.stays("hold nodes_will_not_help 5!", 10*time.Minute)
}

func TestALargeFleetShowsReliefToo(t *testing.T) {
	for name, c := range map[string]struct {
		cpu  func(nodes int) int
		want int
	}{
		"work that spreads":   {func(nodes int) int { return 40 * 9000 / nodes }, 52},
		"work that each does": {func(int) int { return 9000 }, 42},
	} {
		l := newTimeline(t, 40, 100)
		l.settings.Targets.CPU = 70
		l.follow(3*time.Hour, func(l *timeline) {
			l.each(func(s *poller.State) { s.CPUPercentX100 = poller.Known(uint64(c.cpu(len(l.nodes)))) })
		})
		if len(l.nodes) != c.want {
			t.Errorf("%s: got %d nodes, want %d", name, len(l.nodes), c.want)
		}
	}
}

// unrelieved returns a fleet that went from 3 nodes to 5, and still sheds.
func unrelieved(t *testing.T) *timeline {
	t.Helper()
	l := newTimeline(t, 3, 500)
	l.shed(0, true)
	for size := 4; size <= 5; size++ {
		l.next("scale_up shedding")
		l.resize(size)
		l.stays("hold cooldown", 3*time.Minute)
	}
	l.next("hold nodes_will_not_help 5!")
	return l
}

func TestTwoAdditionsThatRelieveNothingSilenceOnlyThatSignal(t *testing.T) {
	l := unrelieved(t)
	l.needs(recommend.ReasonShedding, 6)
	l.limits.MaxResidentCells = poller.Known[uint64](320)
	l.skip(2 * time.Minute)
	l.next("scale_up cells 7!")
}

func TestAQuietHourEarnsAThirdAdditionAndThenItTakesADay(t *testing.T) {
	l := unrelieved(t)
	l.settings.MinReplicas = 5
	shedAfter := func(quiet time.Duration) {
		l.shed(0, false)
		l.restart()
		l.skip(quiet)
		l.shed(0, true)
	}
	shedAfter(50 * time.Minute)
	l.next("hold nodes_will_not_help 5!")
	shedAfter(61 * time.Minute)
	l.next("scale_up shedding 6!")
	l.resize(6)
	l.stays("hold cooldown", 3*time.Minute)
	shedAfter(23 * time.Hour)
	l.next("hold nodes_will_not_help 6!")
	shedAfter(24*time.Hour + time.Minute)
	l.next("scale_up shedding 7!")
}

func TestANodeThatWasGivenBackMayBeAskedForAgain(t *testing.T) {
	l := unrelieved(t)
	l.shed(0, false)
	l.resize(4)
	l.skip(20 * time.Minute)
	l.shed(0, true)
	l.next("scale_up shedding 5!")
}

func TestSheddingIsNotSilencedWhileTheLoadIsSimplyTooLarge(t *testing.T) {
	l := newTimeline(t, 3, 800)
	l.shed(0, true)
	for range 4 {
		l.next("scale_up")
		l.resize(l.last.Recommended.Or(0))
		l.next("hold cooldown")
		l.cells(800)
		l.stays("hold cooldown", 3*time.Minute-pollEvery)
	}
	l.next("scale_up")
}
