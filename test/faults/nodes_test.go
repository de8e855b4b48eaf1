package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/testenv"
	"github.com/celld-exporter/celld-exporter/internal/testenv/fakenode"
)

// A machine that stalls loses polls of its own, so the test waits for a run of
// faultless intervals. An exporter that sick nodes delay, or that retries them, never has one.
func TestWithHalfTheNodesSickEveryNodeIsPolledOnceAnInterval(t *testing.T) {
	t.Parallel()
	nodes := slices.Concat(startNodes(t, 6, fakenode.Holding(100)), startNodes(t, 6, fakenode.Hang, fakenode.Drip, fakenode.Reset))
	// A fleet with no sick node keeps time: its polls fall halfway between the other's.
	var (
		mu           sync.Mutex
		counted      = make([]int, len(nodes))
		sent         = make([]int, len(nodes))
		run, longest int
	)
	clock := fakenode.Start(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		run++
		for i, node := range nodes {
			sent[i] = node.Requests() - counted[i]
			counted[i] += sent[i]
			if sent[i] != 1 {
				run = 0
			}
		}
		longest = max(longest, run)
		fakenode.Holding(100)(w, r)
	})
	exporter := testenv.StartExporter(t, "--state-poll-interval=500ms", newConfig(t, entry("calm", clock), entry("mixed", nodes...)).flag())
	testenv.Eventually(t, func() error {
		mu.Lock()
		defer mu.Unlock()
		if longest < 6 {
			return fmt.Errorf("at most %d intervals in a row had one request to each node; the last had %v", longest, sent)
		}
		return nil
	})
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_resident_cells", 700), s.Where("cause", "reset").Want("celld_state_failure", 2),
			s.Where("cause", "timeout").Want("celld_state_failure", 4))
	})
}

func TestUnderALowDescriptorLimitEveryHealthyNodeIsStillPolled(t *testing.T) {
	t.Parallel()
	nodes := startNodes(t, 120, fakenode.Holding(100), fakenode.Holding(100), fakenode.Hang)
	exporter := testenv.StartServer(t, "sh", "-c", `ulimit -n 64 && exec "$0" "$@"`, testenv.Binary(t),
		"--state-poll-interval=500ms", newConfig(t, entry("a", nodes[:60]...), entry("b", nodes[60:]...)).flag())
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_state_up", 80), s.Want("process_max_fds", 64), s.Want("celld_exporter_history_healthy", 1))
	})
	fakenode.AwaitPolls(t, 1, nodes...)
	if all := exporter.Output() + exporter.Await(t, "/api/v1/fleets"); strings.Contains(all, "out of file descriptors") || strings.Contains(all, "too many open files") {
		t.Error("the exporter ran out of descriptors")
	}
}
