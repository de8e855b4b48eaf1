package promises_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// fault is something that goes wrong for a time. Its functions are optional.
type fault struct {
	what        string
	from, until time.Duration
	// nodes is how many it can put out of service, or out of sight.
	nodes int
	// A routine fault is part of any fleet's life, and must not stop a calm one from shrinking.
	routine bool
	// act is called before each poll while the fault lasts, and mend once after. Polls count from 0.
	act  func(w *world, poll int)
	mend func(w *world)
	// distort edits what the exporter sees of the fleet.
	distort func(seen *sight, poll int)
}

// sight is what reaches the exporter at one poll, with the ways in which it misleads.
type sight struct {
	recommend.Observation
	distortions
	// missed is true if the exporter does not poll at all.
	missed bool
}

type distortions struct {
	// partial is a list that is known to be broken, and flapping one that is wrong but looks sound.
	partial, flapping bool
	// bare bodies have little more than the count of cells.
	bare bool
	// closing is a healthy node that seems to drain.
	closing bool
	// leaking nodes show memory that is no load.
	leaking bool
}

func (s *scenario) chooseFaults(d dice) {
	kinds := []func(*scenario, dice) fault{
		crashLoop, lostNode, hotNode, recurringLatch, pageCache, leak,
		restartsInTurn, rollingRestart, changeOfLimits, deployment, surgePod, recreate, otherScaler,
		slowNode, lossyNetwork, partition, closingProxy, bareBodies, slowStore,
		staleList, partialList, partialList, flappingList, exporterRestarts, exporterAway,
	}
	count := pick(d, 0, 1, 1, 1, 2, 2, 3)
	if d.chance(0.2) || s.theme != anything && d.chance(0.75) {
		kinds = []func(*scenario, dice) fault{rareTimeouts, rareTimeouts, dailyRestart, rollingRestart, deployment, surgePod, closingProxy, exporterRestarts}
	}
	if s.quietDay {
		count = d.IntN(2)
	}
	for range count {
		f := pick(d, kinds...)(s, d)
		f.from, f.until = d.during(s.length, 0.02, 0.5), s.length
		if d.chance(0.3) {
			f.from = 0
		}
		if d.chance(0.4) {
			f.until = f.from + d.during(s.length, 0.05, 0.4)
		}
		s.faults = append(s.faults, f)
		s.say("from %s to %s, %s", f.from, f.until, f.what)
	}
}

// polls returns about how many polls take d, and at least one.
func (s *scenario) polls(d time.Duration) int { return max(int(d/s.settings.PollInterval), 1) }

// onNodes gives a fault to the first count nodes.
func onNodes(count int, f sim.Fault, what string) fault {
	set := func(w *world, f sim.Fault) {
		for ordinal := range count {
			w.fleet.SetFault(ordinal, f)
		}
	}
	return fault{what: what, nodes: count, act: func(w *world, _ int) { set(w, f) }, mend: func(w *world) { set(w, sim.Fault{}) }}
}

// once does something at a fault's first poll.
func once(what string, do func(*sim.Fleet)) fault {
	return fault{what: what, act: func(w *world, poll int) {
		if poll == 0 {
			do(w.fleet)
		}
	}}
}

func crashLoop(s *scenario, d dice) fault {
	count := 1 + d.IntN(min(max(s.fleet.Nodes-1, 1), 2))
	f := sim.Fault{CrashAfter: pick(d, 45*time.Second, 3*time.Minute, 7*time.Minute), Backoff: pick(d, 15*time.Second, 2*time.Minute)}
	return onNodes(count, f, fmt.Sprintf("%d nodes crash after %s and stay down for %s", count, f.CrashAfter, f.Backoff))
}

func lostNode(_ *scenario, d dice) fault {
	return pick(d,
		onNodes(1, sim.Fault{Dead: true}, "a node is dead"),
		onNodes(1, sim.Fault{Hung: true}, "a node hangs"),
		onNodes(1, sim.Fault{Firewalled: true}, "a node serves its cells but cannot be polled"))
}

func hotNode(*scenario, dice) fault {
	return onNodes(1, sim.Fault{ExtraTraffic: 2}, "a node gets three times the traffic")
}

func recurringLatch(s *scenario, d dice) fault {
	every := pick(d, 5*time.Minute, 11*time.Minute)
	s.bursts = true
	return onNodes(1, sim.Fault{LatchEvery: every, LatchFor: 20 * time.Second}, fmt.Sprintf("a burst of memory latches a node every %s", every))
}

