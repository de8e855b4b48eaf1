package review_test

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// dailyWaves returns a folder with fifteen days of a fleet of 16 nodes, whose load is at its lowest now.
func dailyWaves(t *testing.T) string {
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
	return dir
}

func TestThePagesScheduleCommandWorksAsCopiedInABrowser(t *testing.T) {
	var targets []string
	for range 16 {
		targets = append(targets, startNode(t, 190).address)
	}
	config := fmt.Sprintf(`fleets:
  - name: chat
    namespace: prod
    targets: ["%s"]
    resources: {maxResidentCells: 1000, idleEviction: true}
    autoscaling: {minReplicas: 2}
`, strings.Join(targets, `", "`))
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), config)
	daemon := testenv.StartExporter(t, "--config.file", file, "--data-dir", dailyWaves(t))
	daemon.Await(t, "/api/v1/review", `"decision":"approve_schedule"`)

	b := startBrowser(t)
	run(b, chromedp.Navigate(daemon.URL+"/review"))
	b.awaitText("ol", "scheduler")
	b.pressCopy(evaluate[string](b, `document.querySelector("ol pre").textContent`))
	printed := testenv.Run(t, "sh", "-c", strings.Replace(b.pasted(), "celld-exporter", testenv.Binary(t), 1))
	if printed.Code != 0 || !strings.Contains(printed.Stdout, "nodes: 13") {
		t.Fatalf("the command gives %+v", printed)
	}
	testenv.WriteFile(t, file, config+"    "+strings.ReplaceAll(printed.Stdout, "\n", "\n    "))
	if got := testenv.Run(t, testenv.Binary(t), "check", "--config.file", file); got.Code != 0 {
		t.Errorf("with its output pasted into the fleet's entry: %+v\n%s", got, printed.Stdout)
	}
}

func TestTheReviewsCommandPrintsItsScheduleFromHistoryAlone(t *testing.T) {
	t.Parallel()
	dir := dailyWaves(t)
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
