package monitoring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/testenv"
)

// awaitValue waits until a query gives one sample, of that value.
func awaitValue(t *testing.T, prometheus *testenv.Server, query string, want float64) {
	t.Helper()
	testenv.Eventually(t, func() error {
		got, err := prometheus.Query(t, query)
		if err == nil && (len(got) != 1 || float64(got[0].Value) != want) {
			err = fmt.Errorf("%s = %v, want %v", query, got, want)
		}
		return err
	})
}

func TestASheddingFleetPagesOnceAndResolves(t *testing.T) {
	t.Parallel()
	chat, healthy := simulate(t, 3, 60), simulate(t, 2, 40)
	config := "defaults:\n" + limits + "fleets:\n" + chat.entry("prod", "chat") + healthy.entry("", "healthy")
	replicas := startReplicas(t, testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), config))
	alertmanager, inbox := startAlertmanager(t, "https://git.example/celld-exporter/")
	prometheus := startPrometheus(t, replicas, alertmanager.Address)
	awaitValue(t, prometheus, `sum(celld_state_up)`, 3*5)

	chat.demand(170)
	page := inbox.await(t, "/webhook", 1)[0]
	if page.Status != "firing" || len(page.Alerts) != 1 {
		t.Fatalf("got %+v, want one firing alert", page)
	}
	labels := map[string]string{"alertname": "CelldShedding", "severity": "critical", "namespace": "prod", "workerapp": "chat"}
	if diff := cmp.Diff(labels, page.Alerts[0].Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	const description = "3 nodes have shed under memory pressure in the last 10 minutes, and a node admits no cells while it sheds. " +
		"The recommended size is 6; the current size is 3. Advice: scale_up (shedding)."
	if got := page.Alerts[0].Annotations["description"]; got != description {
		t.Errorf("the description is %q, want %q", got, description)
	}
	pager := inbox.await(t, "/pagerduty", 1)[0].Payload
	want := "[FIRING] prod/chat is shedding cells\nCRITICAL: prod/chat is shedding cells\n" + description +
		"\nRunbook: https://git.example/celld-exporter/docs/runbooks.md#celldshedding"
	if diff := cmp.Diff(want, pager.Summary+"\n"+strings.TrimSpace(pager.Details.Firing)); diff != "" {
		t.Errorf("the template's text (-want +got):\n%s", diff)
	}
	if tickets := inbox.at("/slack"); len(tickets) > 0 {
		t.Errorf("the page came with %+v", tickets)
	}

	chat.demand(60)
	chat.Advance(time.Minute)
	pages := inbox.await(t, "/webhook", 2)
	if last := pages[1]; len(pages) != 2 || last.Status != "resolved" || len(last.Alerts) != 1 || !maps.Equal(last.Alerts[0].Labels, labels) {
		t.Errorf("got %+v, want the page and its resolution", pages)
	}
	for _, query := range []string{
		`count_over_time(ALERTS{workerapp="healthy"}[1h])`,
		`count_over_time(ALERTS{workerapp="", alertstate="firing"}[1h])`,
	} {
		if got, err := prometheus.Query(t, query); err != nil || len(got) > 0 {
			t.Errorf("%s = %v, %v; want nothing", query, got, err)
		}
	}
	if body, err := testenv.Get(prometheus.URL + "/api/v1/rules"); err != nil || strings.Contains(body, `"health":"err"`) {
		t.Errorf("a rule cannot be evaluated: %v %s", err, body)
	}
}

type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// raise posts alerts as Prometheus does, each with the severity of its shipped rule.
func raise(t *testing.T, alertmanager *testenv.Server, alerts []alert) {
	t.Helper()
	for _, r := range shippedRules(t) {
		for _, a := range alerts {
			if a.Labels["alertname"] == r.Alert {
				a.Labels["severity"] = r.Labels["severity"]
			}
		}
	}
	body, err := json.Marshal(alerts)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Post(alertmanager.URL+"/api/v2/alerts", "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatal(response.Status)
	}
}

