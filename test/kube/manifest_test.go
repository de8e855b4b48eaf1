package kube_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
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

// testKEDA works out what KEDA's HPA would ask for, from the printed queries on a real Prometheus that scrapes two exporters.
func (c *cluster) testKEDA(t *testing.T) {
	n := c.namespace(t, "keda", load{cells: 90}, plain("StatefulSet", "busy", 5), workerApp("operated", 1, recommend.PhaseReady))
	first, second := n.serve(), n.serve()
	prometheus := testenv.StartPrometheus(t, scrapeConfig(t, first.Address, second.Address))
	first.awaitMetrics(n.series("celld_ready_replicas", "busy", 5), n.series("celld_ready_replicas", "operated", 1))

	args := []string{"keda", "--prometheus-url=http://prometheus.example.com:9090"}
	printed := n.manifest(append(args, "--config.file="+yamlFile(t,
		"fleets: [{namespace: keda, name: busy, websockets: true, autoscaling: {minReplicas: 3, maxReplicas: 12, targets: {p95LatencyMs: 250, cpuPercent: 60}}}]"))...)
	testenv.Golden(t, "testdata/keda.yaml", printed.Stdout)
	n.kubectl("apply", "--dry-run=server", "-f", yamlFile(t, printed.Stdout))

	var object struct {
		Spec struct {
			Triggers []struct {
				Name     string
				Metadata struct{ Query, Threshold string }
			}
		}
	}
	text := n.manifest(append(args, "--fleet=busy", "--config.file="+yamlFile(t, quickPolicy+"    targets: {p95LatencyMs: 250}"))...).Stdout
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			var got []string
			for _, trigger := range object.Spec.Triggers {
				vector, err := prometheus.Query(t, trigger.Metadata.Query)
				if err != nil || len(vector) != 1 {
					return fmt.Errorf("trigger %s gives %v (%w)", trigger.Name, vector, err)
				}
				threshold := must(strconv.ParseFloat(trigger.Metadata.Threshold, 64))(t)
				got = append(got, fmt.Sprint(trigger.Name, "=", math.Ceil(float64(vector[0].Value)/threshold)))
			}
			if strings.Join(got, " ") != want {
				return fmt.Errorf("the triggers ask for %v, not %s", got, want)
			}
			return nil
		})
	}
	expect("cells=7 memory=1 shedding=0 latency=0 hold=0")
	n.setLoad(load{cells: 90, shedding: true})
	expect("cells=7 memory=1 shedding=10 latency=0 hold=5")

	if vector := must(prometheus.Query(t, `{exported_namespace!=""} or {exported_pod!=""} or celld_current_replicas{pod!=""}`))(t); len(vector) > 0 {
		t.Errorf("the ServiceMonitor does not honour the exporter's labels: %v", vector)
	}
}
