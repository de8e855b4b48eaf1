package recommend_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// ailingFleet has a critical finding, a warning and a hint.
func ailingFleet(t *testing.T) *patient {
	fleet := soundFleet(1)
	fleet.Celld.KeepIdle = true
	p := examine(t, "node_unreachable", fleet)
	p.Fleet.SetFault(0, sim.Fault{Firewalled: true})
	p.raises(2*time.Minute, recommend.Critical)
	return p
}

func findingCodes(findings []recommend.Finding) (codes []recommend.Code) {
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestFindingsComeMostSevereFirst(t *testing.T) {
	fleet := soundFleet(1)
	fleet.Celld.KeepIdle, fleet.Celld.Ownership = true, "memory"
	got := findingCodes(examine(t, "", fleet).Step().Advice.Findings)
	if want := []recommend.Code{"idle_eviction_off", "not_scalable", "single_node"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMutedFindingGoesAtOnceAndAlone(t *testing.T) {
	p := ailingFleet(t)
	p.Settings.MutedFindings = []recommend.Code{"node_unreachable"}
	if got, want := findingCodes(p.Step().Advice.Findings), []recommend.Code{"idle_eviction_off", "single_node"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoFindingsAreAnEmptyListAndNotNull(t *testing.T) {
	skipping := ailingFleet(t)
	skipping.Settings.SkipFindings = true
	for _, p := range []*patient{skipping, examine(t, "", soundFleet(3))} {
		if got := p.Step().Advice.Findings; got == nil || len(got) > 0 {
			t.Errorf("got %#v", got)
		}
	}
}

func TestFindingsOutlastAnEmptyListOfNodes(t *testing.T) {
	p := ailingFleet(t)
	p.code = "idle_eviction_off"
	p.Amend = func(obs *recommend.Observation) { obs.Snapshot.Nodes = nil }
	p.stays(time.Minute, recommend.Warning)
	p.raises(0, recommend.Warning, "last seen 1 minute 15 seconds ago")
	p.clears(10 * time.Minute)
}

func TestASteppedClockNeitherEndsNorRaisesAFinding(t *testing.T) {
	for _, step := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		t.Run(step.String(), func(t *testing.T) {
			p := ailingFleet(t)
			p.Settings.PollInterval = 15 * time.Second
			// This takes the scale-up window to raise, and is first seen just before the step.
			p.Settings.Targets.Latency = time.Second
			p.Fleet.SetFault(0, sim.Fault{})
			p.Amend = func(obs *recommend.Observation) { obs.Latency = recommend.Latency{} }
			last := p.Step()

			state := last.State
			for elapsed := time.Duration(0); elapsed < 5*time.Minute; elapsed += 15 * time.Second {
				var r recommend.Recommendation
				state, r = recommend.Evaluate(p.Settings, state, last.Observation, last.Time.Add(step+elapsed))
				codes, early := findingCodes(r.Findings), elapsed < 2*time.Minute
				if slices.Contains(codes, "node_unreachable") != early || slices.Contains(codes, "signal_unreadable") == early {
					t.Fatalf("%s after the step: got %v", elapsed, codes)
				}
			}
		})
	}
}

func TestFindingsLeaveAnEarlierStateAlone(t *testing.T) {
	p := examine(t, "crash_looping", soundFleet(3))
	p.Fleet.SetFault(0, sim.Fault{CrashAfter: time.Minute})
	p.Settings.PollInterval = 15 * time.Second
	polls := slices.Collect(p.Run(time.Hour))
	for i, poll := range slices.Backward(polls[1:]) {
		_, again := recommend.Evaluate(p.Settings, polls[i].State, poll.Observation, poll.Time)
		if !reflect.DeepEqual(again.Findings, poll.Advice.Findings) {
			t.Fatalf("poll %d gave %v, and now gives %v", i+1, poll.Advice.Findings, again.Findings)
		}
	}
}

func TestAbsurdFiguresGiveWellFormedFindings(t *testing.T) {
	values := []poller.Optional[uint64]{{}, poller.Known[uint64](0), poller.Known[uint64](1), poller.Known[uint64](1 << 30), poller.Known[uint64](math.MaxUint64)}
	garbled := regexp.MustCompile(`NaN|Inf|%!|[ =]-\d`)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() poller.Optional[uint64] { return values[random.IntN(len(values))] }
	settings := recommend.Settings{ScaleUp: recommend.Pace{Window: 1}, ScaleDown: recommend.Pace{Window: time.Second}}
	var state recommend.State
	var limits poller.Limits
	for i := range 5000 {
		if i%10 == 0 {
			limits = poller.Limits{MaxResidentCells: pick(), MemoryBytes: pick(), MaxRSSBytes: pick(), MilliCPUs: pick()}
		}
		var obs recommend.Observation
		for n := range 3 {
			obs.Snapshot.Nodes = append(obs.Snapshot.Nodes, poller.Node{Target: poller.Target{Name: strconv.Itoa(n), Limits: limits}, State: &poller.State{
				Occupied: pick().Or(50), Headroom: poller.Known(random.IntN(2) == 0), InUseBytes: pick(), RSSBytes: pick(),
				CgroupCurrentBytes: pick(), CgroupWorkingSetBytes: pick(), OpenFDs: pick(), FDLimit: pick(), CPUPercentX100: pick(),
			}})
		}
		var r recommend.Recommendation
		state, r = recommend.Evaluate(settings, state, obs, sim.Epoch().Add(time.Duration(i)*time.Second))
		for _, f := range r.Findings {
			if f = worded(f, false); f.Detail == "" || f.Remedy == "" || garbled.MatchString(f.Detail+f.Remedy) {
				t.Fatalf("poll %d: %+v", i, f)
			}
		}
	}
}

func TestEachFindingHasAnEntryInTheDocs(t *testing.T) {
	var documented []recommend.Code
	for _, entry := range strings.Split(testenv.ReadFile(t, "../docs/findings.md"), "\n## ")[1:] {
		code, text, _ := strings.Cut(entry, "\n")
		documented = append(documented, recommend.Code(code))
		if !strings.Contains(text, "**Do:**") && !strings.Contains(text, "| Do |") {
			t.Errorf("the entry for %s must say what to do", code)
		}
	}
	if !slices.Equal(documented, recommend.Codes()) {
		t.Errorf("docs/findings.md has entries for\n%v, and the codes are\n%v", documented, recommend.Codes())
	}
}

// BenchmarkFindings compares a poll of a healthy fleet with and without findings.
func BenchmarkFindings(b *testing.B) {
	obs := sim.New(soundFleet(10)).Observe()
	for name, skip := range map[string]bool{"with": false, "without": true} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var state recommend.State
			for now := sim.Epoch(); b.Loop(); now = now.Add(15 * time.Second) {
				state, _ = recommend.Evaluate(recommend.Settings{SkipFindings: skip}, state, obs, now)
			}
		})
	}
}

func TestASeverityDoesNotFlap(t *testing.T) {
	p := examine(t, "node_unreachable", soundFleet(3))
	p.Fleet.SetFault(0, sim.Fault{Firewalled: true})
	p.raises(2*time.Minute, recommend.Warning)
	for range 10 {
		p.Fleet.SetFault(1, sim.Fault{Firewalled: true})
		p.Step() // One miss is no gap.
		p.raises(0, recommend.Critical, "2 of 3 nodes")
		p.Fleet.SetFault(1, sim.Fault{})
		p.stays(time.Minute, recommend.Critical)
	}
	p.raises(2*time.Minute, recommend.Warning)
}
