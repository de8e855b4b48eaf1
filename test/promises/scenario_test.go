package promises_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const day = 24 * time.Hour

// scenario is a fleet, its load, its approver and what goes wrong.
type scenario struct {
	seed     uint64
	fleet    sim.Config
	settings recommend.Settings
	length   time.Duration
	approval time.Duration
	// requestsPerCell is a rate, each second.
	requestsPerCell float64
	// A quiet day has a low load that nobody answers, and one fault at most, so that the review has a removal to weigh.
	quietDay bool
	theme    theme
	// flat is true of a load that never changes.
	flat bool
	// bursts is true if a fault latches a node now and then.
	bursts bool
	faults []fault
	agenda
	// words describe each choice, for people.
	words []string
}

// theme steers some scenarios towards cases that independent choices would rarely make.
type theme int

const (
	anything theme = iota
	// onDefaults is a small fleet on celld's default settings, for hours or days.
	onDefaults
	// quietening is a fleet with idle eviction whose load fills it, and then falls away.
	quietening
)

func (s *scenario) String() string {
	return fmt.Sprintf("Seed %d: %s.", s.seed, strings.Join(s.words, "; "))
}

func (s *scenario) say(format string, args ...any) {
	s.words = append(s.words, fmt.Sprintf(format, args...))
}

// dice make a scenario's choices.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// during returns a whole minute between two shares of length.
func (d dice) during(length time.Duration, from, to float64) time.Duration {
	return time.Duration(d.between(from, to) * float64(length)).Truncate(time.Minute)
}

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func generate(seed uint64) *scenario {
	s, d := &scenario{seed: seed}, dice{rand.New(rand.NewPCG(seed, 1))}
	s.theme = pick(d, anything, anything, anything, anything, anything, onDefaults, quietening)
	s.chooseLength(d)
	s.chooseFleet(d)
	s.chooseLimits(d)
	s.chooseTold(d)
	s.chooseApp(d)
	s.chooseLoad(d)
	s.chooseApprover(d)
	s.chooseFaults(d)
	s.chooseCalendar(dice{rand.New(rand.NewPCG(seed, 2))}) // Faults go on rolling the first dice during the run.
	return s
}

// chooseLength keeps most scenarios short, since the cost is in the polls. The review takes
// a day to advise a removal and a plan takes three, so most such scenarios are polled less often.
func (s *scenario) chooseLength(d dice) {
	s.settings.PollInterval = 15 * time.Second
	switch roll := d.Float64(); {
	case roll < 0.55 && s.theme == anything:
		s.length = 70 * time.Minute
	case roll < 0.74:
		s.length, s.settings.PollInterval = 5*time.Hour, pick(d, 15*time.Second, 15*time.Second, time.Minute)
	case roll < 0.91:
		s.length, s.settings.PollInterval = pick(d, day+time.Hour, day+time.Hour, 2*day), 5*time.Minute
		s.quietDay = s.theme == anything && d.chance(0.4)
	case roll < 0.965:
		s.length = day + d.during(day, 0.25, 1.5)
	default:
		s.length, s.settings.PollInterval = 3*day+d.during(day, 0.5, 1), 5*time.Minute
		s.settings.Strategy = recommend.Planned
	}
	if s.settings.Strategy == "" && d.chance(0.3) {
		s.settings.Strategy = recommend.Reactive
	}
	if s.settings.Strategy != "" {
		s.say("the %s strategy", s.settings.Strategy)
	}
	s.say("%s, polled every %s", s.length, s.settings.PollInterval)
}

// forDays is true of a long run at the default poll interval. Only a small fleet is given one.
func (s *scenario) forDays() bool { return s.length > day && s.settings.PollInterval < time.Minute }

func (s *scenario) chooseFleet(d dice) {
	s.fleet = sim.Config{
		Seed: s.seed, Nodes: pick(d, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8, 10), Kubernetes: d.chance(0.5),
		BootTime:  pick(d, 30*time.Second, 30*time.Second, 4*time.Minute),
		DrainTime: pick(d, 5*time.Second, 30*time.Second),
		Imbalance: pick(d, 0, 0.05, 0.1), BriefLatches: d.chance(0.7),
	}
	if s.forDays() || s.theme == onDefaults {
		s.fleet.Nodes = pick(d, 1, 2, 2, 3, 4)
	}
	if s.theme == quietening {
		s.fleet.Nodes = max(s.fleet.Nodes, 3)
	}
	platform := "listed nodes"
	if s.fleet.Kubernetes {
		platform = "pods"
	}
	s.say("%d %s that boot in %s", s.fleet.Nodes, platform, s.fleet.BootTime)
	if d.chance(0.15) {
		s.settings.MinReplicas, s.settings.MaxReplicas = 1+d.IntN(s.fleet.Nodes), s.fleet.Nodes+d.IntN(6)
		s.say("bounds of %d to %d", s.settings.MinReplicas, s.settings.MaxReplicas)
	}
	if d.chance(0.15) {
		target := pick[recommend.Percent](d, 50, 60, 75)
		s.settings.Targets.Cells, s.settings.Targets.Memory = target, target
		s.say("targets of %d%%", target)
	}
}

