package review_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

func build(t *testing.T, source history.Source, to time.Time, period time.Duration) *review.Review {
	t.Helper()
	r, err := review.Build(t.Context(), source, review.Request{To: to, Period: period})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// reviewed runs a script on one fleet, and reviews the period that it ends.
func reviewed(t *testing.T, size int, cells uint64, period time.Duration, script func(*historytest.Fleet)) review.Fleet {
	t.Helper()
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday(), size, cells)
	script(f)
	return build(t, historytest.Read(t, store), f.Now, period).Fleets[0]
}

// priced is a fleet that costs 73 a node a month, and is polled once a sample.
func priced(store *history.Store, name string, size int, cells uint64) *historytest.Fleet {
	f := historytest.New(store, name, historytest.Monday(), size, cells)
	f.Spec.CostPerNodeHour, f.Spec.Currency, f.Spec.Settings.PollInterval = poller.Known(0.1), "$", fleet.SampleWidth
	return f
}

// ask reviews the first day.
func ask(t *testing.T, store *history.Store, request review.Request) *review.Review {
	t.Helper()
	request.To, request.Period = historytest.Monday().Add(day), day
	r, err := review.Build(t.Context(), historytest.Read(t, store), request)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// The expected figures come from each poll's nodes, with none of history's or the review's code.
func TestASimulatedWeekMatchesItsRawPolls(t *testing.T) {
	store, start := historytest.Open(t, t.TempDir()), sim.Epoch()
	end := start.Add(week)
	loop := sim.Loop{
		Fleet: sim.New(sim.Config{Nodes: 5, Kubernetes: true, MissedPolls: 0.001, Celld: sim.Celld{MaxResidentCells: 1000}, App: sim.App{
			Noise: 0.03, CellMemory: sim.MiB,
			Demand: func(at time.Time) float64 {
				if hours := at.Sub(start).Hours(); hours > 100 && hours < 101 {
					return 7500
				}
				return 2600 + 1200*math.Sin(2*math.Pi*at.Sub(start).Hours()/24)
			},
		}}),
		Settings: recommend.Settings{PollInterval: time.Minute, MinReplicas: 3}.WithDefaults(), Approval: 40 * time.Minute,
	}
	loop.Fleet.SetFault(1, sim.Fault{LatchEvery: 31 * time.Hour, LatchFor: 7 * time.Minute})
	spec := fleet.Spec{ID: fleet.ID{Name: "chat"}, Settings: loop.Settings, CostPerNodeHour: poller.Known(0.25)}
	spec.Targets = []poller.Target{{Limits: poller.Limits{IdleEviction: poller.Known(true)}}}

	var whole, shedding, queueing, nodeMinutes, resizes, size int
	var peak uint64
	var peakAt time.Time
	var all []uint64
	asks, peaks := map[string]bool{}, map[time.Time]uint64{}
	for poll := range loop.Run(week) {
		if hours := poll.Time.Sub(start).Hours(); hours >= 30 && hours < 32 {
			continue // The exporter is down.
		}
		poll.Advice.Assessment.IdleEviction = poller.Known(true)
		store.Record(fleet.View{Spec: spec, Observation: poll.Observation, Advice: fleet.Advice{Recommendation: poll.Advice}, State: poll.State})
		var cells uint64
		var shed, queued int
		for _, node := range poll.Observation.Snapshot.Nodes {
			if state := node.State; state != nil {
				cells += state.Occupied
				if state.Shedding.Is(true) {
					shed = 1
				}
				if state.CapacityWaiting.Or(0) > state.Evicting.Or(0) {
					queued = 1
				}
			}
		}
		if cells > peak {
			peak, peakAt = cells, poll.Time
		}
		if poll.Advice.Resized != nil {
			resizes++
		}
		if poll.Advice.Action != recommend.Hold {
			asks[poll.Advice.ID] = true
		}
		size = poll.Observation.Workload.Desired
		if !slices.ContainsFunc(poll.Observation.Snapshot.Nodes, func(n poller.Node) bool { return n.State == nil }) {
			whole++
		}
		shedding, queueing, nodeMinutes, all = shedding+shed, queueing+queued, nodeMinutes+size, append(all, cells)
		peaks[poll.Time.Truncate(5*time.Minute)] = max(peaks[poll.Time.Truncate(5*time.Minute)], cells)
	}
	var neededHours float64
	for _, cells := range peaks {
		neededHours += float64(max((cells+699)/700, 3)) / 12
	}
	slices.Sort(all)
	if shedding == 0 || queueing == 0 || len(asks) < 10 {
		t.Fatalf("the week is too dull: %dm shedding, %dm queueing, %d asks", shedding, queueing, len(asks))
	}

	got := build(t, historytest.Read(t, store), end, week).Fleets[0]
	for _, figure := range []struct {
		name              string
		got, want, within float64
	}{
		{"coverage", got.Coverage, float64(whole) / week.Minutes(), 1e-6},
		{"current", float64(got.Current), float64(size), 0},
		{"standing size", float64(got.StandingSize.Or(0)), float64((peak + 699) / 700), 0},
		{"peak", float64(got.Peak.ResidentCells.Or(0)), float64(peak), 0},
		{"time of the peak", float64(got.Peak.At.Or(time.Time{}).Unix()), float64(peakAt.Unix()), 0},
		{"typical", float64(got.Typical.ResidentCells.Or(0)), float64(all[len(all)/2]), 13}, // A median of means is within 0.5% of the polls' own.
		{"shedding", got.SheddingMinutes, float64(shedding), 0},
		{"queueing", got.QueueingMinutes, float64(queueing), 0},
		{"node-hours used", got.NodeHours.Used, float64(nodeMinutes) / 60, 0.01},
		{"node-hours needed", got.NodeHours.Needed.Or(0), neededHours, 0.01 * neededHours}, // Time in doubt counts at the size that the fleet had.
		{"cost", got.Cost.Used, float64(nodeMinutes) / 240, 0.01},
		{"recommendations", float64(len(got.Recommendations)), float64(len(asks)), 0},
		{"resizes", float64(len(got.Resizes)), float64(resizes), 0},
	} {
		if math.Abs(figure.got-figure.want) > figure.within {
			t.Errorf("%s is %v, want %v", figure.name, figure.got, figure.want)
		}
	}
}

func TestGrowthAndTheChangeFromTheWeekBefore(t *testing.T) {
	twoWeeks := func(before, now uint64) review.Fleet {
		return reviewed(t, 5, before, week, func(f *historytest.Fleet) {
			f.Spec.Settings.MaxReplicas, f.Spec.Settings.PollInterval = 10, fleet.SampleWidth
			f.Run(week)
			f.Cells = now
			f.Run(week)
		})
	}
	// 700 more cells a week take 3,500 to the 7,000 of ten nodes in five weeks.
	got := twoWeeks(2800, 3500)
	due := historytest.Monday().Add(7 * week)
	if !got.Previous.PeakChange.Is(0.25) || got.Growth.PerWeek != 0.2 || got.Growth.MaximumAt.Or(time.Time{}).Sub(due).Abs() > time.Hour {
		t.Errorf("previous %+v, growth %+v; want the maximum at %s", got.Previous, got.Growth, due)
	}
	for _, before := range []uint64{3500, 3600} {
		if got := twoWeeks(before, 3500); got.Growth.MaximumAt.IsKnown() {
			t.Errorf("from %d cells to 3,500 reaches the maximum at %v", before, got.Growth.MaximumAt)
		}
	}
}

func TestRoutersAreNoCapacity(t *testing.T) {
	with := func(routers int) review.Fleet {
		return reviewed(t, 4+routers, 2800, week, func(f *historytest.Fleet) {
			f.Routers, f.Spec.Settings.MaxReplicas, f.Spec.Settings.PollInterval = routers, 10+routers, fleet.SampleWidth
			f.Run(week)
			f.Cells = 3500
			f.Run(week)
		})
	}
	want, got := with(0), with(3)
	if got.Growth.MaximumAt != want.Growth.MaximumAt || !got.Growth.MaximumAt.IsKnown() {
		t.Errorf("the maximum is reached at %v, and with no router at %v", got.Growth.MaximumAt, want.Growth.MaximumAt)
	}
}

func TestFleetsThatNeedADecisionComeFirst(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for name, cells := range map[string]uint64{"a-right": 2700, "b-large": 1500, "c-small": 3300} {
		historytest.New(store, name, historytest.Monday(), 4, cells).Run(day)
	}
	historytest.New(store, "d-new", historytest.Monday().Add(day-time.Hour), 4, 2700).Run(time.Hour)
	historytest.New(store, "e-gone", historytest.Monday().Add(-day), 4, 2700).Run(time.Hour)
	shedding := historytest.New(store, "f-shedding", historytest.Monday().Add(day-time.Hour), 4, 2700)
	shedding.Shedding = true
	shedding.Run(time.Hour)
	var got []string
	for _, f := range build(t, historytest.Read(t, store), historytest.Monday().Add(day), day).Fleets {
		got = append(got, f.Name+" "+string(f.Decision))
	}
	if want := "f-shedding grow, c-small grow, b-large shrink, a-right keep, d-new keep"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestReplicasFillEachOthersGapsAndCountNothingTwice(t *testing.T) {
	type hours struct{ from, to int }
	replica := func(lag time.Duration, down hours, shard string) history.Source {
		store := historytest.Open(t, t.TempDir())
		historytest.New(store, shard, historytest.Monday(), 3, 1500).Run(day)
		f := historytest.New(store, "chat", historytest.Monday().Add(lag), 3, 0)
		for hour, state := range []struct {
			size  int
			cells uint64
		}{{3, 1800}, {3, 2500}, {3, 2500}, {3, 2500}, {4, 2500}, {4, 2790}, {4, 2500}, {4, 3300}, {5, 3300}, {5, 3499}, {5, 3300}, {5, 4000}} {
			f.Size, f.Cells, f.Queueing = state.size, state.cells, hour == 7
			if hour >= down.from && hour < down.to {
				f.Now = f.Now.Add(2 * time.Hour)
			} else {
				f.Run(2 * time.Hour)
			}
		}
		return historytest.Read(t, store)
	}
	end := historytest.Monday().Add(day)
	chat := func(r *review.Review) review.Fleet {
		return r.Fleets[slices.IndexFunc(r.Fleets, func(f review.Fleet) bool { return f.Name == "chat" })]
	}
	want := chat(build(t, replica(0, hours{}, "a"), end, day))
	for _, downs := range [][2]hours{{}, {{2, 3}, {9, 12}}, {{0, 5}, {6, 9}}, {{4, 6}, {0, 2}}} {
		a, b := replica(0, downs[0], "a"), replica(7*time.Second, downs[1], "b")
		for _, merged := range []history.Merged{{a, b}, {b, a, b}} {
			r := build(t, merged, end, day)
			got := chat(r)
			if len(r.Fleets) != 3 || got.Coverage < 0.999 || got.Peak.ResidentCells != want.Peak.ResidentCells || got.StandingSize != want.StandingSize ||
				math.Abs(got.NodeHours.Used-want.NodeHours.Used) > 0.1 || math.Abs(got.QueueingMinutes-120) > 0.2 || len(got.Resizes) != 2 {
				t.Errorf("down %v: %d fleets, and %+v %+v %+v", downs, len(r.Fleets), got.Load, got.NodeHours, got.Resizes)
			}
			if outcomes(got) != outcomes(want) || outcomes(want) != "followed followed open" {
				t.Errorf("down %v: the outcomes are %q, and by one replica %q", downs, outcomes(got), outcomes(want))
			}
		}
	}
}

func TestAPeriodIsLimited(t *testing.T) {
	for period, valid := range map[time.Duration]bool{-1: false, 0: false, time.Second: true, 366 * day: true, 366*day + 1: false} {
		if _, err := review.Build(t.Context(), history.Merged{}, review.Request{To: historytest.Monday(), Period: period}); (err == nil) != valid {
			t.Errorf("a period of %s gives %v", period, err)
		}
	}
}

func TestReplicasThatDisagreeOftenAreRefused(t *testing.T) {
	server := func(size int, cells uint64, differs time.Duration) history.Source {
		store := historytest.Open(t, t.TempDir())
		f := priced(store, "chat", size, cells)
		f.Run(differs)
		f.Size, f.Cells = 4, 2500
		f.Run(day - differs)
		return historytest.Read(t, store)
	}
	usual := server(4, 2500, 0)
	for _, test := range []struct {
		other history.Source
		want  string
	}{
		{server(10, 2500, day), "one had 4 nodes and another 10"},
		{server(4, 3300, 6*time.Hour), "one had 2500 resident cells and another 3300"},
		{server(4, 2560, day), ""},
		{server(5, 3300, 15*time.Minute), ""},
	} {
		_, err := review.Build(t.Context(), history.Merged{usual, test.other}, review.Request{To: historytest.Monday().Add(day), Period: day})
		if (err == nil) != (test.want == "") || err != nil && (!strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), "--cluster")) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
}

func TestFleetsAreChosenByNameAndByWholeLabel(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for _, team := range []string{"chat", "chatops"} {
		f := priced(store, team+"-rooms", 4, 2600)
		f.Spec.Labels = map[string]string{"team": team}
		f.Run(day)
	}
	for _, request := range []review.Request{
		{Labels: fleet.Selector{{Name: "team", Value: "chat"}, {Name: "team", Value: "chta"}}},
		{Only: []string{"prod/chat-rooms", "chat"}, Namespaces: []string{"prod"}},
	} {
		if r := ask(t, store, request); len(r.Fleets) != 1 || r.Fleets[0].Name != "chat-rooms" {
			t.Errorf("%+v picks %d fleets", request, len(r.Fleets))
		}
	}
}
