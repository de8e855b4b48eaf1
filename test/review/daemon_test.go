// Package review_test runs the built binary's history, review and pages.
package review_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// node is a celld node whose state a test sets.
type node struct {
	address  string
	cells    atomic.Uint64
	shedding atomic.Bool
}

func startNode(t *testing.T, cells uint64) *node {
	n := &node{}
	n.cells.Store(cells)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		shedding := "null"
		if n.shedding.Load() {
			shedding = `"memory"`
		}
		fmt.Fprintf(w, `{"occupied":%d,"shedding":%s}`, n.cells.Load(), shedding)
	}))
	t.Cleanup(server.Close)
	n.address = server.Listener.Addr().String()
	return n
}

func daemonArgs(dir string, nodes ...*node) []string {
	args := []string{"--data-dir", dir, "--max-resident-cells=1000", "--idle-eviction", "--state-poll-interval=50ms"}
	for _, n := range nodes {
		args = append(args, "--target", n.address)
	}
	return args
}

func startDaemon(t *testing.T, dir string, nodes ...*node) *testenv.Server {
	t.Helper()
	return testenv.StartExporter(t, daemonArgs(dir, nodes...)...)
}

func runReview(t *testing.T, args ...string) testenv.Result {
	t.Helper()
	return testenv.Run(t, testenv.Binary(t), slices.Concat([]string{"review"}, args)...)
}

func reviewOf(t *testing.T, args ...string) (r review.Review) {
	t.Helper()
	result := runReview(t, append(args, "--output=json")...)
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil || result.Code != 0 {
		t.Fatalf("review exited %d: %s%s", result.Code, result.Stdout, result.Stderr)
	}
	return r
}

// awaitOnDisk reads the folder, which unlike the API makes the daemon flush nothing, until its one fleet is as wanted.
func awaitOnDisk(t *testing.T, dir string, wanted func(review.Fleet) bool) (f review.Fleet) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var r review.Review
		result := runReview(t, "--data-dir", dir, "--output=json")
		if json.Unmarshal([]byte(result.Stdout), &r) != nil || len(r.Fleets) != 1 || !wanted(r.Fleets[0]) {
			return fmt.Errorf("the review is %s%s", result.Stdout, result.Stderr)
		}
		f = r.Fleets[0]
		return nil
	})
	return f
}
