package review_test

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheReviewsCommandPrintsItsScheduleFromHistoryAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, "chat", time.Now().Add(-15*day), 16, 0)
	f.Spec.Settings.PollInterval = 5 * time.Minute
	for halfHour := range 15 * 48 {
		f.Cells = uint64(6500 - 3500*math.Cos(2*math.Pi*float64(halfHour)/48))
		f.Run(30 * time.Minute)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}

	printed := runReview(t, "--data-dir", dir).Stdout
	command := strings.Fields(regexp.MustCompile(`manifest schedule .*`).FindString(printed))
	if len(command) == 0 {
		t.Fatalf("no schedule is offered:\n%s", printed)
	}
	if got := testenv.Run(t, testenv.Binary(t), command...); got.Code != 0 || !strings.Contains(got.Stdout, "nodes: 13") {
		t.Errorf("%v gives %+v; the review was:\n%s", command, got, printed)
	}
	if got := testenv.Run(t, testenv.Binary(t), "manifest", "schedule", "--fleet=typo", "--data-dir", dir, "--kubeconfig", dir+"/none"); got.Code == 0 ||
		!strings.Contains(got.Stderr, "history has no such fleet") {
		t.Errorf("a mistyped fleet gives %+v", got)
	}
}
