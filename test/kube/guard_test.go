package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
)

func machine(name, pool, memory string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {pool: %s}},
  status: {allocatable: {memory: %s}, conditions: [{type: Ready, status: "True"}]}}`, name, pool, memory)
}

func blocked(reason recommend.BlockedReason, detail string) string {
	return fmt.Sprintf(`"blocked":{"reason":%q,"detail":"%s`, reason, detail)
}

const unblocked = `"blocked":null`

func (c *cluster) testRoom(t *testing.T) {
	// The fleet with no stated memory is measured at 2 GiB a node.
	unsized := strings.Replace(plain("Deployment", "unsized", 2, "nodeSelector: {pool: small}"), "resources: {limits: {memory: 8Gi}}", "", 1)
	n := c.namespace(t, "room", load{cells: 50, memoryMiB: 2048, shedding: true},
		machine("roomy", "others", "1Ti"), machine("worker-3", "celld", "16Gi"), machine("worker-4", "small", "1Gi"),
		plain("StatefulSet", "sized", 2, "nodeSelector: {pool: celld}"), unsized)
	c.namespace(t, "neighbour", load{},
		`{apiVersion: v1, kind: Pod, metadata: {name: database}, spec: {nodeName: worker-3, containers: [{name: db, image: db, resources: {requests: {memory: 15974Mi}}}]}}`)
	e := serve(t, c.exporter, "")
	up := advises(recommend.ScaleUp, recommend.ReasonShedding)
	e.await("sized", up, blocked(recommend.BlockedNoRoom, `no machine has 8 GiB free; the most is 0.4 GiB, on worker-3; a cluster autoscaler may still make room"`))
	e.awaitMetrics(`celld_recommendation_blocked{namespace="room",reason="no_room",workerapp="sized"} 1`)
	e.await("unsized", up, blocked(recommend.BlockedNoRoom, "no machine has 2 GiB free; the most is 1 GiB, on worker-4"))

	n.apply(machine("worker-5", "celld", "16Gi"))
	e.await("sized", up, unblocked)
	n.patch("node/worker-5", `{"status": {"conditions": [{"type": "Ready", "status": "True"}, {"type": "DiskPressure", "status": "True"}]}}`, "--subresource=status")
	e.await("sized", up, blocked(recommend.BlockedDiskPressure, ""), "worker-5")
	n.kubectl("cordon", "worker-5")
	e.await("sized", up, blocked(recommend.BlockedNoRoom, "no machine has 8 GiB free"))
	c.run(t, "kubectl", "-n", "neighbour", "delete", "pod", "database", "--force")
	e.await("sized", up, unblocked)
}

func (c *cluster) testRefusals(t *testing.T) {
	n := c.namespace(t, "refusals", load{cells: 50, shedding: true}, machine("spacious", "others", "1Ti"),
		plain("StatefulSet", "set", 2), plain("Deployment", "deployment", 2))
	e := n.serve()
	up, names := advises(recommend.ScaleUp, recommend.ReasonShedding), []string{"set", "deployment"}
	for _, name := range names {
		e.await(name, up, `"recommended":4`, unblocked)
	}

	n.kubectl("create", "quota", "team", "--hard=limits.memory=36Gi")
	for _, name := range names {
		e.await(name, up, blocked(recommend.BlockedQuota, "ResourceQuota team has used 32Gi of its 36Gi limits.memory, and one more pod takes 8Gi"))
	}
	n.kubectl("scale", "statefulset/set", "deployment/deployment", "--replicas=3")
	// The first daemon now waits for the new nodes, and this one has not seen the resize.
	e = n.serve()
	for _, name := range names {
		e.await(name, up, blocked(recommend.BlockedQuota, ""), "exceeded quota: team")
	}

	c.run(t, "kubectl", "label", "namespace", n.name, "pod-security.kubernetes.io/enforce=restricted")
	n.kubectl("delete", "quota", "team")
	// A change to a StatefulSet makes its controller try again at once.
	n.kubectl("annotate", "statefulset/set", "example.com/attempt=2")
	e.await("set", up, blocked(recommend.BlockedScaleFailed, ""), "violates PodSecurity")

	n.kubectl("scale", "statefulset/set", "deployment/deployment", "--replicas=2")
	for _, name := range names {
		e.await(name, up, unblocked)
	}
}