func (s *scenario) chooseLimits(d dice) {
	celld, app := &s.fleet.Celld, &s.fleet.App
	celld.Memory, celld.CPUs, app.EmptyMemory, app.CellMemory = 8*sim.GiB, 2, 50*sim.MiB, 4*sim.MiB
	switch roll := d.Float64(); {
	case roll < 0.25 || s.theme == onDefaults || s.theme == quietening && d.chance(0.6):
		celld.Memory, celld.KeepIdle = pick(d, sim.GiB, sim.GiB, 2*sim.GiB), s.theme == onDefaults || d.chance(0.4)
		s.say("%d GiB with celld's default limits", celld.Memory/sim.GiB)
	case roll < 0.6:
		celld.MaxResidentCells = pick[uint64](d, 200, 992, 1000)
		s.say("a cap of %d cells", celld.MaxResidentCells)
	case roll < 0.78:
		celld.Memory = pick(d, sim.GiB, 4*sim.GiB)
		celld.MaxResidentCells = pick[uint64](d, 0, 0, 1000)
		s.say("%d GiB, which binds before a cap of %d (0 is none)", celld.Memory/sim.GiB, celld.MaxResidentCells)
	case roll < 0.85:
		celld.Memory, celld.MaxRSS = sim.GiB, poller.Known(pick(d, 1536*sim.MiB, 4*sim.GiB))
		s.say("1 GiB, under a threshold of %d MiB", celld.MaxRSS.Or(0)/sim.MiB)
	case roll < 0.96:
		celld.Memory, celld.MaxRSS = sim.GiB, poller.Known(512*sim.MiB)
		app.EmptyMemory, app.CellMemory = pick[sim.Bytes](d, 150, 300, 400, 400, 520)*sim.MiB, sim.MiB/4
		s.say("a threshold of 512 MiB, of which an empty node uses %d", app.EmptyMemory/sim.MiB)
	default:
		celld.Memory, celld.MaxRSS = 2*sim.GiB, poller.Known[sim.Bytes](0)
		s.say("2 GiB with shedding off")
	}
	if celld.KeepIdle = s.theme != quietening && (celld.KeepIdle || d.chance(0.15)); celld.KeepIdle {
		s.say("idle eviction off")
	}
	if celld.NoGate = d.chance(0.3); celld.NoGate {
		s.say("the readiness gate off")
	}
}

// chooseTold takes no account of what is true.
func (s *scenario) chooseTold(d dice) {
	s.fleet.Told = pick(d, sim.ToldEverything, sim.ToldEverything, sim.ToldMemory, sim.ToldNothing)
	s.say("we are told %s", s.fleet.Told)
}

func (s *scenario) chooseApp(d dice) {
	app := &s.fleet.App
	app.Noise, app.MemoryNoise = pick(d, 0, 0.02), pick(d, 0, 8*sim.MiB)
	switch {
	case s.fleet.Celld.KeepIdle: // Each swing of the noise would leave more idle cells behind.
		app.Noise /= 4
	case s.fleet.Told != sim.ToldEverything: // Real cells come and go at random, which is how idle eviction shows.
		app.Noise = pick(d, 0.02, 0.04, 0.04)
	}
	if d.chance(0.2) {
		app.PageCache = s.fleet.Celld.Memory / pick[sim.Bytes](d, 20, 8, 3)
		s.say("%d MiB of page cache", app.PageCache/sim.MiB)
	}
	app.Turnover, app.Dip = pick(d, 5*time.Minute, 20*time.Minute, 3*time.Hour), pick(d, time.Minute, 10*time.Minute, 30*time.Minute)
	s.say("cells last %s and take %s to wake", app.Turnover, app.Dip)
	if d.chance(0.35) {
		app.WebSocketsPerCell, app.Hibernating = pick(d, 0.5, 1, 1), d.chance(0.15)
		s.settings.WebSockets = d.chance(0.3)
		s.say("%g WebSockets a cell (hibernating: %t, declared: %t)", app.WebSocketsPerCell, app.Hibernating, s.settings.WebSockets)
	}
	s.requestsPerCell = 0.02
	if d.chance(0.12) {
		// The CPUs are full when the node is 60% full by its other limits.
		s.requestsPerCell = float64(s.fleet.Celld.CPUs) / sim.RequestCPU.Seconds() / (0.6 * s.fullNode())
		s.settings.Targets.CPU = pick[recommend.Percent](d, 0, 0, 70)
		s.say("bound by CPU, with a target of %d%% (0 is none)", s.settings.Targets.CPU)
	}
}

// fullNode is the cells that fill a node at the start. It is 100 where the baseline leaves room for fewer.
func (s *scenario) fullNode() float64 {
	empty := s.fleet
	empty.Nodes, empty.App.Demand, empty.App.Requests = 1, nil, nil
	return max(s.limitsOf(sim.New(empty).Nodes()).carries(shares{cells: 1, memory: 1}), 100)
}

