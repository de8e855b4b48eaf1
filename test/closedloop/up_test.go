package closedloop_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func latching() sim.Fault { return sim.Fault{LatchEvery: 5 * time.Minute, LatchFor: 20 * time.Second} }

func TestTheFleetKeepsUpWithSteadyGrowthThoughItSheds(t *testing.T) {
	for name, fleet := range map[string]sim.Config{"capped": capped(3, 0), "memory-bound": memoryBound(0)} {
		t.Run(name, func(t *testing.T) {
			// The last of this demand takes 30 nodes.
			fleet.App.Demand = sim.Ramp(1800, 20600, sim.Epoch(), 270*time.Minute)
			scenario{fleet: fleet, events: events{time.Minute: fault(latching())}}.run(t, func(t *testing.T, l timeline) {
				l.sometime(t, "urgent advice", func(m moment) bool { return m.Urgent })
				l.between(0, 270*time.Minute).never(t, "advice down while demand grows", down)
				if !l.answered() {
					l.between(time.Hour, length).never(t, "lapse in the advice up", func(m moment) bool { return !up(m) })
					return
				}
				// Behind the readiness gate the memory target is 60, which takes 35 nodes.
				gated := l.kubernetes && name == "memory-bound"
				least := map[bool]int{false: 30, true: 35}[gated]
				// The gate keeps a late joiner unready on any platform, and the older nodes then shed.
				most := map[string]int{"capped": 33, "memory-bound": 38}[name]
				within(t, "final size", l.last().Size, least, most)
				within(t, "cells unserved at the end", l.last().Unserved, 0, 0)
				// On Kubernetes, the cooldown waits for a joiner that a lack of headroom keeps unready.
				if l.approval == sim.AtOnce && !gated {
					l.never(t, "unserved cells", func(m moment) bool { return m.Unserved > 0 })
				}
			})
		})
	}
}

// With no limit declared, only shedding, queueing and headroom show a need,
// and each goes on through as many additions as the need takes.
func TestAFleetWithNoDeclaredLimitsKeepsUp(t *testing.T) {
	for name, fleet := range map[string]sim.Config{"capped": pinned(capped(3, 0)), "memory-bound": memoryBound(0)} {
		t.Run(name, func(t *testing.T) {
			fleet.Told, fleet.App.Demand = sim.ToldNothing, sim.Ramp(1800, 7500, sim.Epoch(), time.Hour)
			scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
				l.never(t, "nodes_will_not_help hold while cells are turned away", func(m moment) bool {
					return willNotHelp(m) && m.Unserved > 0
				})
				if l.answered() {
					within(t, "cells unserved at the end", l.last().Unserved, 0, 0)
					within(t, "final size", l.last().Size, 8, 16)
				}
			})
		})
	}
}

func TestALargeFleetWithNoDeclaredCapKeepsUp(t *testing.T) {
	// Five more nodes would end the waits. They show the cap, so the fleet is sized to its target as if we were told.
	fleet := pinned(capped(40, 44500))
	fleet.Told = sim.ToldNothing
	scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
		l.never(t, "nodes_will_not_help hold", willNotHelp)
		if l.answered() {
			within(t, "final size", l.last().Size, 64, 65)
		}
	})
}

func TestANodeThatKeepsLatchingGetsTwoAdditionsAtMost(t *testing.T) {
	scenario{fleet: capped(6, 3600), events: events{time.Minute: fault(latching())}}.run(t, func(t *testing.T, l timeline) {
		l.sometime(t, "advice up for shedding", func(m moment) bool { return up(m) && m.Reason == recommend.ReasonShedding })
		if !l.answered() {
			l.never(t, "ratchet", above(7))
			within(t, "changes of advice", l.changes(), 1, 1)
			return
		}
		l.never(t, "third addition", above(8))
		within(t, "additions", l.additions(), 1, 2)
		l.between(5*time.Hour, length).sometime(t, "a nodes_will_not_help hold", willNotHelp)
	})
}

func TestWithIdleEvictionOffAFlatLoadGetsOneAdditionAtMost(t *testing.T) {
	fleet := capped(3, 1200)
	fleet.Celld.KeepIdle = true
	scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
		within(t, "additions", l.additions(), 0, 1)
		// Three full nodes make five at the target.
		l.never(t, "ratchet", above(5))
		l.never(t, "urgency", func(m moment) bool { return m.Urgent })
	})
}

// This is celld's default set-up: with no cap, each node fills until it sheds, whatever the load.
func TestWithIdleEvictionOffAndNoCapSheddingDoesNotRatchet(t *testing.T) {
	fleet := memoryBound(1200)
	fleet.Celld.KeepIdle = true
	scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
		// One for memory, and two that do not relieve the shedding.
		within(t, "additions", l.additions(), 0, 3)
		l.never(t, "advice down", down)
	})
}

