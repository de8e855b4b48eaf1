package review_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// startFleets starts a daemon with the entries of fleets, and waits for it to poll them all.
func startFleets(t *testing.T, fleets string) (daemon *testenv.Server, configFile string) {
	t.Helper()
	dir := t.TempDir()
	configFile = testenv.WriteFile(t, filepath.Join(dir, "config.yml"), "fleets:\n"+fleets)
	daemon = testenv.StartExporter(t, "--config.file", configFile, "--data-dir", dir, "--state-poll-interval=200ms")
	daemon.Await(t, "/-/ready", "ready")
	return daemon, configFile
}

func TestStatusOfSeveralServers(t *testing.T) {
	t.Parallel()
	entry := func(name, team string) string {
		return fmt.Sprintf("- {name: %s, labels: {team: %s}, targets: [%q]}\n", name, team, fakenode.Start(t, fakenode.Holding(10)).Address)
	}
	eastern := entry("rooms", "chat") + entry("bots", "chatops")
	east, _ := startFleets(t, eastern)
	replica, _ := startFleets(t, eastern)
	west, _ := startFleets(t, entry("rooms", "chat")+entry("games", "play"))
	down := testenv.FreeAddress(t)
	status := func(args ...string) testenv.Result {
		return testenv.Run(t, testenv.Binary(t), append([]string{"status", "--server", east.URL}, args...)...)
	}

	for name, c := range map[string]struct {
		args   []string
		fleets string
		code   int
	}{
		"both, with namesakes apart": {[]string{"--server", west.URL}, "bots games rooms rooms", 0},
		"a replica counts once":      {[]string{"--server", replica.URL}, "bots rooms", 0},
		"a whole label":              {[]string{"--server", west.URL, "--label", "team=chat"}, "rooms rooms", 0},
		"either value":               {[]string{"--server", west.URL, "--label", "team=play", "--label", "team=chatops"}, "bots games", 0},
		"a name":                     {[]string{"--server", west.URL, "--fleet", "games"}, "games", 0},
		"one is down":                {[]string{"--server", down, "--server", west.URL}, "bots games rooms rooms", 1},
		"a label that none has":      {[]string{"--label", "team=chta"}, "", 1},
		"a label with no value":      {[]string{"--label", "chat"}, "", 2},
		"two names":                  {[]string{"--fleet", "rooms", "--fleet", "bots"}, "", 2},
	} {
		result := status(append(c.args, "--output=json")...)
		var body api.Status
		if err := json.Unmarshal([]byte(result.Stdout), &body); (err != nil) != (c.fleets == "") {
			t.Fatalf("%s: %v, in %+v", name, err, result)
		}
		var got []string
		for _, advice := range body.Recommendations.Recommendations {
			got = append(got, advice.Fleet)
		}
		if slices.Sort(got); strings.Join(got, " ") != c.fleets || result.Code != c.code {
			t.Errorf("%s: got %q and exit %d, want %s and %d: %s", name, got, result.Code, c.fleets, c.code, result.Stderr)
		}
	}

	text := status("--server", west.URL, "--server", down).Stdout
	if first, _, _ := strings.Cut(text, "\n"); !strings.Contains(first, down) || !strings.Contains(text, "rooms ("+west.Address+")") {
		t.Errorf("want the gap first, and namesakes told apart:\n%s", text)
	}
	if short, all := status().Stdout, status("--all").Stdout; strings.Contains(short, "OF CAP") || strings.Count(all, "OF CAP") != 2 {
		t.Errorf("want tables of nodes only with --all:\n%s\n%s", short, all)
	}
}
