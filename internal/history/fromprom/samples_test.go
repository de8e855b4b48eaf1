package fromprom

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// calmHour is three nodes that the operator polled, scraped every 30 s.
func calmHour() []*row {
	rows := make([]*row, 12)
	for i := range rows {
		rows[i] = &row{
			start: time.Unix(0, 0).Add(time.Duration(i) * fleet.SampleWidth), scrapes: 10, nodeScrapes: 30,
			present: 3, limits: limits{cellCap: poller.Known(1000.0)}, restarts: poller.Known(0.0),
		}
		rows[i].cells.add(point{end: rows[i].end(), value: 900})
	}
	return rows
}

func TestWhatPrometheusDidNotSeeIsDoubt(t *testing.T) {
	const whole, minute = fleet.SampleWidth, time.Minute
	type doubts = map[recommend.Doubt]time.Duration
	type sight struct {
		Observed, Sure time.Duration
		Doubts         doubts
	}
	for name, test := range map[string]struct {
		change func(*row)
		want   sight
	}{
		"nothing amiss":           {func(*row) {}, sight{whole, whole, doubts{}}},
		"a scrape drifted away":   {func(r *row) { r.scrapes, r.nodeScrapes = 9, 27 }, sight{whole, whole, doubts{}}},
		"scrapes are missing":     {func(r *row) { r.scrapes, r.nodeScrapes = 4, 12 }, sight{2 * minute, 2 * minute, doubts{}}},
		"an idle fleet's cap":     {func(r *row) { r.cellCap = value{} }, sight{whole, whole, doubts{}}},
		"two nodes missed polls":  {func(r *row) { r.answered = []float64{0.8, 0.6} }, sight{whole, 2 * minute, doubts{"incomplete_data": 3 * minute}}},
		"a node has no cells":     {func(r *row) { r.unreported = poller.Known(1.0) }, sight{whole, 0, doubts{"incomplete_data": whole}}},
		"no node answered":        {func(r *row) { r.answered, r.cells = []float64{0, 0, 0}, peak{} }, sight{0, 0, doubts{"no_data": whole}}},
		"a pod was replaced":      {func(r *row) { r.nodeScrapes = 27 }, sight{whole, whole, doubts{"members_changed": whole}}},
		"a node restarted":        {func(r *row) { r.restarts = poller.Known(1.0) }, sight{whole, whole, doubts{"restart": whole}}},
		"a node shed":             {func(r *row) { r.shedding = []float64{0.2} }, sight{whole, whole, doubts{"shedding": minute}}},
		"memory was not kept":     {func(r *row) { r.threshold = poller.Known(1e9) }, sight{whole, 0, doubts{"incomplete_data": whole}}},
		"pods were missing":       {func(r *row) { r.size = poller.Known(6.0) }, sight{whole, 0, doubts{"incomplete_data": whole}}},
		"our series were dropped": {func(r *row) { r.urgent, r.size = poller.Known(0.0), poller.Known(3.0) }, sight{whole, 0, doubts{"incomplete_data": whole}}},
		"the policy's own doubts": {
			func(r *row) { r.movableCells, r.doubtScrapes = poller.Known(900.0), map[string]float64{"hot_node": 4} },
			sight{whole, whole, doubts{"hot_node": 2 * minute}},
		},
	} {
		rows := calmHour()
		test.change(rows[6])
		s := samplesOf(rows, rows[11].end())[6]
		got := sight{s.Observed, s.Complete - s.Unread, doubts{}}
		for _, doubt := range s.Doubts {
			got.Doubts[doubt.Code] = doubt.For
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestTheSpanThatHasNotEndedIsInNoDoubt(t *testing.T) {
	rows := calmHour()
	rows[11].scrapes, rows[11].nodeScrapes = 3, 9
	if s := samplesOf(rows, rows[11].start.Add(70*time.Second+300*time.Microsecond))[11]; s.Complete != 70*time.Second || len(s.Doubts) > 0 {
		t.Errorf("the sample is %+v", s)
	}
}

func TestAStepHoldsAScrapeOfEveryNode(t *testing.T) {
	for scrapes, seconds := range map[float64]time.Duration{300: 5, 30: 10, 20: 15, 10: 30, 7: 50, 5: 60, 2: 150, 1: 300} {
		if got := stepFor(scrapes); got != seconds*time.Second {
			t.Errorf("%v scrapes a span give a step of %s, want %d s", scrapes, got, seconds)
		}
	}
}
