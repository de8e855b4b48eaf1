package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// The exporter has less memory than one body of the largest size.
func TestABodyOf100000CellsWorksAndOnePastALimitIsRefused(t *testing.T) {
	t.Parallel()
	cells := []byte(strings.Repeat(fmt.Sprintf(`"Room:%064d",`, 0), 1000))
	endless := fakenode.Start(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, err := fmt.Fprint(w, `{"occupied":1,"residents":[`); err == nil; {
			_, err = w.Write(cells)
		}
	})
	deep := fakenode.Start(t, fakenode.Answer(`{"occupied":1,"x":`+strings.Repeat("[", 1<<20)))
	large := fakenode.Start(t, fakenode.Answer(fakenode.Body(100_000)))
	exporter := testenv.StartServer(t, "sh", testenv.Capped(t, 127,
		"--state-poll-interval=1h", "--state-poll-timeout=1h", newConfig(t, entry("chat", endless, deep, large)).flag())...)

	got := exporter.Scrape(t)
	if err := errors.Join(got.Want("celld_resident_cells", 100_000), got.Where("cause", "too_large").Want("celld_state_failure", 2)); err != nil {
		t.Error(err)
	}
	exporter.Await(t, "/api/v1/fleets", "over the limit of 128 MiB", "nests deeper than the limit")
}

func TestTheLongestPeriodWorksAndALongerOneIsRefused(t *testing.T) {
	t.Parallel()
	const mebibytes, refusal = 256, "at most 366d"
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	historytest.New(store, "chat", time.Now().Add(-3*time.Hour), 4, 2450).Run(3 * time.Hour)
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	for period, code := range map[string]int{"366d": 0, "367d": 2, "290y": 2} {
		got := testenv.Run(t, "sh", testenv.Capped(t, mebibytes, "review", "--data-dir", dir, "--output=html", "--period", period)...)
		if got.Code != code || strings.Contains(got.Stdout, "prod/chat") != (code == 0) || strings.Contains(got.Stderr, refusal) != (code == 2) {
			t.Errorf("--period %s: exit %d: %.500s", period, got.Code, got.Stderr)
		}
	}

	exporter := testenv.StartServer(t, "sh", testenv.Capped(t, mebibytes, "--data-dir", dir, "--target", testenv.FreeAddress(t))...)
	for _, path := range []string{"/?", "/review?", "/fleet?fleet=default&", "/api/v1/review?"} {
		exporter.Await(t, path+"period=366d")
		if body, err := testenv.Get(exporter.URL + path + "period=290y"); err == nil || !strings.Contains(body, refusal) {
			t.Errorf("%s: got %.500v", path, err)
		}
	}
}
