// Package cost_test measures the built binary. Run it with "make bench".
package cost_test

import (
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// report gives a figure, and fails if it is over its budget.
func report(b *testing.B, value float64, unit string, budget float64) {
	b.Helper()
	b.ReportMetric(0, "ns/op") // This hides it.
	b.ReportMetric(value, unit)
	if value > budget { // A benchmark that fails prints no figures, hence the value here.
		b.Errorf("%.3g %s is over the budget of %g", value, unit, budget)
	}
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// BenchmarkPoll gives the daemon's whole CPU for one poll, beside the floor and a plain poller.
func BenchmarkPoll(b *testing.B) {
	const interval = 500 * time.Millisecond
	addresses := nodes{count: 200, cells: 1000}.start(b)
	floorBefore := floor(b, addresses)

	d := startDaemon(b, addresses, interval)
	time.Sleep(2 * time.Second)
	first := d.read(b)
	time.Sleep(30 * time.Second)
	last := d.read(b)
	d.Stop(syscall.SIGTERM)
	if last.failed > 0 {
		b.Errorf("%v polls failed", last.failed)
	}

	own, least := (last.cpu-first.cpu)*1e6/(last.polls-first.polls), micros(floorBefore+floor(b, addresses))/2
	theirs := micros(plain(b, addresses, interval))
	b.ReportMetric(least, "floor-µs")
	b.ReportMetric(own, "daemon-µs")
	b.ReportMetric(theirs, "plain-µs")
	b.ReportMetric(theirs/least, "plain/floor")
	report(b, own/least, "daemon/floor", 3.5)
}

// usage is what a daemon took over four intervals, with a scrape in each.
type usage struct {
	cores, peakMB, missed, failed float64
	slowestScrape                 time.Duration
	series                        int
}

func measure(b *testing.B, n nodes, disturb func(daemon)) (u usage) {
	const interval, rounds = 15 * time.Second, 4
	d := startDaemon(b, n.start(b), interval)
	time.Sleep(interval / 4) // Each fleet is in its slot by then.
	first := d.read(b)
	last := first
	for round := range time.Duration(rounds) {
		if disturb != nil {
			disturb(d)
		}
		time.Sleep(time.Until(first.at.Add((round + 1) * interval)))
		last = d.read(b)
		u.slowestScrape = max(u.slowestScrape, last.scrape)
	}
	// The daemon's own count of misses is not taken on trust. A few fleets straddle each end of the span.
	if polls := last.polls - first.polls; polls+last.missed < 0.97*float64(rounds*n.count) {
		b.Errorf("%v polls were made, and %d were due", polls, rounds*n.count)
	}
	u.cores, u.peakMB = (last.cpu-first.cpu)/last.at.Sub(first.at).Seconds(), d.PeakMB(b)
	u.missed, u.failed, u.series = last.missed, last.failed, last.series
	return u
}

func (u usage) report(b *testing.B, mostCores, mostMB float64) {
	report(b, u.missed, "missed-polls", 0)
	report(b, u.cores, "cores", mostCores)
	report(b, u.peakMB, "peak-MB", mostMB)
	report(b, u.slowestScrape.Seconds(), "scrape-s", 1.5)
	b.ReportMetric(float64(u.series), "series")
}

// BenchmarkScale polls every 15 s, and gives the growth with ten times the nodes, and ten times the cells.
func BenchmarkScale(b *testing.B) {
	var base usage
	run := func(name string, n nodes, mostCores, mostMB, mostMemoryGrowth float64) {
		b.Run(name, func(b *testing.B) {
			u := measure(b, n, nil)
			u.report(b, mostCores, mostMB)
			report(b, u.failed, "failed-polls", 0)
			switch {
			case mostMemoryGrowth == 0:
				base = u
			case base.cores > 0:
				// A tenth is allowed for noise.
				report(b, u.cores/base.cores, "cpu-growth", 11)
				report(b, u.peakMB/base.peakMB, "memory-growth", mostMemoryGrowth*1.1)
			}
		})
	}
	run("500-nodes", nodes{count: 500, cells: 1000}, 0.04, 80, 0)
	run("5000-nodes", nodes{count: 5000, cells: 1000}, 0.25, 300, 10)
	run("500-nodes-10000-cells", nodes{count: 500, cells: 10_000}, 0.25, 80, 1)
}

// BenchmarkIncident has half of 5,000 nodes sick. In each interval, five scrapes stall and twenty come at once.
func BenchmarkIncident(b *testing.B) {
	measure(b, nodes{count: 5000, cells: 1000, sick: true}, func(d daemon) {
		for range 5 {
			d.stall(b)
		}
		var scrapes sync.WaitGroup
		for range 20 {
			scrapes.Go(func() {
				if _, err := testenv.Get(d.URL + "/metrics"); err != nil {
					b.Error(err)
				}
			})
		}
		scrapes.Wait()
	}).report(b, 0.5, 350) // The extra scrapes cost more than the polls.
}

// BenchmarkOneNode packs 75 minutes' polls and scrapes into 15 s, so that the heap has settled.
func BenchmarkOneNode(b *testing.B) {
	const interval = 50 * time.Millisecond
	d := startDaemon(b, nodes{count: 1, cells: 1000}.start(b), interval)
	own := 0.0
	for range 300 {
		time.Sleep(interval)
		d.read(b)
		own = max(own, d.OwnMB(b))
	}
	b.ReportMetric(own, "own-MB")
	report(b, d.PeakMB(b), "peak-MB", 50)
}
