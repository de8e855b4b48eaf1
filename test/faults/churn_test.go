package faults_test

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// The heap's return takes minutes, so the daemon's own tests have that, in virtual time.
func TestAfterAChurnOf1000NodesNoSeriesGoroutineOrDescriptorIsLeft(t *testing.T) {
	t.Parallel()
	stays := entry("stays", fakenode.Start(t, fakenode.Holding(1)))
	file := newConfig(t, stays)
	exporter := testenv.StartExporter(t, file.flag(), "--state-poll-interval=1h", "--state-poll-timeout=1h")
	awaitUp(t, exporter, 1)
	before := exporter.Scrape(t)

	for round := range 10 {
		entries := []string{stays}
		for i := range 10 {
			entries = append(entries, entry(fmt.Sprintf("gone-%d-%d", round, i), startNodes(t, 10, fakenode.Holding(round+1))...))
		}
		file.write(t, entries...)
		signal(t, exporter, syscall.SIGHUP)
		exporter.AwaitScrape(t, func(s testenv.Scraped) error {
			return errors.Join(s.Want("celld_state_up", 101), s.Want("celld_resident_cells", float64(1+100*(round+1))))
		})
	}
	file.write(t, stays)
	signal(t, exporter, syscall.SIGHUP)
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		for _, sample := range s {
			if fleet := sample.Metric["workerapp"]; fleet != "" && fleet != "stays" {
				return fmt.Errorf("%s outlives its fleet", sample.Metric)
			}
		}
		return s.Want("celld_state_up", 1)
	})
	// The nodes that left still run, and never close a connection themselves.
	awaitNoGrowth(t, exporter, before)
}