// chooseLoad sets demand as a share of what would fill the fleet that it starts with.
func (s *scenario) chooseLoad(d dice) {
	low, middling, high := d.between(0.05, 0.35), d.between(0.35, 0.7), d.between(0.8, 1.6)
	start, change := sim.Epoch(), d.during(s.length, 0.1, 0.6)
	shapes := []string{"low", "middling", "edge", "edge", "high", "rise", "fall", "step", "spike"}
	if s.length > day {
		shapes = []string{"low", "edge", "high", "rise", "spike", "daily", "daily", "late surge"}
	}
	if s.forDays() {
		shapes = []string{"low", "low", "middling", "high", "rise", "step", "daily", "daily", "fall"}
	}
	switch s.theme {
	case onDefaults:
		shapes, high = []string{"low", "low", "middling", "high", "step", "rise", "daily"}, d.between(1.2, 2.2)
	case quietening:
		shapes, middling = []string{"low", "hump", "hump"}, d.between(0.75, 0.9)
	}
	if s.quietDay {
		shapes = []string{"low", "low", "low", "fall", "daily"}
	}
	if s.settings.Strategy == recommend.Planned {
		shapes = []string{"daily", "late surge", "late surge"}
	}
	daily := func(at time.Time) float64 {
		return low + (middling-low)*(1-math.Cos(2*math.Pi*at.Sub(start).Hours()/24))/2
	}
	var share sim.Curve
	shape := pick(d, shapes...)
	s.flat = slices.Contains([]string{"low", "middling", "edge", "high"}, shape)
	switch shape {
	case "low":
		share = sim.Flat(low)
		s.say("load flat at %.0f%%", 100*low)
	case "middling":
		share = sim.Flat(middling)
		s.say("load flat at %.0f%%", 100*middling)
	case "edge": // One node fewer would be just within its target, or just over.
		edge := d.between(0.55, 0.75) * float64(max(s.fleet.Nodes-1, 1)) / float64(s.fleet.Nodes)
		share = sim.Flat(edge)
		s.say("load flat at %.0f%%", 100*edge)
	case "high":
		share = sim.Flat(high)
		s.say("load flat at %.0f%%", 100*high)
	case "rise":
		share = sim.Ramp(middling, high, start, 2*change)
		s.say("load rises from %.0f%% to %.0f%% over %s", 100*middling, 100*high, 2*change)
	case "fall":
		share = sim.Ramp(middling, low, start, change)
		s.say("load falls from %.0f%% to %.0f%% over %s", 100*middling, 100*low, change)
	case "step":
		share = sim.Ramp(low, high, start.Add(change), time.Minute)
		s.say("load steps from %.0f%% to %.0f%% at %s", 100*low, 100*high, change)
	case "spike":
		up, down := sim.Ramp(low, high, start.Add(change), time.Minute), sim.Ramp(high, low, start.Add(change+20*time.Minute), time.Minute)
		share = func(at time.Time) float64 { return min(up(at), down(at)) }
		s.say("load at %.0f%%, with 20m at %.0f%% from %s", 100*low, 100*high, change)
	case "hump":
		rise := min(s.length/5, 2*time.Hour)
		up, down := sim.Ramp(low, middling, start, rise), sim.Ramp(middling, low, start.Add(rise), rise/2)
		share = func(at time.Time) float64 { return min(up(at), down(at)) }
		s.say("load rises from %.0f%% to %.0f%% over %s, and falls back", 100*low, 100*middling, rise)
	case "daily":
		share = daily
		s.say("load between %.0f%% and %.0f%% each day", 100*low, 100*middling)
	case "late surge":
		surge := sim.Ramp(0, high, start.Add(s.length-25*time.Minute), time.Minute)
		share = func(at time.Time) float64 { return max(daily(at), surge(at)) }
		s.say("load between %.0f%% and %.0f%% each day, and at %.0f%% for the last 25m", 100*low, 100*middling, 100*high)
	}
	s.setLoad(share)
}

func (s *scenario) setLoad(share sim.Curve) {
	full := s.fullNode() * float64(s.fleet.Nodes)
	s.fleet.App.Demand = func(at time.Time) float64 { return full * share(at) }
	s.fleet.App.Requests = func(at time.Time) float64 { return full * share(at) * s.requestsPerCell }
}

func (s *scenario) chooseApprover(d dice) {
	s.approval = pick(d, sim.AtOnce, sim.AtOnce, 30*time.Minute, sim.Never)
	if s.forDays() {
		s.approval = pick(d, sim.AtOnce, sim.AtOnce, sim.AtOnce, 30*time.Minute, 30*time.Minute, sim.Never)
	}
	if s.settings.Strategy == recommend.Planned {
		s.approval = pick(d, sim.AtOnce, 30*time.Minute, 30*time.Minute)
	}
	if s.quietDay {
		s.approval = sim.Never
	}
	if s.approval == sim.Never {
		s.say("advice is never followed")
	} else {
		s.say("advice is followed after %s", s.approval)
	}
}
