package config_test

import (
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func TestALearnedCapIsShownUntilOneIsDeclared(t *testing.T) {
	node := fakenode.Start(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"occupied": 200, "capacity_waiting": 3, "evicting": 0, "restoring": 3, "shedding": null, "publishes": 200}`))
	})
	flags := []string{"--target", node.Address, "--data-dir", t.TempDir()}
	daemon := testenv.StartExporter(t, append(flags, "--state-poll-interval=100ms")...)
	daemon.Await(t, "/api/v1/fleets", `{"key":"resources.maxResidentCells","value":"200","source":"learned"}`)
	daemon.Await(t, "/fleet?fleet=default", ">learned<")
	daemon.Stop(syscall.SIGTERM)

	for flag, want := range map[string]string{"--fleet=default": "learned +200", "--max-resident-cells=300": "--max-resident-cells +300"} {
		got := testenv.Run(t, testenv.Binary(t), append([]string{"check", flag}, flags...)...)
		if !regexp.MustCompile("maxResidentCells +"+want).MatchString(got.Stdout) || strings.Count(got.Stdout, "learned") > 1 {
			t.Errorf("with %s, want %s, got %+v", flag, want, got)
		}
	}
}
