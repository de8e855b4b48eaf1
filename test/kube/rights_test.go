package kube_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// testBareCluster runs before any CRD is installed.
func (c *cluster) testBareCluster(t *testing.T) {
	e := serve(t, c.admin, "{}")
	e.wantOnce("are not installed")
	if metrics := e.awaitMetrics(`celld_exporter_kubernetes_watch_up{resource="pods"} 1`); strings.Contains(metrics, "workerapps") {
		t.Error("a resource that is not installed has a watch_up series, which would alert")
	}
	if strings.Contains(e.Output(), "level=WARN") || strings.Contains(e.Output(), "level=ERROR") {
		t.Errorf("a cluster with no CRDs is no fault, but the log has:\n%s", e.Output())
	}

	// In a pod, it takes no flag. A kubeconfig stands in for the token that a kubelet would mount.
	inPod := []string{"-i", "KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBECONFIG=" + c.admin, testenv.Binary(t), "check"}
	wantAll(t, testenv.Run(t, "env", inPod...).Stderr, "are not installed")
	if log := testenv.Run(t, "env", append(inPod, "--target="+testenv.FreeAddress(t))...).Stderr; strings.Contains(log, "Kubernetes") {
		t.Errorf("with nodes listed, a pod has no need of its cluster:\n%s", log)
	}

	c.run(t, "kubectl", "create", "serviceaccount", "nobody")
	e = serve(t, c.serviceAccount(t, "default", "nobody"), "")
	e.awaitMetrics(`celld_exporter_kubernetes_watch_up{resource="pods"} 0`)
	e.wantOnce("forbidden")
	wantAll(t, e.Output(), "name each namespace with --namespace")
}

func (c *cluster) testSomeNamespaces(t *testing.T) {
	c.namespace(t, "ours", load{cells: 50, shedding: true}, workerApp("ours", 2, recommend.PhaseReady))
	c.namespace(t, "theirs", load{}, plain("Deployment", "theirs", 1))
	kubeconfig := c.install(t, "team", "team-exporter", "--set", "namespaces={ours}", "--set", "nameOverride=team-exporter")
	e := serve(t, kubeconfig, "", "--namespace=ours")
	e.await("ours", advises(recommend.ScaleUp, recommend.ReasonShedding), `"owner":"workerapps.celld-operator.io/ours"`)
	e.wantOnce("forbidden")
	wantAll(t, e.Output(), `less detail`, `resources="tenants.celld-operator.io, nodes"`)
	if metrics := e.metrics(); strings.Contains(metrics, "theirs") || strings.Contains(metrics, `watch_up{resource="nodes"}`) {
		t.Errorf("the metrics go beyond the exporter's rights:\n%s", metrics)
	}

	status := testenv.Run(t, testenv.Binary(t), "status", "--kubeconfig="+kubeconfig, "--namespace=ours,theirs",
		"--state-poll-interval=2m", "--state-poll-timeout=2m")
	wantAll(t, status.Stdout, "ours-celld-1", "kubectl -n ours patch workerapps.celld-operator.io/ours")
	wantAll(t, status.Stderr, "pods in theirs")
}

func (c *cluster) testUnreadableOwner(t *testing.T) {
	n := c.namespace(t, "unread", load{cells: 5}, workerApp("idle", 3, recommend.PhaseReady))
	n.kubectl("create", "serviceaccount", "narrow")
	n.kubectl("create", "role", "narrow", "--verb=list,watch", "--resource=pods,statefulsets")
	n.kubectl("create", "rolebinding", "narrow", "--role=narrow", "--serviceaccount=unread:narrow")
	kubeconfig := c.serviceAccount(t, n.name, "narrow")

	e := serve(t, kubeconfig, quickPolicy, "--namespace=unread")
	e.await("idle", advises(recommend.Hold, recommend.ReasonIncompleteData), "may not read workerapps.celld-operator.io/idle", "autoscaling.minReplicas")
	e = serve(t, kubeconfig, quickPolicy+"fleets: [{namespace: unread, name: idle, autoscaling: {minReplicas: 2}}]", "--namespace=unread")
	e.await("idle", advises(recommend.ScaleDown, recommend.ReasonUnderused))
}

// testAudit reads what every other scenario did under the chart's service account.
func (c *cluster) testAudit(t *testing.T) {
	requests := 0
	for line := range strings.Lines(testenv.ReadFile(t, c.path("audit.log"))) {
		var event struct {
			Verb      string
			User      struct{ Username string }
			ObjectRef struct{ Resource, Namespace string }
		}
		// Killing the API server may have cut a line short.
		if json.Unmarshal([]byte(line), &event) != nil || event.User.Username != "system:serviceaccount:monitoring:celld-exporter" {
			continue
		}
		requests++
		object := event.ObjectRef
		ourLease := object.Resource == "leases" && object.Namespace == "monitoring"
		if object.Resource == "secrets" || !ourLease && !slices.Contains([]string{"get", "list", "watch"}, event.Verb) {
			t.Errorf("the exporter made this request: %s", line)
		}
	}
	if requests == 0 {
		t.Error("the audit log has no request of the exporter's")
	}
	rights := c.run(t, "kubectl", "auth", "can-i", "--list", "-n", "default", "--kubeconfig="+c.exporter)
	for line := range strings.Lines(rights) {
		if strings.HasPrefix(line, "secrets") || strings.Contains(line, "update") || strings.Contains(line, "patch") || strings.Contains(line, "delete") {
			t.Errorf("the service account has this right: %s", line)
		}
	}
}
