package kube_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// cluster is a control plane with the chart installed.
type cluster struct {
	*controlPlane
	kubelet *kubelet
	// exporter is the path of a kubeconfig for the chart's service account.
	exporter string
}

// TestCluster shares one control plane among scenarios, each in a namespace of its own.
func TestCluster(t *testing.T) {
	testenv.Binary(t)
	c := &cluster{controlPlane: startControlPlane(t)}
	t.Run("without CRDs or rights", c.testBareCluster)
	c.installCRDs(t)
	c.startControllers(t)
	c.kubelet = startKubelet(t, c.client)
	c.exporter = c.install(t, "monitoring", "celld-exporter", "--set", "shards=3,replicasPerShard=2")

	inLanes(t,
		[]scenario{{"styles", c.testStyles}, {"unreadable owner", c.testUnreadableOwner}},
		[]scenario{{"printed objects", c.testPrintedObjects}, {"pods", c.testPods}, {"some namespaces", c.testSomeNamespaces}},
		[]scenario{{"rollouts", c.testRollouts}, {"phases", c.testPhases}, {"access", c.testAccess}},
		[]scenario{{"room", c.testRoom}, {"refusals", c.testRefusals}, {"shards", c.testShards}},
	)
	inLanes(t, []scenario{{"failover", c.testFailover}}, []scenario{{"failed renewals", c.testFailedRenewals}}, []scenario{{"chart", c.testChart}},
		[]scenario{{"resized in place", c.testResizedInPlace}, {"changed ConfigMap", c.testChangedConfigMap}, {"limits on the pod", c.testLimitsOnThePod}},
		[]scenario{{"steps", c.testSteps}, {"remedies", c.testRemedies}, {"namesake", c.testNamesake}})
	t.Run("outage", c.testOutage)
	t.Run("audit", c.testAudit)
}

type scenario struct {
	name string
	run  func(*testing.T)
}

// inLanes runs the lanes side by side, however few the cores: scenarios mostly wait.
func inLanes(t *testing.T, lanes ...[]scenario) {
	var running sync.WaitGroup
	for _, lane := range lanes {
		running.Go(func() {
			for _, s := range lane {
				t.Run(s.name, s.run)
			}
		})
	}
	running.Wait()
}

func chartPath(tb testing.TB) string {
	return filepath.Join(testenv.Root(tb), "deploy", "helm", "celld-exporter")
}

// install installs the chart, and returns a kubeconfig for its service account.
func (c *cluster) install(t *testing.T, namespace, name string, args ...string) string {
	t.Helper()
	c.run(t, "helm", append([]string{"install", name, chartPath(t), "-n", namespace, "--create-namespace", "--set", "fullnameOverride=" + name}, args...)...)
	return c.serviceAccount(t, namespace, name)
}

