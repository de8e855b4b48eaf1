package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func (c *cluster) testRollouts(t *testing.T) {
	kinds := map[string]string{"rolling-set": "StatefulSet", "rolling-deployment": "Deployment"}
	n := c.namespace(t, "rollouts", load{cells: 50}, plain("StatefulSet", "rolling-set", 2), plain("Deployment", "rolling-deployment", 2))
	e := n.serve()
	for name, kind := range kinds {
		e.awaitMetrics(n.series("celld_ready_replicas", name, 2))
		n.kubectl("scale", kind, name, "--replicas=3")
		e.awaitMetrics(n.series("celld_ready_replicas", name, 3))
	}
	if strings.Contains(e.Output(), "reason=rollout") {
		t.Error("a resize was taken for a rollout")
	}

	for name, kind := range kinds {
		n.patch(kind+"/"+name, `{"spec": {"template": {"metadata": {"annotations": {"example.com/fate": "unready"}}}}}`)
		e.await(name, advises(recommend.Hold, recommend.ReasonRollout))
	}
	n.setLoad(load{cells: 99})
	for name := range kinds {
		// The Deployment has a fourth pod by now, which is no change of size.
		e.await(name, advises(recommend.Hold, recommend.ReasonRollout), `"current":3,"recommended":3`, `"blocked":{"reason":"rollout"`)
	}

	// A StatefulSet does not replace an unready pod by itself.
	n.patch("Deployment/rolling-deployment", `{"spec": {"template": {"metadata": {"annotations": {"example.com/fate": "ready"}}}}}`)
	n.patch("StatefulSet/rolling-set", `{"spec": {"template": {"metadata": {"annotations": {"example.com/fate": "ready"}}}}}`)
	n.kubectl("delete", "pod", "rolling-set-2")
	for name := range kinds {
		e.await(name, advises(recommend.ScaleUp, recommend.ReasonCells), `"current":3`)
	}
}

// workerApp returns a WorkerApp and the StatefulSet that its operator would make.
func workerApp(name string, replicas int, phase recommend.Phase) string {
	set := strings.NewReplacer(
		"metadata: {name: "+name+"}", fmt.Sprintf(`metadata: {name: %s-celld, ownerReferences: [
    {apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, name: %[1]s, uid: %[1]s, controller: true}]}`, name),
		"fleet: ", "celld-operator.io/workerapp: ",
	).Replace(plain("StatefulSet", name, replicas))
	return fmt.Sprintf("{apiVersion: celld-operator.io/v1alpha1, kind: WorkerApp, metadata: {name: %s}, spec: {replicas: %d}, status: {phase: %q}}\n---%s",
		name, replicas, phase, set)
}

func (c *cluster) testPhases(t *testing.T) {
	n := c.namespace(t, "phases", load{cells: 50},
		workerApp("pending", 2, recommend.PhasePending), workerApp("degraded", 2, recommend.PhaseDegraded),
		workerApp("rolling", 2, recommend.PhaseRollingOut), workerApp("stopped", 0, recommend.PhaseReady))
	e := n.serve()
	e.await("stopped", advises(recommend.Hold, recommend.ReasonStopped))
	for _, name := range []string{"pending", "degraded"} {
		e.await(name, advises(recommend.Hold, recommend.ReasonNotReady))
	}
	n.setLoad(load{cells: 50, shedding: true})
	for _, name := range []string{"pending", "degraded"} {
		e.await(name, advises(recommend.ScaleUp, recommend.ReasonShedding), `"urgent":true`, `"owner":"workerapps.celld-operator.io/`+name)
	}
	e.await("rolling", advises(recommend.Hold, recommend.ReasonRollout), `"urgent":true`)
	n.patch("workerapp/rolling", `{"status": {"phase": "Ready"}}`)
	e.await("rolling", advises(recommend.ScaleUp, recommend.ReasonShedding))
}

func (c *cluster) testPods(t *testing.T) {
	n := c.namespace(t, "pods", load{cells: 7, webSockets: 12},
		strings.Replace(plain("StatefulSet", "set", 3), "  replicas:", "  ordinals: {start: 8}\n  replicas:", 1), plain("Deployment", "unordered", 3))
	e := n.serve()
	e.await("unordered", advises(recommend.ScaleDown, recommend.ReasonUnderused), `"removes":null`)
	advice := e.await("set", advises(recommend.ScaleDown, recommend.ReasonUnderused), `"removes":{"node":"set-10","residentCells":7,"websockets":12}`)
	c.run(t, "sh", "-c", advice.Apply.Command.Or(""))
	e.awaitNoMetric(`pod="set-10"`)

	n.patch("pod/set-9", `{"status": {"conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [
		{"name": "celld", "image": "celld", "imageID": "", "ready": false, "restartCount": 4, "lastState": {"terminated": {"exitCode": 3}}}]}}`, "--subresource=status")
	labels := `{namespace="pods",pod="set-9",workerapp="set"}`
	e.awaitMetrics("celld_container_restarts"+labels+" 4", "celld_self_fenced"+labels+" 1", "celld_state_up"+labels+" 1",
		`celld_self_fenced{namespace="pods",pod="set-8",workerapp="set"} 0`, n.series("celld_ready_replicas", "set", 1))

	// An evicted pod keeps its address, which here is now that of set-8.
	address := fmt.Sprintf(`"podIP": %q, "podIPs": [{"ip": %[1]q}]`, n.kubectl("get", "pod", "set-8", "-o", "jsonpath={.status.podIP}"))
	n.apply(`{apiVersion: v1, kind: Pod, metadata: {name: evicted, annotations: {example.com/fate: pending}}, spec: {containers: [{name: celld, image: celld}]}}`)
	n.patch("pod/evicted", `{"status": {"phase": "Running", `+address+`}}`, "--subresource=status")
	e.awaitMetrics(`pod="evicted"`)
	n.patch("pod/evicted", `{"status": {"phase": "Failed"}}`, "--subresource=status")
	e.awaitNoMetric(`pod="evicted"`)
	e.awaitMetrics(`celld_state_up{namespace="pods",pod="set-8",workerapp="set"} 1`)
}
