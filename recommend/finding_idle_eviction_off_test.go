package recommend_test

import (
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func TestIdleEvictionOffIsAWarningAtAnyLoad(t *testing.T) {
	for _, demand := range []float64{0, 30, 1500, 5000} {
		fleet := soundFleet(3)
		fleet.Celld.KeepIdle, fleet.App.Demand = true, sim.Flat(demand)
		p := examine(t, "idle_eviction_off", fleet)
		p.once(recommend.Warning, "all 3 nodes", "CELLD_IDLE_EVICT_S=300", "restart")
		p.stays(time.Hour, recommend.Warning)
		p.restartWith(func(c *sim.Celld) { c.KeepIdle = false })
		p.clears(2 * time.Minute)
	}
}

func TestIdleEvictionOffDoesNotMatterOnARouter(t *testing.T) {
	p := examine(t, "idle_eviction_off", soundFleet(2))
	p.amendNodes(func(n *poller.Node) {
		n.Limits = poller.Limits{MaxResidentCells: poller.Known[uint64](0), IdleEviction: poller.Known(false)}
	})
	p.once("")
}

func TestIdleEvictionOffIsAWarningOnlyWhereItCanBeMended(t *testing.T) {
	fleet := soundFleet(2)
	fleet.Celld.KeepIdle = true
	p := examine(t, "idle_eviction_off", fleet)
	under := func(owner recommend.Owner) { p.Amend = func(obs *recommend.Observation) { obs.Workload.Owner = owner } }
	for _, resource := range []string{"workerapps.celld-operator.io", "tenants.celld-operator.io", "celldfleets.platform.celld.dev"} {
		under(recommend.Owner{Resource: resource + "/chat"})
		p.once(recommend.Info, "has no field for idle eviction", "judge the load by latency")
	}
	under(recommend.Owner{Resource: "celldfleets.celld.eric.dev/chat", Namespace: "prod"})
	p.once(recommend.Warning, `kubectl -n prod patch celldfleets.celld.eric.dev/chat --type=merge -p '{"spec":{"execution":{"idleEvictSeconds":300}}}'`)
	under(recommend.Owner{Resource: "statefulsets.apps/chat", ManagedBy: "Argo CD", Scripted: []string{"CELLD_IDLE_EVICT_S"}})
	p.once(recommend.Warning, "container's command", "source of Argo CD")
	p.Amend = func(obs *recommend.Observation) { obs.Workload.LimitsFixed = true }
	p.once(recommend.Info, "refuses any change")
}