func TestALostNodeIsReplaced(t *testing.T) {
	for name, lost := range map[string]sim.Fault{
		"dead":          {Dead: true},
		"hung":          {Hung: true},
		"crash-looping": {CrashAfter: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			// Three nodes are at 65% of their cap, and two at 98%.
			scenario{fleet: capped(3, 1960), events: events{time.Hour: fault(lost)}}.run(t, func(t *testing.T, l timeline) {
				l.between(0, time.Hour).never(t, "advice up before the loss", up)
				l.between(time.Hour, 75*time.Minute).sometime(t, "advice up", up)
				l.never(t, "advice down", down)
				l.never(t, "more than a replacement", above(4))
				within(t, "final advice", l.last().Recommended.Or(0), 4, 4)
				if !l.answered() {
					within(t, "changes of advice", l.changes(), 1, 1)
				}
			})
		})
	}
}

func TestAnEndlessRolloutDeniesANeedFor30MinutesAtMost(t *testing.T) {
	const need = time.Hour + 15*time.Second // The first poll to see the new demand.
	scenario{fleet: capped(3, 1800), events: events{
		55 * time.Minute: func(f *sim.Fleet) {
			f.Deploy(length)
			f.Report("1 of 3 pods are updated", "")
		},
		time.Hour: demand(2700),
	}}.run(t, func(t *testing.T, l timeline) {
		l.between(need, need+10*time.Minute).sometime(t, "a rollout hold", func(m moment) bool {
			return m.Reason == recommend.ReasonRollout
		})
		l.between(need, need+30*time.Minute).sometime(t, "advice up", up)
		within(t, "final advice", l.last().Recommended.Or(0), 4, 4)
		if !l.answered() {
			within(t, "changes of advice", l.changes(), 1, 1)
		}
	})
}

func TestRareBriefWaitsAreNeverUrgent(t *testing.T) {
	fleet := capped(50, 50*650)
	// Some node has a waiter in about two polls of five.
	fleet.BriefWaits = 0.01
	scenario{fleet: fleet}.run(t, func(t *testing.T, l timeline) {
		l.never(t, "urgency", func(m moment) bool { return m.Urgent })
		l.never(t, "advice up", up)
	})
}

func TestSlowBootsAreNotMistakenForNodesThatDoNotHelp(t *testing.T) {
	// With no limit declared, queueing speaks first and shows the cap. It goes on while the node boots.
	undeclared := pinned(capped(3, 1800))
	undeclared.Told = sim.ToldNothing
	for name, test := range map[string]struct {
		fleet       sim.Config
		demand      float64
		least, most int
	}{
		"capped":       {capped(3, 1800), 4800, 7, 7},
		"memory-bound": {memoryBound(1800), 4800, 7, 9},
		"undeclared":   {undeclared, 3500, 4, 6},
	} {
		t.Run(name, func(t *testing.T) {
			test.fleet.BootTime = 10 * time.Minute
			scenario{fleet: test.fleet, events: events{time.Hour: demand(test.demand)}}.run(t, func(t *testing.T, l timeline) {
				l.never(t, "nodes_will_not_help hold", willNotHelp)
				l.never(t, "more nodes than the load needs", above(test.most))
				l.sometime(t, "urgent advice up", func(m moment) bool { return up(m) && m.Urgent })
				if l.answered() {
					within(t, "final size", l.last().Size, test.least, test.most)
					within(t, "cells unserved at the end", l.last().Unserved, 0, 0)
				}
			})
		})
	}
}

func TestANodesOwnMemoryDoesNotRunAway(t *testing.T) {
	fleet := sim.Config{
		Nodes: 3, Celld: sim.Celld{Memory: sim.GiB, MaxRSS: poller.Known(512 * sim.MiB)},
		App: sim.App{Demand: sim.Flat(30), EmptyMemory: 400 * sim.MiB, CellMemory: sim.MiB / 16},
	}
	scenario{fleet: fleet, length: 3 * time.Hour}.run(t, func(t *testing.T, l timeline) {
		// Only a new node shows how much of the memory is its own.
		within(t, "additions", l.additions(), 0, 1)
		l.never(t, "ratchet", above(4))
		if l.answered() {
			l.between(2*time.Hour, 3*time.Hour).sometime(t, "a nodes_will_not_help hold", willNotHelp)
		}
	})
}