func TestDarkAndSheddingFleetsSilenceOnlyTheirOwnLesserAlerts(t *testing.T) {
	t.Parallel()
	cases := []struct{ alert, namespace, fleet, code, want string }{
		{"CelldShedding", "prod", "chat", "", "page"},
		{"CelldQueueing", "prod", "chat", "", "silenced"},
		{"CelldScaleUpUnanswered", "prod", "chat", "", "silenced"},
		{"CelldCriticalFinding", "prod", "chat", "nodes_will_not_help", "page"},
		{"SomeoneElsesWarning", "prod", "chat", "", "ticket"},
		{"CelldQueueing", "staging", "chat", "", "ticket"},
		{"CelldQueueing", "", "chat", "", "ticket"},
		{"CelldFleetDark", "", "a.*", "", "page"},
		{"CelldCapacityBlocked", "", "a.*", "", "silenced"},
		{"CelldCriticalFinding", "", "a.*", "node_unreachable", "silenced"},
		{"CelldCriticalFinding", "", "a.*", "crash_looping", "page"},
		{"CelldNodeSilent", "", "ab", "", "ticket"},
		{"CelldExporterHistoryNotWritten", "", "", "", "ticket"},
		{"CelldExporterNoLeader", "", "", "", "page"},
	}
	var alerts []alert
	var want []string
	for _, c := range cases {
		labels := map[string]string{"alertname": c.alert, "namespace": c.namespace, "workerapp": c.fleet, "code": c.code, "severity": "warning"}
		maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
		alerts = append(alerts, alert{labels, map[string]string{}})
		want = append(want, fmt.Sprintf("%s %s/%s %s: %s", c.alert, c.namespace, c.fleet, c.code, c.want))
	}
	slices.Sort(want)
	alertmanager, _ := startAlertmanager(t, "")
	raise(t, alertmanager, alerts)

	type held struct {
		alert
		Status    struct{ InhibitedBy []string }
		Receivers []struct{ Name string }
	}
	testenv.Eventually(t, func() error {
		all, err := testenv.GetJSON[[]held](alertmanager.URL + "/api/v2/alerts")
		var got []string
		for _, a := range all {
			fate := a.Receivers[0].Name
			if len(a.Status.InhibitedBy) > 0 {
				fate = "silenced"
			}
			got = append(got, fmt.Sprintf("%s %s/%s %s: %s", a.Labels["alertname"], a.Labels["namespace"], a.Labels["workerapp"], a.Labels["code"], fate))
		}
		slices.Sort(got)
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			err = fmt.Errorf("-want +got:\n%s", diff)
		}
		return err
	})
}

func TestAFleetsWarningsAreOneMessageInWhichItsNameStaysText(t *testing.T) {
	t.Parallel()
	alertmanager, inbox := startAlertmanager(t, "")
	var alerts []alert
	for _, name := range []string{"CelldAtMaximum", "CelldQueueing"} {
		alerts = append(alerts, alert{
			map[string]string{"alertname": name, "workerapp": "<!channel>&"},
			map[string]string{"summary": "<!channel>& has " + name, "description": "Detail.", "runbook_url": "docs/runbooks.md#" + strings.ToLower(name)},
		})
	}
	raise(t, alertmanager, alerts)
	message := inbox.await(t, "/slack", 1)[0].Attachments[0]
	const want = `[FIRING] &lt;!channel&gt;&amp;
*WARNING*: &lt;!channel&gt;&amp; has CelldAtMaximum
Detail.
Runbook: docs/runbooks.md#celldatmaximum

*WARNING*: &lt;!channel&gt;&amp; has CelldQueueing
Detail.
Runbook: docs/runbooks.md#celldqueueing`
	if diff := cmp.Diff(want, message.Title+"\n"+strings.TrimSpace(message.Text)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTheAlertmanagerExampleLoadsAsItIs(t *testing.T) {
	t.Parallel()
	command := append(alertmanagerCommand(t), "--cluster.listen-address=", "--storage.path="+t.TempDir(),
		"--config.file="+shipped(t, "deploy/alertmanager/alertmanager.yml")[0])
	testenv.StartServer(t, command[0], command[1:]...).Await(t, "/api/v2/receivers", `"page"`, `"ticket"`)
}