func (c *cluster) installCRDs(t *testing.T) {
	var crds strings.Builder
	for _, crd := range []struct{ group, version, kind, plural, scope, subresources string }{
		{"celld-operator.io", "v1alpha1", "WorkerApp", "workerapps", "Namespaced", ""},
		{"celld-operator.io", "v1alpha1", "Tenant", "tenants", "Cluster", ""},
		{"celld.eric.dev", "v1alpha1", "CelldFleet", "celldfleets", "Namespaced", "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}"},
		{"platform.celld.dev", "v1alpha1", "CelldFleet", "celldfleets", "Namespaced", ""},
		{"keda.sh", "v1alpha1", "ScaledObject", "scaledobjects", "Namespaced", ""},
		{"security.istio.io", "v1", "AuthorizationPolicy", "authorizationpolicies", "Namespaced", ""},
		{"monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors", "Namespaced", ""},
		{"monitoring.coreos.com", "v1", "PrometheusRule", "prometheusrules", "Namespaced", ""},
		{"example.io", "v1", "Cluster", "clusters", "Namespaced", ""},
	} {
		fmt.Fprintf(&crds, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: %[5]s
  names: {kind: %[3]s, plural: %[4]s}
  versions:
    - {name: %[2]s, served: true, storage: true, subresources: {%[6]s}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, crd.group, crd.version, crd.kind, crd.plural, crd.scope, crd.subresources)
	}
	c.run(t, "kubectl", "create", "-f", yamlFile(t, crds.String()))
	c.run(t, "kubectl", "wait", "--for=condition=Established", "crd", "--all", "--timeout=2m")
}

// namespace is one scenario's share of the cluster.
type namespace struct {
	*cluster
	t    *testing.T
	name string
}

func (c *cluster) namespace(t *testing.T, name string, l load, objects ...string) namespace {
	t.Helper()
	n := namespace{c, t, name}
	n.setLoad(l)
	n.apply(append([]string{"{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"}, objects...)...)
	return n
}

func (n namespace) setLoad(l load) { n.kubelet.loads.Store(n.name, l) }

func (n namespace) kubectl(args ...string) string {
	n.t.Helper()
	return n.run(n.t, "kubectl", append([]string{"-n", n.name}, args...)...)
}

func (n namespace) apply(objects ...string) {
	n.t.Helper()
	n.kubectl("apply", "--validate=false", "-f", yamlFile(n.t, "---\n"+strings.Join(objects, "\n---\n")))
}

func (n namespace) patch(object, patch string, flags ...string) {
	n.t.Helper()
	n.kubectl(append([]string{"patch", object, "--type=merge", "-p", patch}, flags...)...)
}

// plain returns a workload of nodes with a cap of 100 cells. Each of more is a YAML key and value for its pod spec.
func plain(kind, name string, replicas int, more ...string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  replicas: %d
  selector: {matchLabels: {fleet: %[2]s}}
  template:
    metadata: {labels: {app: celld, fleet: %[2]s}}
    spec:
      %[4]s
      containers:
        - name: celld
          image: celld
          env: [{name: CELLD_MAX_RESIDENT_CELLS, value: "100"}, {name: CELLD_IDLE_EVICT_S, value: "600"}]
          resources: {limits: {memory: 8Gi}}
`, kind, name, replicas, strings.Join(more, "\n      "))
}

const quickPolicy = `
defaults:
  autoscaling:
    scaleUp: {window: 500ms, cooldown: 500ms}
    scaleDown: {window: 2s, cooldown: 500ms}
`

// exporter is a running daemon.
type exporter struct {
	*testenv.Server
	t *testing.T
}

// serve starts the daemon on this namespace, under the chart's service account.
func (n namespace) serve(args ...string) exporter {
	n.t.Helper()
	return serve(n.t, n.exporter, quickPolicy, append(args, "--namespace="+n.name)...)
}

func serve(t *testing.T, kubeconfig, config string, args ...string) exporter {
	t.Helper()
	return exporter{testenv.StartExporter(t, append([]string{"serve", "--kubeconfig=" + kubeconfig, "--config.file=" + yamlFile(t, config),
		"--state-poll-interval=500ms"}, args...)...), t}
}

// await waits until a fleet's advice, as JSON, holds each of wants.
func (e exporter) await(name string, wants ...string) (advice fleet.Advice) {
	e.t.Helper()
	testenv.Eventually(e.t, func() error {
		all, err := testenv.GetJSON[api.Recommendations](e.URL + "/api/v1/recommendations")
		index := slices.IndexFunc(all.Recommendations, func(a fleet.Advice) bool { return fleet.ID{Namespace: a.Namespace, Name: a.Fleet}.Matches(name) })
		if index < 0 {
			return fmt.Errorf("no advice for %s (%w)", name, err)
		}
		advice = all.Recommendations[index]
		text := string(must(json.Marshal(advice))(e.t))
		for _, want := range wants {
			if !strings.Contains(text, want) {
				return fmt.Errorf("the advice lacks %s: %s", want, text)
			}
		}
		return nil
	})
	return advice
}

func advises(action recommend.Action, reason recommend.Reason) string {
	return fmt.Sprintf(`"action":%q,"reason":%q`, action, reason)
}

func (e exporter) metrics() string { return must(testenv.Get(e.URL + "/metrics"))(e.t) }

func (e exporter) awaitMetrics(wants ...string) string {
	e.t.Helper()
	return e.Await(e.t, "/metrics", wants...)
}

func (e exporter) awaitNoMetric(unwanted string) {
	e.t.Helper()
	testenv.Eventually(e.t, func() error {
		if strings.Contains(e.metrics(), unwanted) {
			return fmt.Errorf("/metrics still holds %s", unwanted)
		}
		return nil
	})
}

func (e exporter) awaitLog(message string) {
	e.t.Helper()
	testenv.Eventually(e.t, func() error {
		if !strings.Contains(e.Output(), message) {
			return fmt.Errorf("the log lacks %q", message)
		}
		return nil
	})
}

func (e exporter) wantOnce(message string) {
	e.t.Helper()
	e.awaitLog(message)
	if count := strings.Count(e.Output(), message); count != 1 {
		e.t.Errorf("%q is logged %d times, not once", message, count)
	}
}

// series returns a fleet's line in /metrics.
func (n namespace) series(metric, fleet string, value int) string {
	return fmt.Sprintf("%s{namespace=%q,workerapp=%q} %d\n", metric, n.name, fleet, value)
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
