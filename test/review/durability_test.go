package review_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestKillingTheDaemonLosesNothingThatWasDurable(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	a, b, c := startNode(t, 100), startNode(t, 100), startNode(t, 0)
	config := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), "defaults: {autoscaling: {scaleUp: {cooldown: 1ms}}}")
	args := func(nodes ...*node) []string { return append(daemonArgs(dir, nodes...), "--config.file", config) }
	// The first deaths come while the file is being made.
	killSoon := func(nodes ...*node) {
		p := testenv.Start(t, testenv.Binary(t), append(args(nodes...), "--web.listen-address=127.0.0.1:0")...)
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
		p.Stop(syscall.SIGKILL)
	}
	for range 8 {
		killSoon(a, b)
	}
	daemon := testenv.StartExporter(t, args(a, b, c)...)
	awaitOnDisk(t, dir, func(f review.Fleet) bool { return f.Current == 3 })
	daemon.Stop(syscall.SIGKILL)
	daemon = testenv.StartExporter(t, args(a, b)...)
	a.shedding.Store(true)
	durable := awaitOnDisk(t, dir, func(f review.Fleet) bool { return f.Current == 2 && len(f.Recommendations) > 0 })
	daemon.Stop(syscall.SIGKILL)
	advice := durable.Recommendations[len(durable.Recommendations)-1]

	for round := range uint64(12) {
		killSoon(a, b)
		b.cells.Store(200 + round)
		daemon := testenv.StartExporter(t, args(a, b)...)
		daemon.Await(t, "/api/v1/recommendations", advice.ID)
		daemon.Await(t, "/api/v1/review", fmt.Sprintf(`"peak":{"residentCells":%d`, 300+round), `"warnings":[]`)
		// Each of these makes the daemon write, so that it dies at some point of a transaction.
		writing := make(chan struct{})
		go func() {
			defer close(writing)
			for !daemon.Exited() {
				_, _ = testenv.Get(daemon.URL + "/api/v1/history")
			}
		}()
		time.Sleep(time.Duration(random.IntN(50_000)) * time.Microsecond)
		daemon.Stop(syscall.SIGKILL)
		<-writing

		f := reviewOf(t, "--data-dir", dir).Fleets[0]
		last := f.Recommendations[len(f.Recommendations)-1]
		if !f.Peak.ResidentCells.Is(300+round) || len(f.Resizes) != len(durable.Resizes) || len(f.Resizes) == 0 ||
			len(f.Recommendations) != len(durable.Recommendations) || last.ID != advice.ID || last.Outcome != review.Open {
			t.Fatalf("after death %d the review is %+v\nand was %+v", round, f, durable)
		}
	}
}

func TestAShutdownLosesNoLoad(t *testing.T) {
	t.Parallel()
	dir, n := t.TempDir(), startNode(t, 100)
	daemon := startDaemon(t, dir, n)
	awaitOnDisk(t, dir, func(review.Fleet) bool { return true })
	n.cells.Store(123)
	daemon.Await(t, "/api/v1/fleets", `"occupied":123`)
	if code := daemon.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exited %d", code)
	}
	if peak := reviewOf(t, "--data-dir", dir).Fleets[0].Peak; !peak.ResidentCells.Is(123) {
		t.Errorf("the peak is %+v", peak)
	}
}

func TestASecondDaemonIsRefused(t *testing.T) {
	t.Parallel()
	dir, n := t.TempDir(), startNode(t, 100)
	startDaemon(t, dir, n)
	second := testenv.Run(t, testenv.Binary(t), append(daemonArgs(dir, n), "--web.listen-address=127.0.0.1:0")...)
	if second.Code != 1 || !strings.Contains(second.Stderr, dir+": another celld-exporter") {
		t.Errorf("exited %d: %s", second.Code, second.Stderr)
	}
}
