package faults_test

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func TestSlowAbandonedAndSimultaneousScrapesHoldUpNothing(t *testing.T) {
	t.Parallel()
	// A long name makes a scrape of a megabyte.
	node := fakenode.Start(t, fakenode.Answer(testenv.ReadFile(t, testenv.Root(t)+"/poller/testdata/v0.6.0-steady.json")))
	exporter := testenv.StartExporter(t, "--state-poll-interval=1s", newConfig(t, entry(strings.Repeat("n", 20_000), node)).flag())
	awaitUp(t, exporter, 1)
	before := exporter.Scrape(t)

	ask := func(path string) net.Conn {
		conn, err := net.Dial("tcp", exporter.Address)
		if err != nil {
			t.Fatal(err)
		}
		// A reader that sends its requests ahead and reads nothing soon fills any buffer.
		fmt.Fprint(conn, strings.Repeat("GET "+path+" HTTP/1.1\r\nHost: exporter\r\n\r\n", 8))
		return conn
	}
	var stalled []net.Conn
	for range 10 {
		stalled = append(stalled, ask("/metrics"), ask("/api/v1/fleets"))
		ask("/metrics").Close()
	}
	var scrapes sync.WaitGroup
	for range 30 {
		scrapes.Go(func() {
			if body, err := testenv.Get(exporter.URL + "/metrics"); err != nil || strings.Count(body, "\ncelld_state_up{") != 1 {
				t.Errorf("a scrape got %d bytes, and %v", len(body), err)
			}
		})
	}
	scrapes.Wait()
	fakenode.AwaitPolls(t, 2, node)

	for _, conn := range stalled {
		conn.Close()
	}
	awaitNoGrowth(t, exporter, before)
	defer ask("/metrics").Close()
	if code := exporter.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d", code)
	}
}
