package monitoring

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestASheddingFleetPagesOnceAndResolves(t *testing.T) {
	t.Parallel()
	chat, healthy := simulate(t, 3, 60), simulate(t, 2, 40)
	replicas := startReplicas(t, "defaults:\n"+limits+"fleets:\n"+chat.entry("prod", "chat")+healthy.entry("", "healthy"))
	alertmanager, inbox := startAlertmanager(t)
	prometheus := startPrometheus(t, replicas, alertmanager.Address)
	prometheus.Await(t, "/api/v1/alertmanagers", alertmanager.Address)
	const series = 3 * 5 // Three scrapes of five nodes.
	awaitValue(t, prometheus, `sum(celld_state_up)`, series)

	chat.demand(170)
	// The page has the figures of its own moment, when a poll may have seen only some of the nodes shed.
	// The exporters have no external URL, so it has no links.
	want := regexp.MustCompile(`^\[FIRING\] prod/chat is shedding cells\nCRITICAL: prod/chat is shedding cells\n` +
		`Advice: [^{<\n]+\. In the last 10 minutes, [123] nodes? ran short of memory and refused new cells: [\d.:, ]+\.\s*$`)
	pager := inbox.await(t, "/pagerduty", func(notification) bool { return true }).Payload
	if text := pager.Summary + "\n" + pager.Details.Firing; !want.MatchString(text) {
		t.Errorf("the page reads:\n%s", text)
	}
	inbox.await(t, "/webhook", func(n notification) bool { return n.Status == "firing" })

	// Nothing else is so much as pending, unless this machine has really made polls late.
	awaitValue(t, prometheus, `count(ALERTS{workerapp!="chat", alertname!="CelldExporterPollsLate"}) or vector(0)`, 0)

	chat.demand(60)
	chat.Advance(time.Minute)
	awaitValue(t, prometheus, `count(celld_shedding == 0)`, series)
	// Forgetting the episode stands in for ten calm minutes.
	post(t, prometheus.URL+"/api/v1/admin/tsdb/delete_series?match[]=celld_shedding", nil)
	inbox.await(t, "/webhook", func(n notification) bool { return n.Status == "resolved" })

	var got []string
	for _, n := range inbox.at("/webhook") {
		line := n.Status
		for _, a := range n.Alerts {
			line += fmt.Sprint(" ", a.Labels)
		}
		got = append(got, line)
	}
	// Alertmanager sends again when an answer is late, which is not another page.
	const page = " map[alertname:CelldShedding namespace:prod severity:critical workerapp:chat]"
	if diff := cmp.Diff([]string{"firing" + page, "resolved" + page}, slices.Compact(got)); diff != "" {
		t.Errorf("pages (-want +got):\n%s", diff)
	}
	if body, err := testenv.Get(prometheus.URL + "/api/v1/rules"); err != nil || strings.Contains(body, `"health":"err"`) {
		t.Errorf("a rule cannot be evaluated: %v %s", err, body)
	}
}
