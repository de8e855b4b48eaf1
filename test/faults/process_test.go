package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func signal(t *testing.T, exporter *testenv.Server, s syscall.Signal) {
	if err := exporter.Cmd.Process.Signal(s); err != nil {
		t.Error(err)
	}
}

func TestASuspendedProcessBlamesNoNodeAndSendsNoBurst(t *testing.T) {
	t.Parallel()
	const interval, intervals = 500 * time.Millisecond, 6
	node := fakenode.Start(t, fakenode.Holding(1))
	exporter := testenv.StartExporter(t, "--target", node.Address, "--state-poll-interval", interval.String())

	// A busy machine fails a poll now and then, so it is enough that one suspension costs none.
	cells := 1
	testenv.Eventually(t, func() error {
		awaitUp(t, exporter, 1)
		before := exporter.Scrape(t)
		// The process stops in the middle of a poll, whose answer it will never get.
		cells++
		answer, stopped := fakenode.Holding(cells), make(chan struct{})
		var once atomic.Bool
		node.Set(func(w http.ResponseWriter, r *http.Request) {
			if once.CompareAndSwap(false, true) {
				signal(t, exporter, syscall.SIGSTOP)
				close(stopped)
				fakenode.Hang(w, r)
			}
			answer(w, r)
		})
		<-stopped
		time.Sleep(intervals * interval)
		resumed, requests := time.Now(), node.Requests()
		signal(t, exporter, syscall.SIGCONT)

		exporter.AwaitScrape(t, func(s testenv.Scraped) error { return s.Want("celld_resident_cells", float64(cells)) })
		after := exporter.Scrape(t)
		added := func(counter string) float64 { return after.Sum(counter) - before.Sum(counter) }
		failed, missed := added("celld_exporter_poll_failures_total"), added("celld_exporter_polls_missed_total")
		if sent, took := node.Requests()-requests, time.Since(resumed); sent > 3+int(took/interval) {
			t.Fatalf("%d requests came within %s", sent, took)
		}
		if failed > 0 || missed < intervals-1 {
			return fmt.Errorf("%v polls failed and %v were missed; want none, and at least %d", failed, missed, intervals-1)
		}
		return nil
	})
}

func TestReloadsDuringPollsLoseNoPollAndInventNoFailure(t *testing.T) {
	t.Parallel()
	// The poll of this node is in flight through every reload.
	release := make(chan struct{})
	slow := fakenode.Start(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			fakenode.Holding(900)(w, r)
		case <-r.Context().Done():
		}
	})
	hung, address := fakenode.Start(t, fakenode.Hang), testenv.FreeAddress(t)
	file := newConfig(t, entry("kept", slow))
	exporter := &testenv.Server{URL: "http://" + address, Process: testenv.Start(t, testenv.Binary(t),
		file.flag(), "--state-poll-interval=1h", "--state-poll-timeout=1h", "--web.listen-address", address)}
	exporter.Await(t, "/-/healthy")
	for i := range 20 {
		// Each reload drops a fleet in the middle of its poll.
		name, polled := fmt.Sprint("passing-", i), hung.Requests()
		file.write(t, entry("kept", slow), entry(name, hung))
		signal(t, exporter, syscall.SIGHUP)
		testenv.Eventually(t, func() error {
			if hung.Requests() == polled {
				return fmt.Errorf("%s has not been polled", name)
			}
			return nil
		})
	}
	close(release)
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_resident_cells", 900), s.Want("celld_exporter_fleets", 2), s.Want("celld_exporter_polls_total", 1))
	})
	if slow.Requests() != 1 || strings.Contains(exporter.Output(), "no_data") {
		t.Errorf("the node that stayed was sent %d requests, or a poll that was called off became advice", slow.Requests())
	}
}
