package monitoring

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// notification is one request from Alertmanager.
type notification struct {
	// Path names the integration that sent it.
	Path   string
	Status string
	Alerts []alert
	// Payload is PagerDuty's, and Attachments are Slack's.
	Payload struct {
		Summary string
		Details struct{ Firing string } `json:"custom_details"`
	}
	Attachments []struct{ Title, Text string }
}

// inbox stands in for the services that Alertmanager notifies.
type inbox struct {
	mu       sync.Mutex
	received []notification
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n := notification{Path: r.URL.Path}
	if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.received = append(in.received, n)
	_, _ = io.WriteString(w, "ok") // Slack's answer.
}

func (in *inbox) at(path string) []notification {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.received), func(n notification) bool { return n.Path != path })
}

// await returns the first notification at a path that is wanted.
func (in *inbox) await(t *testing.T, path string, wanted func(notification) bool) (found notification) {
	t.Helper()
	testenv.Eventually(t, func() error {
		received := in.at(path)
		i := slices.IndexFunc(received, wanted)
		if i < 0 {
			return fmt.Errorf("%s got only %+v", path, received)
		}
		found = received[i]
		return nil
	})
	return found
}

// startAlertmanager runs the shipped configuration, with its example receivers
// uncommented and pointed at /webhook, /pagerduty and /slack of an inbox. A group waits only a second.
// edits are more pairs of text to replace, in which INBOX is the inbox's address.
func startAlertmanager(t *testing.T, edits ...string) (*testenv.Server, *inbox) {
	t.Helper()
	in, dir := &inbox{}, t.TempDir()
	services := httptest.NewServer(in)
	t.Cleanup(services.Close)
	config := regexp.MustCompile(`(group_wait|group_interval): \w+`).ReplaceAllString(readShipped(t, "deploy/alertmanager/alertmanager.yml"), "$1: 1s")
	config = edit(t, config,
		"\n    # ", "\n    ",
		"https://pager.example/hook", services.URL+"/webhook",
		"YOUR-KEY", "key\n        url: "+services.URL+"/pagerduty",
		"https://chat.example/hook", services.URL+"/slack")
	config = strings.ReplaceAll(edit(t, config, edits...), "INBOX", services.URL)
	testenv.WriteFile(t, filepath.Join(dir, "celld.tmpl"), readShipped(t, "deploy/alertmanager/celld.tmpl"))
	return testenv.StartServer(t, testenv.Tool(t, "alertmanager"), "--cluster.listen-address=", "--storage.path="+dir,
		"--config.file="+testenv.WriteFile(t, filepath.Join(dir, "alertmanager.yml"), config)), in
}
