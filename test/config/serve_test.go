package config_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheDefaultIsLoopbackAndTheFirstLogLineSaysHowToOpenIt(t *testing.T) {
	t.Parallel()
	help := testenv.Run(t, testenv.Binary(t), "serve", "--help").Stdout
	if !strings.Contains(strings.Join(strings.Fields(help), " "), "(default: 127.0.0.1:10810)") {
		t.Errorf("the default address is not loopback:\n%s", help)
	}
	// A warning about a setting must not come first.
	exporter := testenv.StartExporter(t, "--target", startNode(t), "--memory=2G")
	first, _, _ := strings.Cut(exporter.Output(), "\n")
	if _, port, _ := strings.Cut(exporter.Address, ":"); !strings.Contains(first, "--web.listen-address=:"+port) {
		t.Errorf("the first line is %s", first)
	}
}

func TestStatusAdvisesAsTheDaemonDoesUnderACalendar(t *testing.T) {
	type advice struct {
		Recommended    int
		Action, Reason string
	}
	type advised struct{ Recommendations []advice }
	for name, test := range map[string]struct {
		entry string
		want  int
	}{
		"a floor":         {"{until: 2099-01-01, nodes: 7}", 7},
		"a weekly floor":  {"{days: Mon-Sun, nodes: 5}", 5},
		"a floor to come": {"{from: 2099-01-01, nodes: 7}", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), fmt.Sprintf(`fleets:
- {name: chat, targets: [%q, %q, %q], resources: {maxResidentCells: 1500}, calendar: [%s], autoscaling: {scaleUp: {window: 1ms}}}`,
				startNode(t), startNode(t), startNode(t), test.entry))
			var once advised
			status := testenv.Run(t, testenv.Binary(t), "status", "--output=json", "--config.file", path)
			if err := json.Unmarshal([]byte(status.Stdout), &once); err != nil || once.Recommendations[0].Recommended != test.want {
				t.Fatalf("status gives %+v (%v), not %d nodes: %s", once, err, test.want, status.Stderr)
			}
			exporter := testenv.StartExporter(t, "--config.file", path, "--state-poll-interval=200ms")
			testenv.Eventually(t, func() error {
				live, err := testenv.GetJSON[advised](exporter.URL + "/api/v1/recommendations")
				if err != nil || live.Recommendations[0] != once.Recommendations[0] {
					return fmt.Errorf("the daemon gives %+v (%w), and status %+v", live, err, once)
				}
				return nil
			})
		})
	}
}
