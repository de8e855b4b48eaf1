package exporter

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestChosenLabelsAreOnTheSeriesThatAlertsRead(t *testing.T) {
	labelled := everything()
	labelled.Labels = map[string]string{"team": `games "EU"`, "a_tier": "1", "empty": "", "pod": "clash", "not-a-name": "x"}
	c, registry := collectorOf(labelled, evaluated("plain")), prometheus.NewRegistry()
	registry.MustRegister(c)
	for _, gatherer := range []prometheus.Gatherer{registry, familiesOf(c)} {
		text := exposition(t, gatherer)
		for _, want := range []string{
			`celld_shedding{a_tier="1",namespace="prod",pod="chat-0",team="games \"EU\"",workerapp="chat"} 1`,
			`celld_finding{a_tier="1",code="hot_node",namespace="prod",severity="warning",team="games \"EU\"",workerapp="chat"} 1`,
			`celld_rss_bytes{namespace="prod",pod="chat-0",workerapp="chat"} 5000`,
			`celld_recommendation_urgent{namespace="",workerapp="plain"} 0`,
		} {
			if !strings.Contains(text, want+"\n") {
				t.Errorf("no series %s", want)
			}
		}
	}
}

// A chosen label with the name of one of ours would appear twice in a series, which fails the whole scrape.
func TestNoChosenLabelCanClashWithOurOwn(t *testing.T) {
	c := collectorOf()
	var own []string
	for _, m := range c.whole {
		own = append(own, m.labels...)
	}
	for _, m := range c.nodes {
		if m.chosen {
			own = append(own, m.labels...)
		}
	}
	for _, name := range append(own, "namespace", "workerapp", "pod", "__name__", "", "1st", "app.kubernetes.io/team") {
		if CheckLabel(name) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}