func TestALateApprovalStillFindsTheReadinessGateOpen(t *testing.T) {
	// Memory goes from 55% of the threshold to 85% in an hour. The gate shuts at 80%.
	fleet := memoryBound(0)
	fleet.Kubernetes, fleet.App.Demand = true, sim.Ramp(1640, 2550, sim.Epoch(), time.Hour)
	for target, wantGated := range map[recommend.Percent]bool{0: false, 70: true} {
		loop := sim.Loop{Fleet: sim.New(fleet), Approval: late, Settings: recommend.Settings{Targets: recommend.Targets{Memory: target}}}
		var unready time.Duration
		for poll := range loop.Run(90 * time.Minute) {
			if poll.Truth.Ready < poll.Truth.Size {
				unready += 15 * time.Second
			}
		}
		if gated := unready > 5*time.Minute; gated != wantGated {
			t.Errorf("with a memory target of %d (0 is the default), a new node was unready for %s", target, unready)
		}
	}
}

func TestCellsThatRotateAtTheCapAskForNodesWithNoUrgency(t *testing.T) {
	scenario{fleet: capped(3, 3500), length: time.Hour}.run(t, func(t *testing.T, l timeline) {
		l.sometime(t, "cold starts", func(m moment) bool { return m.ColdStarts > 0 })
		l.never(t, "refused request", refused)
		l.sometime(t, "advice up", up)
		l.never(t, "urgency", func(m moment) bool { return m.Urgent })
	})
}

func TestALatchThatOutwaitsTheWindowDoesNotRatchetAFleetThatCannotShrink(t *testing.T) {
	fleet := capped(6, 3600)
	fleet.Told = sim.ToldNothing
	for _, every := range []time.Duration{16 * time.Minute, 40 * time.Minute} {
		t.Run(every.String(), func(t *testing.T) {
			burst := fault(sim.Fault{LatchEvery: every, LatchFor: 20 * time.Second})
			scenario{fleet: fleet, events: events{time.Minute: burst}, length: 3 * time.Hour}.run(t, func(t *testing.T, l timeline) {
				l.sometime(t, "advice up", up)
				within(t, "additions", l.additions(), 0, 3) // Two trials, and one more after a calm window.
			})
		})
	}
}

func TestCPUThatGrowsWithDemandIsNotBlamedOnTheNewNodes(t *testing.T) {
	// Demand rises about as fast as nodes can be added, so CPU stays near 80%. It ends at 70% of 22 nodes.
	fleet := capped(8, 0)
	fleet.App.Demand = sim.Ramp(800, 2000, sim.Epoch(), 50*time.Minute)
	fleet.App.Requests = sim.Ramp(2460, 6150, sim.Epoch(), 50*time.Minute)
	loop := sim.Loop{Fleet: sim.New(fleet), Settings: recommend.Settings{Targets: recommend.Targets{CPU: 70}}}
	for poll := range loop.Run(90 * time.Minute) {
		if poll.Advice.Reason == recommend.ReasonNodesWillNotHelp {
			t.Fatalf("at %s: %s", poll.Time.Sub(sim.Epoch()), poll.Advice.Summary)
		}
	}
	within(t, "final size", loop.Fleet.Truth().Size, 22, 23)
}

func TestCPUEarnsItsAdditionsThoughPollsAreMinutesApart(t *testing.T) {
	// This is 92% of twelve nodes' CPUs, and 70% of sixteen's.
	fleet := capped(10, 1000)
	fleet.App.Requests = sim.Flat(4400)
	loop := sim.Loop{Fleet: sim.New(fleet), Settings: recommend.Settings{Targets: recommend.Targets{CPU: 70}, PollInterval: 5 * time.Minute}}
	for range loop.Run(3 * time.Hour) {
		continue
	}
	within(t, "final size", loop.Fleet.Truth().Size, 16, 17)
}

func TestAMultipleOfTheLoadDoesNotFeedOnTheNodesThatItAskedFor(t *testing.T) {
	fleet := capped(5, 2400)
	fleet.Celld.KeepIdle, fleet.App.Turnover = true, 5*time.Minute
	launch := calendar.Calendar{Entries: []calendar.Entry{{
		From: calendar.At(sim.Epoch().Add(34 * time.Minute)), Until: calendar.At(sim.Epoch().Add(2 * time.Hour)), Load: 2,
	}}}
	var planner plan.Planner
	loop := sim.Loop{Fleet: sim.New(fleet), Amend: func(obs *recommend.Observation) { planner.Prepare(recommend.Settings{}, launch, obs) }}
	asks := 0
	for poll := range loop.Run(time.Hour) {
		planner.Learn(&poll.Observation, &poll.Advice)
		if poll.Advice.Action == recommend.ScaleUp && poll.Advice.Reason == recommend.ReasonCalendar {
			asks++
		}
	}
	within(t, "additions for the calendar", asks, 1, 1)
}
