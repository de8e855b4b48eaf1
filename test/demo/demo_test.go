// Package demo_test runs the built binary's demo as a new user would.
package demo_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

type report struct {
	Recommendations []struct {
		Namespace, Fleet, Action, Reason string
		Apply                            struct{ Command string }
	}
}

// showsEveryState returns nil once each of the fleets, and no other, has its advice.
func (r report) showsEveryState() error {
	var got []string
	for _, advice := range r.Recommendations {
		if advice.Fleet == "workspaces" { // Its advice depends on the time of day, since a step may be due.
			got = append(got, advice.Namespace+"/workspaces follows its schedule")
			continue
		}
		got = append(got, fmt.Sprintf("%s/%s %s %s, command %t",
			advice.Namespace, advice.Fleet, advice.Action, advice.Reason, advice.Apply.Command != ""))
	}
	if diff := cmp.Diff([]string{
		"simulated/chat scale_up cells, command true",
		"simulated/documents scale_down underused, command true",
		"simulated/games scale_up shedding, command true",
		"simulated/sessions hold steady, command false",
		"simulated/workspaces follows its schedule",
	}, got); diff != "" {
		return fmt.Errorf("advice (-want +got):\n%s", diff)
	}
	return nil
}

func TestDemo(t *testing.T) {
	// The user has set up a real exporter in this shell.
	var polled atomic.Bool
	usersNode := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { polled.Store(true) }))
	defer usersNode.Close()
	binary, usersData := testenv.Binary(t), t.TempDir()
	t.Setenv("CELLD_EXPORTER_TARGET", usersNode.Listener.Addr().String())
	t.Setenv("CELLD_EXPORTER_CONFIG_FILE", filepath.Join(usersData, "absent.yml"))
	t.Setenv("CELLD_EXPORTER_DATA_DIR", usersData)

	demo := testenv.StartExporter(t, "demo")

	t.Run("status shows every state", func(t *testing.T) {
		testenv.Eventually(t, func() error {
			var r report
			result := testenv.Run(t, binary, "status", "--server", demo.URL, "--output", "json")
			if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil || result.Code != 0 {
				t.Fatalf("status exited %d: %s%s", result.Code, result.Stdout, result.Stderr)
			}
			return r.showsEveryState()
		})
		text := testenv.Run(t, binary, "status", "--server", demo.URL, "--fleet=games")
		if text.Code != 0 || !strings.Contains(text.Stdout, "games-0") {
			t.Errorf("status exited %d, and should list the nodes:\n%s%s", text.Code, text.Stdout, text.Stderr)
		}
		if top := strings.Join(strings.SplitN(text.Stdout, "\n", 6)[:5], "\n"); !strings.Contains(top, "games: Add ") || !strings.Contains(top, "CELLD_READY_FLEET_GATE_MS=0") {
			t.Errorf("the first five lines should have the shedding fleet's headline and first step:\n%s", top)
		}
	})

	t.Run("the metrics show shedding", func(t *testing.T) {
		demo.Await(t, "/metrics",
			`celld_shedding{namespace="simulated",pod="games-0",workerapp="games"} 1`,
			`celld_shedding{namespace="simulated",pod="sessions-0",workerapp="sessions"} 0`)
	})

	t.Run("it says where to look", func(t *testing.T) {
		if want := "status --server " + demo.URL; !strings.Contains(demo.Output(), want) {
			t.Errorf("the output lacks %q", want)
		}
	})

	t.Run("a second demo names the way round the busy port", func(t *testing.T) {
		second := testenv.Run(t, binary, "demo", "--web.listen-address", demo.Address)
		if second.Code != 1 || !strings.Contains(second.Stderr, "--web.listen-address") {
			t.Errorf("exited %d: %s", second.Code, second.Stderr)
		}
	})

	if code := demo.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exited %d on SIGTERM, want 0", code)
	}
	if polled.Load() {
		t.Error("the demo polled the user's node")
	}
	for _, dir := range []string{usersData, demo.Cmd.Dir} {
		if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
			t.Errorf("%s holds %v (error: %v), want nothing", dir, files, err)
		}
	}
}

func TestTheDefaultAddressIsLoopback(t *testing.T) {
	if help := testenv.Run(t, testenv.Binary(t), "demo", "--help"); !strings.Contains(help.Stdout, "127.0.0.1:10810") {
		t.Errorf("the help gives another default:\n%s", help.Stdout)
	}
}
