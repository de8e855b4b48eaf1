package kube_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func (n namespace) manifest(args ...string) testenv.Result {
	n.t.Helper()
	result := testenv.Run(n.t, testenv.Binary(n.t), append(append([]string{"manifest"}, args...), "--kubeconfig="+n.exporter, "--namespace="+n.name)...)
	if result.Code != 0 {
		n.t.Fatalf("manifest %v: %s", args, result.Stderr)
	}
	return result
}

func (c *cluster) testAccess(t *testing.T) {
	policy := func(name, selector, kind string) string {
		return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}, spec: {podSelector: {matchLabels: {%s}}, policyTypes: [%s]}}", name, selector, kind)
	}
	istio := func(name, selector, action string) string {
		return fmt.Sprintf("{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {name: %s}, spec: {selector: {matchLabels: {%s}}, action: %s}}", name, selector, action)
	}
	n := c.namespace(t, "access", load{}, workerApp("lobby", 1, ""), workerApp("games", 0, ""), plain("Deployment", "open", 1), plain("Deployment", "closed", 1),
		policy("egress-only", "", "Egress"), istio("deny", "", "DENY"))
	args := []string{"access"}
	if result := n.manifest(args...); result.Stdout != "" {
		t.Errorf("with no policy on any pod, one of ours would cut them off:\n%s", result.Stdout)
	}

	n.apply(policy("lobby-peers", "celld-operator.io/workerapp: lobby", "Ingress"))
	if got := n.manifest(args...).Stdout; strings.Contains(got, "Exists") || !strings.Contains(got, "celld-operator.io/workerapp: lobby") {
		t.Errorf("while one WorkerApp has no policy, ours must select only the other:\n%s", got)
	}

	n.apply(policy("games-peers", "celld-operator.io/workerapp: games", "Ingress"), policy("closed", "fleet: closed", "Ingress"),
		istio("lobby-internal", "celld-operator.io/workerapp: lobby", "ALLOW"))
	// The operator's label is also on pods that are no fleet of ours.
	n.apply(`{apiVersion: v1, kind: Pod, metadata: {name: opted-out, labels: {celld-operator.io/workerapp: other},
		annotations: {celld-exporter/discover: "false", example.com/fate: pending}}, spec: {containers: [{name: celld, image: celld}]}}`)
	if got := n.manifest(args...).Stdout; strings.Contains(got, "Exists") || !strings.Contains(got, "celld-operator.io/workerapp: games") {
		t.Errorf("ours would be the first policy to select pod opted-out:\n%s", got)
	}
	n.kubectl("delete", "pod", "opted-out")
	printed := n.manifest(args...).Stdout
	testenv.Golden(t, "testdata/access.yaml", printed)
	n.kubectl("apply", "-f", yamlFile(t, printed))
	wantAll(t, n.manifest("access", "--exporter-namespace=tools", "--exporter-service-account=mine").Stdout, "metadata.name: tools", "ns/tools/sa/mine")

	// Once the operator's policies are gone, ours are no reason for more of ours.
	n.kubectl("delete", "networkpolicy/lobby-peers", "networkpolicy/games-peers", "networkpolicy/closed", "authorizationpolicy/lobby-internal")
	if result := n.manifest(args...); result.Stdout != "" {
		t.Errorf("only our own policies are left, and yet it prints:\n%s", result.Stdout)
	}
}

// scrapeConfig returns what the Prometheus operator would make of the chart's ServiceMonitor, for a target in a pod.
func scrapeConfig(t *testing.T, targets ...string) string {
	var monitor struct {
		Spec struct {
			Endpoints []struct {
				HonorLabels bool
				Relabelings json.RawMessage
			}
		}
	}
	if err := yaml.Unmarshal([]byte(render(t, "--set=serviceMonitor.enabled=true", "--show-only=templates/servicemonitor.yaml")), &monitor); err != nil {
		t.Fatal(err)
	}
	endpoint := monitor.Spec.Endpoints[0]
	return fmt.Sprintf(`scrape_configs:
  - job_name: serviceMonitor/monitoring/celld-exporter/0
    scrape_interval: 1s
    honor_labels: %t
    relabel_configs: %s
    static_configs: [{targets: %s, labels: {namespace: monitoring, pod: celld-exporter-0}}]
`, endpoint.HonorLabels, strings.ReplaceAll(string(endpoint.Relabelings), "targetLabel", "target_label"), must(json.Marshal(targets))(t))
}

// testPrintedObjects pins both ScaledObjects, and reads a schedule back. TestAutoscalers runs them.
func (c *cluster) testPrintedObjects(t *testing.T) {
	n := c.namespace(t, "printed", load{cells: 10}, plain("StatefulSet", "office", 4), workerApp("operated", 1, recommend.PhaseReady))
	const prometheusURL = "--prometheus-url=http://prometheus.example.com:9090"
	followers := n.manifest("keda", prometheusURL, "--cluster=east", "--config.file="+yamlFile(t,
		"fleets: [{namespace: printed, name: office, autoscaling: {strategy: reactive, minReplicas: 3, maxReplicas: 12}}, {namespace: printed, name: operated, autoscaling: {strategy: reactive}}]")).Stdout
	testenv.Golden(t, "testdata/keda.yaml", followers)
	n.kubectl("apply", "--dry-run=server", "-f", yamlFile(t, followers))

	flags := func(fleet, entries string) []string {
		config := fmt.Sprintf("fleets: [{namespace: printed, name: %s, timezone: Europe/Berlin, calendar: [%s]}]", fleet, entries)
		return []string{"schedule", "--fleet=" + fleet, "--config.file=" + yamlFile(t, config), prometheusURL}
	}
	refused := testenv.Run(t, testenv.Binary(t), append(append([]string{"manifest"}, flags("operated", "{days: daily, nodes: 3}")...), "--kubeconfig="+n.exporter, "--namespace="+n.name)...)
	if refused.Code == 0 || refused.Stdout != "" || !strings.Contains(refused.Stderr, "reverts") {
		t.Errorf("under an operator that would revert it: %+v", refused)
	}
	printed := n.manifest(flags("office", `{days: daily, nodes: 2}, {days: Mon-Fri, from: "08:30", until: "19:00", nodes: 3}`)...).Stdout
	testenv.Golden(t, "testdata/schedule.yaml", printed)
	n.kubectl("apply", "-f", yamlFile(t, printed))

	// This exporter's configuration has no calendar, zone or strategy.
	e := n.serve()
	e.await("office", `"name":"calendar"`, "The schedule calls for")
	e.Await(t, "/api/v1/fleets", `"value":"Europe/Berlin"`, "08:30", `"value":"scheduled","source":"scaledobjects.keda.sh/office-advice"`)

	// A person raises the floor, and the next schedule leaves it alone. Its step does not happen, since no KEDA runs here.
	n.patch("scaledobject/office-advice", `{"spec": {"minReplicaCount": 4}}`)
	n.kubectl("patch", "scaledobject/office-advice", "--type=merge", "--patch-file", yamlFile(t, n.manifest(flags("office", "{days: daily, nodes: 6}")...).Stdout))
	if got := n.kubectl("get", "scaledobject/office-advice", "-o", "jsonpath={.spec.minReplicaCount} {.spec.triggers[*].metadata.desiredReplicas}"); got != "4 6 6" {
		t.Errorf("after the patch, the floor and the steps are %q", got)
	}
	e.await("office", advises(recommend.ScaleUp, recommend.ReasonCalendar), "KEDA has made no HPA")
}
