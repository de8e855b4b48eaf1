package kube_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// awaitLimits waits until each of the three nodes of fleet chat has limits that pass a test.
func (e exporter) awaitLimits(what string, pass func(poller.Limits) bool) {
	e.t.Helper()
	testenv.Eventually(e.t, func() error {
		all, err := testenv.GetJSON[api.Fleets](e.URL + "/api/v1/fleets")
		passed := 0
		for _, f := range all.Fleets {
			for _, node := range f.Nodes {
				if f.Fleet == "chat" && pass(node.Limits) {
					passed++
				}
			}
		}
		if passed != 3 {
			return fmt.Errorf("%d nodes have %s: %+v (%w)", passed, what, all, err)
		}
		return nil
	})
}

func (e exporter) awaitMemory(mebibytes uint64) {
	e.t.Helper()
	e.awaitLimits(fmt.Sprint(mebibytes, " MiB"), func(l poller.Limits) bool { return l.MemoryBytes.Is(mebibytes << 20) })
}

// testResizedInPlace has 1Gi pods at 700 MiB, which need more nodes until celld has restarted under a higher limit.
func (c *cluster) testResizedInPlace(t *testing.T) {
	set := strings.Replace(testenv.ReadFile(t, "testdata/resized-statefulset.yaml"),
		"metadata: {labels: {app: celld}}", `metadata: {labels: {app: celld}, annotations: {`+listensAnnotation+`: "25401"}}`, 1)
	n := c.namespace(t, "resized", load{cells: 50, memoryMiB: 700}, set)
	pods := []string{"pod/chat-0", "pod/chat-1", "pod/chat-2"}
	resize := func(memory string) {
		for _, pod := range pods {
			n.kubectl("patch", pod, "--subresource=resize", "-p",
				fmt.Sprintf(`{"spec": {"containers": [{"name": "celld", "resources": {"limits": {"memory": %q}, "requests": {"memory": %[1]q}}}]}}`, memory))
		}
	}
	// report is the kubelet's part. The CPU limit shows when the exporter has seen it.
	reports := uint64(0)
	report := func(e exporter, memory string, restarts int, started time.Time) {
		reports++
		for _, pod := range pods {
			n.patch(pod, fmt.Sprintf(`{"status": {"containerStatuses": [{"name": "celld", "image": "celld", "imageID": "", "ready": true, "restartCount": %d,
				"resources": {"limits": {"memory": %q, "cpu": "%d"}}, "state": {"running": {"startedAt": %q}}}]}}`,
				restarts, memory, reports, started.UTC().Format(time.RFC3339)), "--subresource=status")
		}
		e.awaitLimits("the kubelet's report", func(l poller.Limits) bool { return l.MilliCPUs.Is(1000 * reports) })
	}
	up, started := advises(recommend.ScaleUp, recommend.ReasonMemory), time.Now()
	e := n.serve()
	e.await("chat", up, `"current":3`)
	e.awaitMemory(1024)
	report(e, "1Gi", 0, started)

	resize("4Gi")
	for _, applied := range []string{"1Gi", "4Gi"} {
		report(e, applied, 0, started)
		e.awaitMemory(1024)
		e.await("chat", up)
	}
	late := n.serve()
	late.awaitMemory(1024)
	late.await("chat", up)

	started = time.Now()
	report(e, "4Gi", 1, started)
	late.awaitMemory(4096)
	e.await("chat", `"required":2`)

	resize("1Gi")
	e.await("chat", `"action":"hold"`, "waiting to be resized")
	report(e, "1Gi", 1, started)
	e.awaitMemory(1024)
	e.await("chat", up)
}

func (c *cluster) testChangedConfigMap(t *testing.T) {
	fromConfigMap := strings.Replace(plain("StatefulSet", "chat", 3), `env: [{name: CELLD_MAX_RESIDENT_CELLS, value: "100"}, `, `envFrom: [{configMapRef: {name: limits}}]
          env: [`, 1)
	n := c.namespace(t, "reconfigured", load{cells: 90},
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {CELLD_MAX_RESIDENT_CELLS: "100", CELLD_READY_FLEET_GATE_MS: "0"}}`, fromConfigMap)
	asStarted := func(l poller.Limits) bool { return l.MaxResidentCells.Is(100) && l.ReadinessGate.Is(false) }
	e := n.serve()
	e.awaitLimits("the first values", asStarted)
	// Kubernetes keeps times in whole seconds.
	time.Sleep(time.Second)
	n.patch("configmap/limits", `{"data": {"CELLD_MAX_RESIDENT_CELLS": "1000", "CELLD_READY_FLEET_GATE_MS": null}}`)

	late := n.serve()
	late.awaitLimits("an unknown cap", func(l poller.Limits) bool { return !l.MaxResidentCells.IsKnown() })
	late.await("chat", `"action":"hold"`)
	e.awaitLimits("the first values", asStarted)

	n.kubectl("delete", "pods", "--all")
	e.awaitLimits("the new values", func(l poller.Limits) bool { return l.MaxResidentCells.Is(1000) && l.ReadinessGate.Is(true) })
}

// testLimitsOnThePod has two nodes whose limit of 4 CPUs is on the pod, and not on its container.
func (c *cluster) testLimitsOnThePod(t *testing.T) {
	n := c.namespace(t, "pod-limits", load{cells: 600, cpuPercent: 150}, testenv.ReadFile(t, "testdata/pod-level-limits.yaml"))
	e := serve(t, c.exporter, quickPolicy+"    targets: {cpuPercent: 70}\n", "--namespace="+n.name)
	e.awaitMetrics(n.series("celld_ready_replicas", "rooms", 2), `celld_utilization_ratio{namespace="pod-limits",signal="cpu",workerapp="rooms"} 0.375`)
	e.await("rooms", `"action":"hold"`)
	n.setLoad(load{cells: 600, cpuPercent: 350})
	e.await("rooms", advises(recommend.ScaleUp, recommend.ReasonCPU), `"recommended":3`)
}
