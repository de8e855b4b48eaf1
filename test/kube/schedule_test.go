package kube_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// testSchedule applies a printed schedule, and works out what KEDA's HPA would make of its guard on a real Prometheus.
func (c *cluster) testSchedule(t *testing.T) {
	n := c.namespace(t, "schedule", load{cells: 10}, plain("StatefulSet", "office", 4), workerApp("operated", 1, recommend.PhaseReady))
	flags := func(fleet, entries string) []string {
		config := fmt.Sprintf("fleets: [{namespace: schedule, name: %s, timezone: Europe/Berlin, calendar: [%s]}]", fleet, entries)
		return []string{"schedule", "--fleet=" + fleet, "--config.file=" + yamlFile(t, config), "--prometheus-url=http://prometheus.example.com:9090", "--data-dir=" + t.TempDir()}
	}
	refused := testenv.Run(t, testenv.Binary(t), append(append([]string{"manifest"}, flags("operated", "{days: daily, nodes: 3}")...), "--kubeconfig="+n.exporter, "--namespace="+n.name)...)
	if refused.Code == 0 || refused.Stdout != "" || !strings.Contains(refused.Stderr, "reverts") {
		t.Errorf("under an operator that would revert it: %+v", refused)
	}

	printed := n.manifest(flags("office", `{days: daily, nodes: 2}, {days: Mon-Fri, from: "08:30", until: "19:00", nodes: 3}`)...).Stdout
	testenv.Golden(t, "testdata/schedule.yaml", printed)
	n.kubectl("apply", "-f", yamlFile(t, printed))
	var object struct {
		Spec struct {
			Triggers []struct {
				MetricType string
				Metadata   struct{ Query, Threshold string }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(printed), &object); err != nil {
		t.Fatal(err)
	}
	guard := object.Spec.Triggers[len(object.Spec.Triggers)-1]
	if guard.MetricType != "Value" || guard.Metadata.Threshold != "1" {
		t.Fatalf("the guard is %+v", guard)
	}

	// This exporter's configuration has no calendar, zone or strategy.
	e := n.serve()
	prometheus := testenv.StartPrometheus(t, scrapeConfig(t, e.Address))
	e.await("office", `"name":"calendar"`, "The schedule calls for")
	wantAll(t, must(testenv.Get(e.URL+"/fleet?namespace=schedule&fleet=office"))(t), "The coming week", "Steps (Europe/Berlin)", "3 at 08:30, 2 at 19:00", "scheduled (scaledobjects.keda.sh/office-advice)")

	// For the type Value, an HPA asks for the ready pods times the result over the threshold.
	guardAsksFor := func(when string, want float64) {
		t.Helper()
		testenv.Eventually(t, func() error {
			vector, err := prometheus.Query(t, guard.Metadata.Query)
			if err != nil || len(vector) != 1 || math.Ceil(4*float64(vector[0].Value)) != want {
				return fmt.Errorf("%s, the guard gives %v (%w), and should ask for %v of 4 nodes", when, vector, err, want)
			}
			return nil
		})
	}
	guardAsksFor("for a calm fleet", 0)
	n.setLoad(load{cells: 10, shedding: true})
	guardAsksFor("for a fleet in doubt", 4)
	n.setLoad(load{cells: 10})
	guardAsksFor("for a fleet that is calm again", 0)

	// A person raises the floor, and the next schedule leaves it alone. Its step has not happened, since no KEDA runs here.
	n.patch("scaledobject/office-advice", `{"spec": {"minReplicaCount": 4}}`)
	next := n.manifest(flags("office", "{days: daily, nodes: 6}")...).Stdout
	n.kubectl("patch", "scaledobject/office-advice", "--type=merge", "--patch-file", yamlFile(t, next))
	if got := n.kubectl("get", "scaledobject/office-advice", "-o", "jsonpath={.spec.minReplicaCount} {.spec.triggers[*].metadata.desiredReplicas}"); got != "4 6 6" {
		t.Errorf("after the patch, the floor and the steps are %q", got)
	}
	e.await("office", advises(recommend.ScaleUp, recommend.ReasonCalendar), "That step has not happened")

	n.kubectl("apply", "-f", yamlFile(t, printed))
	guardAsksFor("with the first schedule back", 0)
	e.Stop(os.Interrupt)
	guardAsksFor("with no exporter", 4)
}