func pageCache(s *scenario, _ dice) fault {
	set := func(w *world, cache sim.Bytes) { w.fleet.ChangeApp(func(a *sim.App) { a.PageCache = cache }) }
	return fault{
		what: "page cache fills 70% of memory",
		act:  func(w *world, _ int) { set(w, s.fleet.Celld.Memory*7/10) },
		mend: func(w *world) { set(w, s.fleet.App.PageCache) },
	}
}

func leak(s *scenario, _ dice) fault {
	f := once("each node starts to leak a tenth of its memory an hour", func(f *sim.Fleet) {
		f.ChangeApp(func(a *sim.App) { a.LeakPerHour = s.fleet.Celld.Memory / 10 })
	})
	f.distort = func(seen *sight, _ int) { seen.leaking = true }
	f.nodes = largestFleet // In time it takes each node, so a fresh one is real relief for a while.
	return f
}

func restartsInTurn(s *scenario, d dice) fault {
	every := s.polls(pick(d, 2*time.Minute, 6*time.Minute))
	return fault{what: fmt.Sprintf("each node is restarted in turn, %d polls apart", every), act: func(w *world, poll int) {
		if poll%every == 0 && poll/every < s.fleet.Nodes {
			w.fleet.Restart(poll / every)
		}
	}}
}

func rollingRestart(*scenario, dice) fault {
	return routine(once("a rolling restart begins", (*sim.Fleet).RollingRestart))
}

func dailyRestart(s *scenario, _ dice) fault {
	return fault{what: "every node restarts once a day", routine: true, act: func(w *world, poll int) {
		if poll%s.polls(day) == 0 {
			w.fleet.Recreate()
		}
	}}
}

func routine(f fault) fault {
	f.routine = true
	return f
}

func changeOfLimits(_ *scenario, d dice) fault {
	quarters := pick[uint64](d, 3, 8)
	return once(fmt.Sprintf("a rollout to nodes of %d%% the size begins", 25*quarters), func(f *sim.Fleet) {
		f.ChangeCelld(func(c *sim.Celld) {
			c.MaxResidentCells, c.Memory = c.MaxResidentCells*quarters/4, c.Memory*sim.Bytes(quarters)/4
		})
		f.RollingRestart()
	})
}

func deployment(*scenario, dice) fault {
	return routine(once("new code is deployed", func(f *sim.Fleet) { f.Deploy(4 * time.Minute) }))
}

func surgePod(*scenario, dice) fault {
	return routine(once("a spare node runs for 5m", func(f *sim.Fleet) { f.Surge(5 * time.Minute) }))
}

func recreate(*scenario, dice) fault {
	return once("every node restarts at once", (*sim.Fleet).Recreate)
}

func otherScaler(s *scenario, d dice) fault {
	every := s.polls(pick(d, 150*time.Second, 20*time.Minute))
	return fault{what: fmt.Sprintf("something else adds a node or takes it away every %d polls", every), act: func(w *world, poll int) {
		if poll%every == 0 {
			w.fleet.Resize(max(w.fleet.Truth().Size+1-2*(poll/every%2), 1))
		}
	}}
}

func timeOut(node *poller.Node) {
	node.State, node.Failure = nil, &poller.Failure{Cause: poller.CauseTimeout, Detail: "no whole answer before the poll timeout"}
}

func slowNode(_ *scenario, d dice) fault {
	missed, every := pick(d, 1, 2, 3), pick(d, 5, 8, 20)
	return fault{what: fmt.Sprintf("a node misses %d polls in every %d", missed, every), nodes: 1, distort: func(seen *sight, poll int) {
		if nodes := seen.Snapshot.Nodes; poll%every < missed && len(nodes) > 0 {
			timeOut(&nodes[0])
		}
	}}
}

func lossyNetwork(_ *scenario, d dice) fault {
	f := timeouts(d, 10)
	f.nodes = 1
	return f
}

func rareTimeouts(_ *scenario, d dice) fault { return routine(timeouts(d, 200)) }

func timeouts(d dice, oneIn int) fault {
	return fault{what: fmt.Sprintf("one poll in %d times out", oneIn), distort: func(seen *sight, _ int) {
		for i := range seen.Snapshot.Nodes {
			if d.IntN(oneIn) == 0 {
				timeOut(&seen.Snapshot.Nodes[i])
			}
		}
	}}
}

