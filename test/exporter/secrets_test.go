package exporter_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// One word is every token, password and cell name here, and the servers repeat what they are sent.
func TestNoTokenPasswordOrCellNameGetsOut(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	guarded := fakenode.Start(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"occupied":3,"residents":["Room:%s"]}`, secret)
	})
	echoing := fakenode.Start(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"error":%q}`, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	})
	surplus := fakenode.Start(t, fakenode.Raw("HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n"+`{"occupied":0}["Room:`+secret+`"]`))
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("Authorization")+" "+r.RequestURI, http.StatusUnauthorized)
	}))
	t.Cleanup(prometheus.Close)

	dir, data := t.TempDir(), t.TempDir()
	write := func(name, text string) { testenv.ReplaceFile(t, filepath.Join(dir, name), text) }
	withPassword := "http://ops:" + secret + "@" + guarded.Address + "/state"
	write("token", secret+"\n")
	write("nodes.yml", fmt.Sprintf("- targets: [%s, %s, %s]", guarded.Address, echoing.Address, surplus.Address))
	write("config.yml", "fleets: [{name: chat, bearerTokenFile: token, targetFiles: [nodes.yml], autoscaling: {targets: {p95LatencyMs: 250}}}]")
	flags := []string{
		"--config.file", filepath.Join(dir, "config.yml"), "--log.level=debug",
		"--prometheus-url", fmt.Sprintf("http://%[1]s:%[1]s@%s?token=%[1]s", secret, prometheus.Listener.Addr()),
	}
	exporter := testenv.StartExporter(t, append([]string{"--data-dir", data, "--state-poll-interval=200ms"}, flags...)...)

	inspect := func(place, text string) {
		t.Helper()
		for _, form := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret + ":" + secret))} {
			if at := strings.Index(text, form); at >= 0 {
				t.Errorf("%s: %q", place, text[max(at-200, 0):at+len(form)])
			}
		}
	}
	inspectAll := func() {
		t.Helper()
		for _, path := range []string{"/", "/fleet?fleet=chat", "/review", "/metrics", "/api/v1/fleets", "/api/v1/recommendations", "/api/v1/review"} {
			inspect(path, exporter.Await(t, path))
		}
		for _, command := range [][]string{{"check"}, {"status"}, {"status", "--output=json"}, {"status", "--server", exporter.URL}} {
			inspect(strings.Join(command, " "), fmt.Sprint(testenv.Run(t, testenv.Binary(t), append(command, flags...)...)))
		}
	}
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_resident_cells", 3), s.Want("celld_state_up", 2))
	})
	exporter.Await(t, "/api/v1/recommendations", "Prometheus answered 401")
	fakenode.AwaitPolls(t, 2, surplus)
	inspectAll()

	// Each file in turn gets a fault beside a secret.
	write("token", secret+"\n"+secret)
	write("nodes.yml", "- targets: ["+withPassword+"]")
	exporter.Await(t, "/api/v1/fleets", "must hold the token alone", "takes no user name or password")
	inspectAll()
	write("config.yml", "fleets: [{name: chat, targets: ["+withPassword+"], bearerToken: "+secret+"}]")
	exporter.Await(t, "/metrics", "celld_exporter_config_last_reload_successful 0")
	flags = append(flags, "--target", withPassword)
	inspectAll()

	exporter.Stop(syscall.SIGTERM)
	inspect("the log", exporter.Output())
	files, _ := filepath.Glob(filepath.Join(data, "*"))
	if len(files) == 0 {
		t.Error("no history was written")
	}
	for _, file := range files {
		inspect(file, testenv.ReadFile(t, file))
	}
}
