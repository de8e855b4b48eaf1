package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// metronome is the node of a fleet with no sick node. Its polls fall halfway between
// those of the fleet under test, so each ends an interval in which to count their requests.
type metronome struct {
	interval time.Duration
	nodes    []*fakenode.Node

	mu   sync.Mutex
	last time.Time
	// onTime counts its own latest polls that were. An interval next to one that
	// was not says nothing of the other fleet: the machine has stalled.
	onTime int
	// run counts the latest intervals with one request to each node, and longest is its peak.
	run, longest int
	requests     map[*fakenode.Node]int
}

func (m *metronome) tick(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.onTime++; (time.Since(m.last) - m.interval).Abs() > m.interval/4 {
		m.onTime = 0
	}
	m.last = time.Now()
	faultless := true
	for _, node := range m.nodes {
		requests := node.Requests()
		faultless = faultless && requests == m.requests[node]+1
		m.requests[node] = requests
	}
	if m.onTime >= 2 {
		if m.run++; !faultless {
			m.run = 0
		}
		m.longest = max(m.longest, m.run)
	}
	fakenode.Holding(100)(w, r)
}

// A busy machine loses polls of its own, so the test waits for a run of faultless
// intervals. An exporter that sick nodes delay, or that retries them, never has one.
func TestWithHalfTheNodesSickEveryNodeIsPolledOnceAnInterval(t *testing.T) {
	t.Parallel()
	nodes := slices.Concat(startNodes(t, 6, fakenode.Holding(100)), startNodes(t, 6, fakenode.Hang, fakenode.Drip, fakenode.Reset))
	m := &metronome{interval: 500 * time.Millisecond, nodes: nodes, requests: map[*fakenode.Node]int{}}
	exporter := testenv.StartExporter(t, "--state-poll-interval", m.interval.String(),
		newConfig(t, entry("calm", fakenode.Start(t, m.tick)), entry("mixed", nodes...)).flag())
	testenv.Eventually(t, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.longest < 6 {
			return fmt.Errorf("at most %d intervals in a row had one request to each node", m.longest)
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
