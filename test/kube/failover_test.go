package kube_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const (
	leading  = `celld_exporter_leader{shard="0"} 1`
	standing = `celld_exporter_leader{shard="0"} 0`
)

// awaitOneLeader waits until one replica exports and the others stand by, and returns them apart.
func awaitOneLeader(t *testing.T, exported string, replicas ...exporter) (leader exporter, standbys []exporter) {
	t.Helper()
	testenv.Eventually(t, func() error {
		leader, standbys = exporter{}, nil
		for _, replica := range replicas {
			metrics := replica.metrics()
			if strings.Contains(metrics, leading) && strings.Contains(metrics, exported) {
				leader = replica
			} else if strings.Contains(metrics, standing) && !strings.Contains(metrics, "celld_state_up") && !strings.Contains(metrics, "celld_current_replicas") {
				standbys = append(standbys, replica)
			}
		}
		if leader.Server == nil || len(standbys) != len(replicas)-1 {
			return fmt.Errorf("%d of %d replicas stand by, and a leader exports: %t", len(standbys), len(replicas), leader.Server != nil)
		}
		return nil
	})
	return leader, standbys
}

// testFailover leaves how long each step may take to internal/discovery/kube's tests, which run in virtual time.
func (c *cluster) testFailover(t *testing.T) {
	n := c.namespace(t, "failover", load{cells: 50}, plain("Deployment", "guarded", 2))
	var replicas []exporter
	for range 3 {
		replica := n.serve("--leader-elect", "--leader-elect.namespace=monitoring")
		replica.await("guarded", `"current":2`)
		replicas = append(replicas, replica)
	}
	exported := n.series("celld_current_replicas", "guarded", 2)
	leader, standbys := awaitOneLeader(t, exported, replicas...)

	leader.Stop(syscall.SIGKILL)
	leader, standbys = awaitOneLeader(t, exported, standbys...)

	holder := func() string {
		return c.run(t, "kubectl", "-n", "monitoring", "get", "lease", "celld-exporter-0", "-o", "jsonpath={.spec.holderIdentity}")
	}
	before := holder()
	// On a busy machine, a prompt exit may come before the API server's answer.
	if code := leader.Stop(syscall.SIGTERM); code != 0 || holder() == before && !strings.Contains(leader.Output(), "could not hand back") {
		t.Errorf("on SIGTERM the leader exited with %d, and the Lease went from %q to %q", code, before, holder())
	}
	awaitOneLeader(t, exported, standbys...)
}

func (c *cluster) testFailedRenewals(t *testing.T) {
	n := c.namespace(t, "renewals", load{})
	kubeconfig := c.install(t, n.name, "renewer", "--set", "replicasPerShard=2,namespaces={renewals},nameOverride=renewer")
	e := serve(t, kubeconfig, "", "--namespace=renewals", "--leader-elect", "--leader-elect.namespace=renewals", "--leader-elect.name=renewer", "--log.level=debug")
	e.awaitMetrics(leading)
	role := n.kubectl("get", "role", "renewer-lease", "-o", "yaml")
	n.kubectl("delete", "role", "renewer-lease")
	e.awaitMetrics(standing)
	e.awaitLog("Failed to renew lease") // client-go's elector has given up by then.
	n.apply(role)
	e.awaitMetrics(leading)
}

func (c *cluster) testShards(t *testing.T) {
	var fleets []string
	for i := range 9 {
		fleets = append(fleets, plain("Deployment", fmt.Sprint("fleet-", i), 1))
	}
	n := c.namespace(t, "shards", load{cells: 50}, fleets...)
	var shards []exporter
	for i := range 3 {
		shards = append(shards, n.serve("--total-shards=3", fmt.Sprint("--shard=", i)))
	}
	testenv.Eventually(t, func() error {
		all := shards[0].metrics() + shards[1].metrics() + shards[2].metrics()
		for i := range fleets {
			if count := strings.Count(all, n.series("celld_ready_replicas", fmt.Sprint("fleet-", i), 1)); count != 1 {
				return fmt.Errorf("fleet-%d is exported %d times", i, count)
			}
		}
		return nil
	})
	for i, shard := range shards {
		wantAll(t, shard.metrics(), "celld_state_up", "celld_exporter_shards 3", fmt.Sprintf(`celld_exporter_leader{shard="%d"} 1`, i))
	}
	// Each shard has a Lease of its own, which the chart's Role names.
	n.serve("--total-shards=3", "--shard=2", "--leader-elect", "--leader-elect.namespace=monitoring").awaitMetrics(`celld_exporter_leader{shard="2"} 1`)
}

func (c *cluster) testOutage(t *testing.T) {
	n := c.namespace(t, "outage", load{cells: 5}, plain("StatefulSet", "idle", 3))
	elect := []string{"--leader-elect", "--leader-elect.namespace=outage", "--kubeconfig=" + c.admin}
	e, leaving := n.serve(elect...), n.serve(append(elect, "--leader-elect.name=other")...)
	e.await("idle", advises(recommend.ScaleDown, recommend.ReasonUnderused))
	e.awaitMetrics(leading)
	leaving.awaitMetrics(leading)

	c.apiServer.Stop(syscall.SIGKILL)
	e.awaitMetrics(`celld_exporter_kubernetes_watch_up{resource="pods"} 0`, n.series("celld_exporter_discovery_stale", "idle", 1))
	e.await("idle", advises(recommend.Hold, recommend.ReasonIncompleteData), "watch on pods is down")
	n.setLoad(load{cells: 6})
	e.awaitMetrics(`celld_resident_cells{namespace="outage",pod="idle-2",workerapp="idle"} 6`)
	if code := leaving.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("with no API server to hand the Lease back to, the exit code is %d", code)
	}
	if result := testenv.Run(t, testenv.Binary(t), "status", "--kubeconfig="+c.exporter); result.Code != 1 || !strings.Contains(result.Stderr, "cannot read the Kubernetes cluster") {
		t.Errorf("status with no API server: %+v", result)
	}
	late := n.serve()

	c.startAPIServer(t)
	e.awaitMetrics(`celld_exporter_kubernetes_watch_up{resource="pods"} 1`, n.series("celld_exporter_discovery_stale", "idle", 0))
	e.await("idle", advises(recommend.ScaleDown, recommend.ReasonUnderused))
	n.kubectl("scale", "statefulset/idle", "--replicas=4")
	e.await("idle", `"current":4`)
	late.await("idle", `"current":4`)
	e.awaitLog("a Kubernetes watch is down")
	e.awaitLog("the Kubernetes watches are back")
}