func partition(s *scenario, d dice) fault {
	polls := s.polls(s.length / pick[time.Duration](d, 8, 40))
	return fault{what: fmt.Sprintf("no node can be reached for %d polls", polls), distort: func(seen *sight, poll int) {
		for i := range seen.Snapshot.Nodes {
			if poll < polls {
				timeOut(&seen.Snapshot.Nodes[i])
			}
		}
	}}
}

// eachBody edits the body of each node that answers.
func eachBody(seen *sight, edit func(index int, state *poller.State)) {
	for i, node := range seen.Snapshot.Nodes {
		if node.State != nil {
			edit(i, node.State)
		}
	}
}

// closingProxy sends the header that is also the first sign of a drain. The poller
// believes a node's first close, and no more once the same process has kept a connection open.
func closingProxy(_ *scenario, d dice) fault {
	every, believed := pick(d, 5, 12, 40), map[int]bool{}
	return fault{what: fmt.Sprintf("a proxy closes each connection after %d answers", every), routine: true, distort: func(seen *sight, poll int) {
		eachBody(seen, func(i int, state *poller.State) {
			if (poll+3*i)%every == every-1 && !believed[i] {
				state.Draining, believed[i], seen.closing = poller.Known(true), true, true
			}
		})
	}}
}

func bareBodies(_ *scenario, d dice) fault {
	nodes := pick(d, 1, largestFleet)
	return fault{what: fmt.Sprintf("up to %d nodes report only cells and shedding", nodes), distort: func(seen *sight, _ int) {
		seen.bare = true
		eachBody(seen, func(i int, state *poller.State) {
			if i < nodes {
				*state = poller.State{
					Occupied: state.Occupied, Ownership: state.Ownership, Shedding: state.Shedding, SheddingReason: state.SheddingReason,
					Publishes: state.Publishes, Stops: state.Stops,
				}
			}
		})
	}}
}

func slowStore(*scenario, dice) fault {
	return fault{what: "a slow store keeps many cells restoring", distort: func(seen *sight, _ int) {
		eachBody(seen, func(_ int, state *poller.State) {
			if restoring, ok := state.Restoring.Get(); ok {
				state.Restoring = poller.Known(restoring + state.Occupied/8 + 2)
			}
		})
	}}
}

func staleList(*scenario, dice) fault {
	return fault{what: "the list of nodes is whole, but cannot be refreshed", distort: func(seen *sight, _ int) {
		seen.Stale = "the list of nodes cannot be read"
	}}
}

func partialList(_ *scenario, d dice) fault {
	f := fault{what: "half the nodes are missing from the list", distort: func(seen *sight, _ int) {
		seen.partial, seen.Snapshot.Nodes = true, seen.Snapshot.Nodes[:(len(seen.Snapshot.Nodes)+1)/2]
		if seen.Workload == nil { // On Kubernetes it is the desired count that gives the gap away.
			seen.Stale = "one of two target files cannot be read"
		}
	}}
	if d.chance(0.6) {
		f.what += ", once the exporter has restarted"
		f.act = func(w *world, poll int) { w.restartDue = w.restartDue || poll == 0 }
	}
	return f
}

func flappingList(s *scenario, d dice) fault {
	every := s.polls(pick(d, 30*time.Second, 75*time.Second, 150*time.Second))
	return fault{what: fmt.Sprintf("a node leaves or rejoins the list every %d polls", every), nodes: 1, distort: func(seen *sight, poll int) {
		if seen.flapping = true; poll/every%2 == 1 && len(seen.Snapshot.Nodes) > 1 {
			seen.Snapshot.Nodes = slices.Delete(seen.Snapshot.Nodes, 0, 1)
		}
	}}
}

func exporterRestarts(s *scenario, d dice) fault {
	every := s.polls(s.length / pick[time.Duration](d, 2, 4))
	return fault{what: fmt.Sprintf("the exporter restarts every %d polls", every), routine: true, act: func(w *world, poll int) {
		w.restartDue = w.restartDue || poll%every == 0
	}}
}

func exporterAway(s *scenario, d dice) fault {
	polls, restarts := s.polls(s.length/pick[time.Duration](d, 8, 40)), d.chance(0.5)
	return fault{
		what:    fmt.Sprintf("the exporter makes one poll, and misses %d (restarting: %t)", polls, restarts),
		act:     func(w *world, poll int) { w.restartDue = w.restartDue || restarts && poll == polls+1 },
		distort: func(seen *sight, poll int) { seen.missed = seen.missed || poll > 0 && poll <= polls },
	}
}
