package kube_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// follow runs each step's command, in order, with the real kubectl.
func (n namespace) follow(steps []fleet.Step) {
	n.t.Helper()
	for _, step := range steps {
		if command, ok := step.Command.Get(); ok {
			n.run(n.t, "sh", "-c", command)
		}
	}
}

func (n namespace) wantField(object, path string, want int) {
	n.t.Helper()
	if got := n.kubectl("get", object, "-o", "jsonpath={."+path+"}"); got != strconv.Itoa(want) {
		n.t.Errorf("%s of %s is %q, not %d", path, object, got, want)
	}
}

// testSteps has the owners whose steps are more than one change of one field.
func (c *cluster) testSteps(t *testing.T) {
	scaledObject := func(name, annotation string) string {
		return fmt.Sprintf(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %s, annotations: {%s}},
  spec: {scaleTargetRef: {kind: StatefulSet, name: %[1]s}, minReplicaCount: 2, maxReplicaCount: 10}}`, name, annotation)
	}
	n := c.namespace(t, "steps", load{cells: 90},
		strings.Replace(workerApp("no-keda", 2, recommend.PhaseReady), "spec: {replicas: 2}", "spec: {replicas: 2, autoscaling: {enabled: true}}", 1),
		plain("StatefulSet", "paused", 2), scaledObject("paused", `autoscaling.keda.sh/paused: "true"`),
		plain("StatefulSet", "pinned", 2), scaledObject("pinned", `autoscaling.keda.sh/paused-replicas: "2"`),
		plain("StatefulSet", "one-way", 2), scaledObject("one-way", `autoscaling.keda.sh/paused-scale-out: "true"`))
	chart := must(filepath.Abs("testdata/chart"))(t)
	c.run(t, "helm", "install", "charted", chart, "-n", n.name)
	e := n.serve()
	up := func(name string, wants ...string) fleet.Advice {
		return e.await(name, append(wants, advises(recommend.ScaleUp, recommend.ReasonCells), `"current":2,"recommended":3`)...)
	}

	// No operator or KEDA runs here, so these pods come from the steps alone.
	for _, name := range []string{"no-keda", "paused"} {
		n.follow(up(name).Steps)
		e.awaitMetrics(n.series("celld_ready_replicas", name, 3))
	}
	n.follow(up("pinned").Steps)
	n.wantField("scaledobject/pinned", `metadata.annotations.autoscaling\.keda\.sh/paused-replicas`, 3)
	n.follow(up("one-way", `"code":"autoscaler_paused"`, "paused-scale-out").Steps)
	n.wantField("scaledobject/one-way", "spec.minReplicaCount", 3)

	charted := up("charted", "the chart's values")
	c.run(t, "helm", "upgrade", "charted", chart, "-n", n.name, "--values", yamlFile(t, charted.Apply.Patch.Or("")))
	e.awaitMetrics(n.series("celld_ready_replicas", "charted", 3))

	refused := testenv.Run(t, testenv.Binary(t), "manifest", "keda", "--kubeconfig="+c.exporter, "--namespace="+n.name, "--fleet=paused", "--prometheus-url=http://prometheus.example.com")
	if refused.Code == 0 || refused.Stdout != "" || !strings.Contains(refused.Stderr, "scaledobjects.keda.sh/paused") {
		t.Errorf("beside another ScaledObject, manifest keda gave %+v", refused)
	}

	// Each removal tests the value that the one before it left.
	n.patch("scaledobject/one-way", `{"spec": {"minReplicaCount": 6}}`)
	removals, _ := approve.Steps(approve.Need{Request: fleet.Request{Namespace: n.name, From: 6, To: 4}, Owner: fleet.Owner{
		Resource: "scaledobjects.keda.sh/one-way", Floor: fleet.Bound{Path: "spec.minReplicaCount", Value: 6}, Ceiling: fleet.Bound{Path: "spec.maxReplicaCount", Value: 10},
	}})
	n.follow(removals)
	n.wantField("scaledobject/one-way", "spec.minReplicaCount", 4)
	n.wantField("scaledobject/one-way", "spec.maxReplicaCount", 10)
}

// testRemedies runs every command that a remedy can give, for each kind of owner.
func (c *cluster) testRemedies(t *testing.T) {
	custom := func(group, kind string) string {
		return fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: %s, metadata: {name: mended}, spec: {replicas: 0}}", group, kind)
	}
	n := c.namespace(t, "remedies", load{}, plain("StatefulSet", "mended", 0), custom("celld-operator.io", "WorkerApp"), custom("celld-operator.io", "Tenant"),
		custom("celld.eric.dev", "CelldFleet"), custom("platform.celld.dev", "CelldFleet"))
	for resource, wants := range map[string][]string{
		"statefulsets.apps": {`"CELLD_IDLE_EVICT_S","value":"300"`, `"CELLD_READY_FLEET_GATE_MS","value":"0"`, `"CELLD_MAX_RESIDENT_CELLS","value":"992"`,
			`"CELLD_MAX_RSS_MB","value":"900"`, `"limits":{"memory":"2Gi"}`, `"terminationGracePeriodSeconds":60`},
		"workerapps.celld-operator.io": {`"resources":{"maxResidentCells":992,"memoryGi":2}`},
		"tenants.celld-operator.io":    {`"resources":{"memoryGi":2}`},
		"celldfleets.celld.eric.dev": {`"env":[{"name":"CELLD_READY_FLEET_GATE_MS","value":"0"},{"name":"CELLD_MAX_RSS_MB","value":"900"}]`,
			`"execution":{"idleEvictSeconds":300,"maxResidentCells":992,"memoryLimit":"2Gi"}`, `"lifecycle":{"terminationGraceSeconds":60}`},
		"celldfleets.platform.celld.dev": {`"resources":{"limits":{"memory":"2Gi"}}`},
	} {
		source := fleet.Owner{Resource: resource + "/mended", Namespace: n.name}
		source.UID = n.kubectl("get", source.Resource, "-o", "jsonpath={.metadata.uid}")
		spec := fleet.Spec{Workload: &recommend.Workload{}, Owner: fleet.Owner{Pods: &fleet.Pods{Source: source, Container: "celld"}}}
		for _, change := range []recommend.Change{
			{Setting: recommend.ReadinessGate}, {Setting: recommend.Threshold, Value: 700}, {Setting: recommend.Threshold, Value: 900},
			{Setting: recommend.IdleEviction, Value: 300}, {Setting: recommend.CellCap, Value: 992}, {Setting: recommend.MemoryLimit, Value: 1100}, {Setting: recommend.GracePeriod, Value: 60},
		} {
			finding := recommend.Finding{Fix: recommend.Fix{Options: []recommend.Option{{Changes: []recommend.Change{change}}}}}
			advice := approve.Advise(spec, poller.Snapshot{}, recommend.Recommendation{Action: recommend.Hold, Findings: []recommend.Finding{finding}})
			command, possible := advice.Findings[0].Command.Get()
			if !possible {
				continue
			}
			c.run(t, "sh", "-c", command)
			if pods := spec.Owner.Pods; strings.Contains(command, "/spec/env") {
				pods.Env = nil
				for _, name := range strings.Fields(n.kubectl("get", source.Resource, "-o", "jsonpath={.spec.env[*].name}")) {
					pods.Env = append(pods.Env, fleet.Variable{Name: name})
				}
			}
		}
		wantAll(t, n.kubectl("get", source.Resource, "-o", "jsonpath={.spec}"), wants...)
	}
}

// testNamesake pastes commands where another object has the same name and size, as it would in the wrong cluster.
func (c *cluster) testNamesake(t *testing.T) {
	const hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaled},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: scaled}, minReplicas: 2, maxReplicas: 10}}`
	objects := []string{set("plain", 2), set("scaled", 2), hpa, workerApp("operated", 2, recommend.PhaseReady),
		strings.Replace(set("unevicted", 2), "CELLD_IDLE_EVICT_S", "OTHER", 1)}
	n := c.namespace(t, "namesake", load{cells: 90}, objects...)
	e := n.serve()
	var commands []string
	for _, name := range []string{"plain", "scaled", "operated"} {
		commands = append(commands, e.await(name, advises(recommend.ScaleUp, recommend.ReasonCells)).Steps[0].Command.Or(""))
	}
	n.setLoad(load{cells: 10})
	commands = append(commands, e.await("unevicted", `"action":"hold"`, `"command":"kubectl`).Steps[0].Command.Or(""))

	for _, command := range commands {
		n.run(t, "sh", "-c", command+" --dry-run=server")
	}
	n.kubectl("delete", "statefulsets,hpa,workerapps", "--all")
	n.apply(objects...)
	for _, command := range commands {
		if result := n.try(t, "sh", "-c", command); result.Code == 0 {
			t.Errorf("the namesake took %s", command)
		}
	}
}
