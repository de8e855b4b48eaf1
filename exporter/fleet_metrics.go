package exporter

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// namedNodes bounds the series of a finding about a large fleet. An alert names five, and says if there are more.
const namedNodes = 6

// fleetMetrics is the table of metrics about each fleet. The prefix celld_fleet_
// is out of bounds: operators use it, and autoscalers read it with no job filter.
func fleetMetrics(t table, f *Fleet) {
	r := &f.Recommendation
	load, movable, plan := &r.Load, &r.Assessment.Movable, cmp.Or(f.Observation.Plan, &recommend.Plan{})
	sized, answered := r.Assessment.Size.IsKnown(), load.Answered > 0

	t.single("celld_current_replicas", "The workload's desired count; outside Kubernetes, the nodes listed.", count(onlyIf(sized, r.Current)))
	t.single("celld_ready_replicas", "Ready pods; outside Kubernetes, the nodes that answer.", count(onlyIf(sized, load.Ready)))
	t.single("celld_recommended_replicas", "The advised size; equal to the current one on a hold, and absent when no node answers.",
		count(onlyIf(sized && r.Recommended.IsKnown(), r.Recommended.Or(0))))
	required := t.labelled("celld_required_replicas", "The nodes that each signal needs, before windows, holds and bounds; absent while it abstains.", "signal")
	for _, signal := range r.Signals {
		required.add(count(signal.Required), string(signal.Name))
	}
	t.single("celld_standing_replicas", "The fixed size that would have carried the last 7 days' peak; absent when unknown.", count(f.StandingSize))
	t.single("celld_safe_replicas", "One below the current size while a removal is proved safe, and otherwise the current size.", count(onlyIf(sized, r.SafeSize)))
	t.single("celld_min_replicas", "The smallest size that will be advised.", count(onlyIf(sized, f.Settings.Bound(0, r.Current))))
	t.single("celld_max_replicas", "The largest size that will be advised; absent without a maximum.", count(positive(f.Settings.MaxReplicas)))

	t.labelled("celld_recommendation", "1 for the present advice.", "action", "reason").add(known(1), string(r.Action), string(r.Reason))
	t.info("celld_recommendation_info", "1, with the present advice in words.", "headline", r.Headline)
	t.single("celld_recommendation_urgent", "1 when the need comes from shedding or queueing, even on a hold.", flag(poller.Known(r.Urgent)))
	t.single("celld_recommendation_since_timestamp_seconds", "When the advice began to point the way that it does.", timestamp(r.Since))
	t.info("celld_recommendation_blocked", "1 while something stands in the way of needed capacity; absent otherwise.", "reason",
		string(cmp.Or(r.Blocked, &recommend.Blocked{}).Reason))
	findings := t.labelled("celld_finding", "1 for each open finding.", "code", "severity")
	findingNodes := t.labelled("celld_finding_node_info", "1 for up to six of the nodes that a warning or critical finding is about.", "code", "pod")
	for _, finding := range r.Findings {
		findings.add(known(1), string(finding.Code), string(finding.Severity))
		if finding.Severity == recommend.Info {
			continue
		}
		nodes := slices.Compact(slices.Sorted(slices.Values(finding.Nodes)))
		for _, node := range nodes[:min(len(nodes), namedNodes)] {
			findingNodes.add(known(1), string(finding.Code), node)
		}
	}
	t.info("celld_page_info", "1, with the address of the fleet's page; absent without --web.external-url.", "url", f.PageURL)

	t.single("celld_total_resident_cells", "The sum of celld_resident_cells over the nodes that answered.", count(load.Cells))
	t.single("celld_shedding_nodes", "Nodes that are shedding; absent when no node answers.", count(onlyIf(answered, load.Shedding)))
	t.single("celld_silent_nodes", "Nodes that did not answer the last poll.", known(load.Nodes-load.Answered))
	t.single("celld_queueing_nodes", "Nodes that have cells waiting for room; absent when no node answers.", count(onlyIf(answered, load.Queueing)))
	cells, memory, cpu := string(recommend.ReasonCells), string(recommend.ReasonMemory), string(recommend.ReasonCPU)
	utilization := t.labelled("celld_utilization_ratio", "How full the nodes that answered are, by cells, memory and CPU.", "signal")
	utilization.add(per(load.Cells, float64(load.CellCap.Or(0))*float64(load.Answered)), cells)
	utilization.add(per(load.MemoryBytes, float64(load.Threshold.Or(0))*float64(load.Answered)), memory)
	utilization.add(load.CPU, cpu)
	target := t.labelled("celld_target_utilization_ratio", "The target in force for celld_utilization_ratio.", "signal")
	target.add(per(onlyIf(r.Targets.Cells > 0 && load.CellCap.IsKnown(), r.Targets.Cells), 100), cells)
	target.add(per(onlyIf(r.Targets.Memory > 0 && load.Threshold.IsKnown(), r.Targets.Memory), 100), memory)
	target.add(per(positive(r.Targets.CPU), 100), cpu)
	t.single("celld_latency_p95_seconds", "The fleet's p95 request latency; absent when off, idle or unreadable.", per(f.Observation.Latency.P95, float64(time.Second)))
	t.single("celld_latency_target_seconds", "The target for celld_latency_p95_seconds.", per(positive(r.Targets.Latency), float64(time.Second)))

	t.single("celld_movable_cells", "The cells that advice is sized for: those resident, and the last count of each silent node.", count(movable.Cells))
	t.single("celld_pinned_cells", "Those of celld_movable_cells that hold a WebSocket, which celld can neither evict nor shed.", count(positive(movable.PinnedCells)))
	t.single("celld_movable_memory_bytes", "The memory that advice is sized for, which leaves out each node's baseline.", count(movable.MemoryBytes))
	t.single("celld_baseline_memory_bytes", "The memory that each node uses whatever it holds; absent until it has been measured.", count(positive(movable.BaselineBytes)))
	t.single("celld_movable_cpu_cores", "The CPU that advice is sized for.", per(movable.MilliCPUs, 1000))
	doubts := t.labelled("celld_doubt", "1 for each thing that the last poll showed against a removal.", "code")
	for _, doubt := range slices.Compact(slices.Sorted(slices.Values(r.Assessment.Doubts))) {
		doubts.add(known(1), string(doubt))
	}

	t.single("celld_demand_nodes", "The load in full nodes: cells over the cap or memory over the threshold, whichever is more.", load.Demand())
	t.single("celld_forecast_demand_nodes", "What celld_demand_nodes was forecast to be by now; absent without a forecast.", plan.Expected)
	t.single("celld_forecast_ceiling_nodes", "celld_forecast_demand_nodes with the margin that plans allow for.", plan.Ceiling)
}
