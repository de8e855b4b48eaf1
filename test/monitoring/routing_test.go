package monitoring

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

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
	post(t, alertmanager.URL+"/api/v2/alerts", body)
}

func TestAnAlertSilencesOnlyLesserOnesOfItsOwnFleetAndCluster(t *testing.T) {
	t.Parallel()
	cases := []struct{ alert, cluster, namespace, fleet, code, want string }{
		{"CelldShedding", "", "prod", "chat", "", "page"},
		{"CelldQueueing", "", "prod", "chat", "", "silenced"},
		{"CelldScaleUpUnanswered", "", "prod", "chat", "", "silenced"},
		{"CelldCriticalFinding", "", "prod", "chat", "nodes_will_not_help", "page"},
		{"SomeoneElsesWarning", "", "prod", "chat", "", "ticket"},
		{"CelldQueueing", "", "staging", "chat", "", "ticket"},
		{"CelldQueueing", "", "", "chat", "", "ticket"},
		{"CelldFleetDark", "", "", "a.*", "", "page"},
		{"CelldCapacityBlocked", "", "", "a.*", "", "silenced"},
		{"CelldCriticalFinding", "", "", "a.*", "crash_looping", "page"},
		{"CelldNodeSilent", "", "", "ab", "", "ticket"},
		{"CelldExporterHistoryNotWritten", "", "", "", "", "ticket"},
		{"CelldExporterNoLeader", "", "", "", "", "page"},
		{"CelldUrgentAdvice", "east", "prod", "games", "", "page"},
		{"CelldQueueing", "east", "prod", "games", "", "silenced"},
		{"CelldQueueing", "west", "prod", "games", "", "ticket"},
		{"CelldThrashing", "west", "prod", "feed", "", "page"},
		{"CelldScaleUpUnanswered", "west", "prod", "feed", "", "silenced"},
		{"CelldQueueing", "east", "prod", "chat", "", "ticket"},
		{"CelldMostFleetsDark", "east", "monitoring", "", "", "page"},
		{"CelldFleetDark", "east", "prod", "rooms", "", "silenced"},
		{"CelldFleetDark", "west", "prod", "rooms", "", "page"},
		{"CelldExporterNoFleets", "west", "monitoring", "", "", "ticket"},
		{"CelldFleetVanished", "west", "prod", "old", "", "silenced"},
		{"CelldFleetVanished", "east", "prod", "old", "", "ticket"},
	}
	var alerts []alert
	var want []string
	for _, c := range cases {
		labels := map[string]string{"alertname": c.alert, "cluster": c.cluster, "namespace": c.namespace, "workerapp": c.fleet, "code": c.code, "severity": "warning"}
		maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
		alerts = append(alerts, alert{labels, map[string]string{}})
		want = append(want, fmt.Sprintf("%s %s %s/%s %s: %s", c.alert, c.cluster, c.namespace, c.fleet, c.code, c.want))
	}
	slices.Sort(want)
	alertmanager, _ := startAlertmanager(t)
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
			got = append(got, fmt.Sprintf("%s %s %s/%s %s: %s", a.Labels["alertname"], a.Labels["cluster"], a.Labels["namespace"], a.Labels["workerapp"], a.Labels["code"], fate))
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
	alertmanager, inbox := startAlertmanager(t)
	var alerts []alert
	for _, name := range []string{"CelldAtMaximum", "CelldQueueing"} {
		alerts = append(alerts, alert{
			map[string]string{"alertname": name, "cluster": "<east>", "workerapp": "<!channel>&"},
			map[string]string{"summary": "<!channel>& has " + name, "description": "Detail.", "page_url": "", "runbook_url": "https://ops.example/docs/runbooks#" + strings.ToLower(name)},
		})
	}
	raise(t, alertmanager, alerts)
	message := inbox.await(t, "/slack", func(n notification) bool { return strings.Count(n.Attachments[0].Text, "*WARNING*") == 2 }).Attachments[0]
	const want = `[FIRING] &lt;!channel&gt;&amp; (&lt;east&gt;)
*WARNING*: &lt;!channel&gt;&amp; has CelldAtMaximum
Detail.
Runbook: https://ops.example/docs/runbooks#celldatmaximum

*WARNING*: &lt;!channel&gt;&amp; has CelldQueueing
Detail.
Runbook: https://ops.example/docs/runbooks#celldqueueing`
	if diff := cmp.Diff(want, message.Title+"\n"+strings.TrimSpace(message.Text)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTheAlertmanagerExampleLoadsAsItIs(t *testing.T) {
	t.Parallel()
	testenv.StartServer(t, testenv.Tool(t, "alertmanager"), "--cluster.listen-address=", "--storage.path="+t.TempDir(),
		"--config.file="+shipped(t, "deploy/alertmanager/alertmanager.yml")[0]).Await(t, "/api/v2/receivers", `"page"`, `"ticket"`)
}
