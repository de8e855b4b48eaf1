package history_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// scraper keeps the exporter's series, as a scrape after each poll would.
type scraper struct {
	series map[string]*series
	last   map[string]bool
	// skip leaves out the metrics that it matches.
	skip []string
}

func (s *scraper) scrape(at time.Time, f exporter.Fleet) {
	found := map[string]bool{}
	registry := prometheus.NewRegistry()
	registry.MustRegister(exporter.NewCollector(func() []exporter.Fleet { return []exporter.Fleet{f} }))
	families, err := registry.Gather()
	if err != nil {
		panic(err)
	}
	for _, family := range families {
		if slices.Contains(s.skip, family.GetName()) {
			continue
		}
		for _, metric := range family.GetMetric() {
			key, l := family.GetName(), labels{}
			for _, pair := range metric.GetLabel() {
				key, l[pair.GetName()] = key+"\x00"+pair.GetValue(), pair.GetValue()
			}
			if s.series[key] == nil {
				s.series[key] = newSeries(family.GetName(), l)
			}
			s.series[key].add(at, metric.GetGauge().GetValue()+metric.GetCounter().GetValue())
			found[key] = true
		}
	}
	for key := range s.last {
		if !found[key] {
			s.series[key].end(at)
		}
	}
	s.last = found
}

// watched is a simulated fleet that both a daemon and Prometheus watch for a day and an hour.
type watched struct {
	nodes int
	celld sim.Celld
	app   sim.App
	// atNoon happens halfway, as a sample ends, so that a baseline is first measured in the middle of the next.
	atNoon func(*sim.Fleet)
	skip   []string
	// standing is the right size.
	standing int
}

func (w watched) run(t *testing.T, name string, store *history.Store, prometheus *testenv.Server, end time.Time) {
	const length = day + time.Hour
	start := end.Add(-length)
	spec := fleet.Spec{ID: fleet.ID{Namespace: "prod", Name: name}}
	spec.Settings = recommend.Settings{Namespace: "prod", Fleet: name, MaxReplicas: 12, PollInterval: 150 * time.Second, Targets: recommend.Targets{Cells: 65}}.WithDefaults()
	loop := sim.Loop{Fleet: sim.New(sim.Config{Start: start, Nodes: w.nodes, Celld: w.celld, App: w.app}), Settings: spec.Settings, Approval: sim.Never}
	s := scraper{series: map[string]*series{}, skip: w.skip}
	for poll := range loop.Run(length) {
		spec.Targets = make([]poller.Target, len(poll.Observation.Snapshot.Nodes))
		for i := range spec.Targets {
			spec.Targets[i] = poll.Observation.Snapshot.Nodes[i].Target
		}
		store.Record(fleet.View{Spec: spec, Observation: poll.Observation, Advice: fleet.Advice{Recommendation: poll.Advice}, State: poll.State})
		s.scrape(poll.Time, exporter.Fleet{Settings: spec.Settings, Observation: poll.Observation, Recommendation: poll.Advice})
		if w.atNoon != nil && poll.Time.Sub(start) >= length/2 && !poll.Time.Equal(poll.Time.Truncate(fleet.SampleWidth)) {
			w.atNoon(loop.Fleet)
			w.atNoon = nil
		}
	}
	write(t, prometheus, slices.Collect(maps.Values(s.series))...)
}

// verdict is what the two reviews must agree on.
type verdict struct {
	Current, Standing, Approve int
	Cells                      uint64
	MemoryBytes, Coverage      float64
	Urgent, AtMost             bool
	Resizes                    []string
	Open                       []recommend.Code
}

func verdicts(t *testing.T, r review.Review) map[string]verdict {
	all := map[string]verdict{}
	for _, f := range r.Fleets {
		v := verdict{
			Current: f.Current, Standing: f.StandingSize.Or(0), Approve: f.Approve.Or(0), Coverage: f.Coverage, Urgent: f.Urgent, AtMost: f.StandingAtMost,
			Cells: f.Peak.ResidentCells.Or(0), MemoryBytes: float64(f.Peak.MemoryBytes.Or(0)),
		}
		for _, resize := range f.Resizes {
			v.Resizes = append(v.Resizes, fmt.Sprint(resize.From, resize.To))
		}
		for _, finding := range f.Findings {
			if finding.Open {
				v.Open = append(v.Open, finding.Code)
			}
		}
		slices.Sort(v.Open)
		t.Logf("%s: %s", f.Name, f.Reason)
		all[f.Name] = v
	}
	return all
}

func TestTheDaemonAndPrometheusGiveOneReview(t *testing.T) {
	t.Parallel()
	end := time.Now().Truncate(150 * time.Second)
	// Whatever the time of day, the load is lowest at the end.
	between := func(low, high float64) sim.App {
		return sim.App{Demand: func(at time.Time) float64 { return daily(low, high, time.Unix(int64(end.Sub(at).Seconds()), 0)) }}
	}
	capped, pinned, heavy := sim.Celld{MaxResidentCells: 1000}, between(2000, 2900), between(850, 900)
	pinned.WebSocketsPerCell, heavy.EmptyMemory, heavy.CellMemory = 1, 600*sim.MiB, 2*sim.MiB
	assessment := []string{"celld_movable_cells", "celld_pinned_cells", "celld_movable_memory_bytes", "celld_baseline_memory_bytes", "celld_movable_cpu_cores", "celld_doubt"}
	fleets := map[string]watched{
		"oversized":  {nodes: 5, celld: capped, app: between(600, 1600), atNoon: (*sim.Fleet).RollingRestart, standing: 3},
		"undersized": {nodes: 2, celld: capped, app: between(2100, 2400), atNoon: func(f *sim.Fleet) { f.Resize(3) }, standing: 4},
		"memory":     {nodes: 3, celld: sim.Celld{Memory: 2 * sim.GiB}, app: heavy, atNoon: func(f *sim.Fleet) { f.Resize(7) }, standing: 5},
		"pinned":     {nodes: 7, celld: capped, app: pinned, standing: 6},
		"firewalled": {nodes: 4, celld: capped, app: between(300, 600), atNoon: func(f *sim.Fleet) { f.SetFault(1, sim.Fault{Firewalled: true}) }, standing: 4},
		"relabelled": {nodes: 5, celld: capped, app: between(600, 1600), skip: assessment, standing: 5},
	}
	prometheus, dir := startPrometheus(t), t.TempDir()
	store := historytest.Open(t, dir)
	for name, f := range fleets {
		f.run(t, name, store, prometheus, end)
	}
	store.Close()

	polled, scraped := verdicts(t, reviewOf(t, "--period=1d", "--data-dir", dir)), verdicts(t, reviewOf(t, "--period=1d", "--prometheus-url", prometheus.URL))
	polled["relabelled"] = scraped["relabelled"] // Where Prometheus dropped the policy's doubts, it cannot allow a removal.
	if diff := cmp.Diff(polled, scraped, cmpopts.EquateApprox(0.02, 0)); diff != "" {
		t.Errorf("-daemon +Prometheus:\n%s", diff)
	}
	for name, f := range fleets {
		if got, ok := scraped[name]; !ok || got.Standing != f.standing {
			t.Errorf("%s: want a standing size of %d, got %+v", name, f.standing, got)
		}
	}
}
