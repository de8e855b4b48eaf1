package review_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// TestApprovingChangesEachWeek follows the first part of docs/weekly-review.md, with its own files and commands.
func TestApprovingChangesEachWeek(t *testing.T) {
	t.Parallel()
	page := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs/weekly-review.md"))
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(page, 6) {
		blocks = append(blocks, match[1])
	}
	config, serve, ask, answer, refusal, post := blocks[0], blocks[1], blocks[2], blocks[3], blocks[4], blocks[5]

	// The fleet's week had a peak that needs five nodes, and is quiet now.
	dir := t.TempDir()
	data, configFile := filepath.Join(dir, "data"), filepath.Join(dir, "celld-exporter.yaml")
	store := historytest.Open(t, data)
	f := historytest.New(store, "chat", time.Now().Add(-7*day-time.Hour), 3, 1800)
	f.Spec.ID.Namespace, f.Spec.Settings.PollInterval = "", 5*time.Minute
	f.Run(3 * day)
	f.Cells = 2950
	f.Run(5 * time.Minute)
	f.Cells = 1800
	f.Run(time.Until(f.Now).Abs())
	store.Close()

	configure := func(nodes int, more string) {
		var addresses []string
		for range nodes {
			addresses = append(addresses, startNode(t, uint64(1800/nodes)).address)
		}
		targets := regexp.MustCompile(`targets: .*`)
		if len(targets.FindAllString(config, -1)) != 1 {
			t.Fatalf("want one line of targets to replace in:\n%s", config)
		}
		testenv.WriteFile(t, configFile, targets.ReplaceAllString(config, `targets: ["`+strings.Join(addresses, `", "`)+`"]`)+more)
	}
	configure(3, "")
	daemon := testenv.StartExporter(t, append(strings.Fields(strings.ReplaceAll(serve, "celld-exporter.yaml", configFile))[1:],
		"--data-dir", data, "--state-poll-interval=100ms")...)
	hook, messages := startWebhook(t, http.StatusOK)
	local := strings.NewReplacer("http://localhost:10810", daemon.URL, "webhook.txt", testenv.WriteFile(t, filepath.Join(dir, "webhook.txt"), hook))
	run := func(command string) testenv.Result {
		return testenv.Run(t, testenv.Binary(t), strings.Fields(local.Replace(command))[1:]...)
	}
	// The example's dates and line breaks are its own.
	dates := regexp.MustCompile(`\w{3} \d+ \w{3} (\d{4} )?[\d:]{5} \S+|\d{4}-\d\d-\d\d|─`)
	plain := func(text string) string { return strings.Join(strings.Fields(dates.ReplaceAllString(text, "")), " ") }
	await := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if got := run(ask); !regexp.MustCompile(want).MatchString(plain(got.Stdout)) {
				return fmt.Errorf("want %s, got %+v", want, got)
			}
			return nil
		})
	}

	await("^" + regexp.QuoteMeta(plain(answer)) + "$")
	wantMessage(t, run(post), messages, "3 → 5", "fly scale count 5")
	configure(3, dates.ReplaceAllString(refusal, time.Now().AddDate(0, 0, 28).Format(time.DateOnly)))
	await(`nothing to approve.* 5 nodes is declined .*\(budget\)`)
	configure(5, "")
	await(`nothing to approve.* Keep 5 nodes.* chat changed 3 → 5, following the review's size`)
}
