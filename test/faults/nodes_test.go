package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/testenv"
	"github.com/celld-exporter/celld-exporter/internal/testenv/fakenode"
)

func TestWithHalfTheNodesSickTheRestArePolledEveryInterval(t *testing.T) {
	t.Parallel()
	healthy := startNodes(t, 12, fakenode.Holding(100))
	sick := startNodes(t, 12, fakenode.Hang, fakenode.Drip, fakenode.Reset)
	// A fleet with no sick node keeps time, however slow the machine.
	clock := fakenode.Start(t, fakenode.Holding(100))
	exporter := testenv.StartExporter(t, "--state-poll-interval=500ms",
		newConfig(t, entry("calm", clock), entry("mixed", slices.Concat(healthy, sick)...)).flag())
	awaitUp(t, exporter, 13)
	before := exporter.Scrape(t)
	awaitPolls(t, 16, clock)
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_resident_cells", 1300), s.Where("cause", "reset").Want("celld_state_failure", 4),
			s.Where("cause", "timeout").Want("celld_state_failure", 8))
	})
	awaitNoGrowth(t, exporter, before)
	// On a starved machine both fleets lose polls, which the exporter counts, and some time out unsent.
	last := exporter.Scrape(t)
	exporter.Stop(syscall.SIGTERM)
	rounds := last.Sum("celld_exporter_polls_total") / 25
	lost := int(last.Sum("celld_exporter_polls_missed_total")/24 + max(last.Sum("celld_exporter_poll_failures_total")-12*rounds, 0)/2)

	for _, node := range healthy {
		if node.Requests() < clock.Requests()-2-lost {
			t.Errorf("a healthy node was polled %d times in %d intervals", node.Requests(), clock.Requests())
		}
	}
	for _, node := range sick {
		// The first reset is retried, and the exit may cut a round short.
		if node.Requests() > healthy[0].Requests()+2+lost {
			t.Errorf("a sick node was sent %d requests, and a healthy one %d", node.Requests(), healthy[0].Requests())
		}
	}
}

func TestUnderALowDescriptorLimitEveryHealthyNodeIsStillPolled(t *testing.T) {
	t.Parallel()
	nodes := startNodes(t, 120, fakenode.Holding(100), fakenode.Holding(100), fakenode.Hang)
	exporter := testenv.StartServer(t, "sh", "-c", `ulimit -n 64 && exec "$0" "$@"`, testenv.Binary(t),
		"--state-poll-interval=500ms", newConfig(t, entry("a", nodes[:60]...), entry("b", nodes[60:]...)).flag())
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_state_up", 80), s.Want("process_max_fds", 64), s.Want("celld_exporter_history_healthy", 1))
	})
	awaitPolls(t, 1, nodes...)
	if all := exporter.Output() + exporter.Await(t, "/api/v1/fleets"); strings.Contains(all, "out of file descriptors") || strings.Contains(all, "too many open files") {
		t.Error("the exporter ran out of descriptors")
	}
}

func TestABodyOf100000CellsWorksAndAnEndlessOneIsRefused(t *testing.T) {
	t.Parallel()
	cells := []byte(strings.Repeat(fmt.Sprintf(`"Room:%064d",`, 0), 1000))
	endless := fakenode.Start(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, err := fmt.Fprint(w, `{"occupied":1,"residents":[`); err == nil; {
			_, err = w.Write(cells)
		}
	})
	deep := fakenode.Start(t, fakenode.Answer(`{"occupied":1,"x":`+strings.Repeat("[", 1<<20)))
	large := fakenode.Start(t, fakenode.Answer(fakenode.Body(100_000)))
	small := testenv.StartExporter(t, "--target", fakenode.Start(t, fakenode.Holding(1)).Address)
	exporter := testenv.StartExporter(t, "--state-poll-interval=1h", "--state-poll-timeout=1m", newConfig(t, entry("chat", endless, deep, large)).flag())

	got := exporter.Scrape(t)
	if err := errors.Join(got.Want("celld_resident_cells", 100_000), got.Where("cause", "too_large").Want("celld_state_failure", 2)); err != nil {
		t.Error(err)
	}
	const allocated = "go_memstats_alloc_bytes_total"
	if extra := got.Sum(allocated) - small.Scrape(t).Sum(allocated); extra > 10e6 {
		t.Errorf("150 MB of bodies took %.0f bytes more than one small body", extra)
	}
}
