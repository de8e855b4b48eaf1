package exporter

import (
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// fleetMetrics is the table of metrics about each fleet. The prefix celld_fleet_
// is out of bounds: operators use it, and autoscalers read it with no job filter.
func fleetMetrics() []metric[Fleet] {
	return []metric[Fleet]{
		single("celld_current_replicas", "The workload's desired count; outside Kubernetes, the nodes listed.",
			func(f *Fleet) value { return f.size(f.Recommendation.Current) }),
		single("celld_ready_replicas", "Ready pods; outside Kubernetes, the nodes that answer.",
			func(f *Fleet) value { return f.size(f.Recommendation.Load.Ready) }),
		single("celld_recommended_replicas", "The advised size; equal to the current one on a hold, and absent when no node answers.",
			func(f *Fleet) value {
				if nodes, ok := f.Recommendation.Recommended.Get(); ok {
					return f.size(nodes)
				}
				return value{}
			}),
		labelled("celld_required_replicas", "The nodes that each signal needs, before windows, holds and bounds; absent while it abstains.",
			[]string{"signal"}, requiredReplicas),
		single("celld_standing_replicas", "The fixed size that would have carried the last 7 days' peak; absent when unknown.",
			func(f *Fleet) value { return count(f.StandingSize) }),
		single("celld_safe_replicas", "One below the current size while a removal is proved safe, and otherwise the current size.",
			func(f *Fleet) value { return f.size(f.Recommendation.SafeSize) }),
		single("celld_min_replicas", "The smallest size that will be advised.",
			func(f *Fleet) value { return f.size(f.Settings.Bound(0, f.Recommendation.Current)) }),
		single("celld_max_replicas", "The largest size that will be advised; absent without a maximum.",
			func(f *Fleet) value { return count(positive(f.Settings.MaxReplicas)) }),

		labelled("celld_recommendation", "1 for the present advice.", []string{"action", "reason"},
			func(f *Fleet, series emitter) {
				series(1, string(f.Recommendation.Action), string(f.Recommendation.Reason))
			}),
		info("celld_recommendation_info", "1, with the present advice in words.", "headline",
			func(f *Fleet) string { return f.Recommendation.Headline }),
		single("celld_recommendation_urgent", "1 when the need comes from shedding or queueing, even on a hold.",
			func(f *Fleet) value { return flag(poller.Known(f.Recommendation.Urgent)) }),
		single("celld_recommendation_since_timestamp_seconds", "When the advice began to point the way that it does.",
			func(f *Fleet) value { return timestamp(f.Recommendation.Since) }),
		labelled("celld_recommendation_blocked", "1 while something stands in the way of needed capacity; absent otherwise.", []string{"reason"},
			func(f *Fleet, series emitter) {
				if blocked := f.Recommendation.Blocked; blocked != nil {
					series(1, string(blocked.Reason))
				}
			}),
		labelled("celld_finding", "1 for each open finding.", []string{"code", "severity"},
			func(f *Fleet, series emitter) {
				for _, finding := range f.Recommendation.Findings {
					series(1, string(finding.Code), string(finding.Severity))
				}
			}),
		labelled("celld_finding_node_info", "1 for up to six of the nodes that a warning or critical finding is about.",
			[]string{"code", "pod"}, findingNodes),
		info("celld_page_info", "1, with the address of the fleet's page; absent without --web.external-url.", "url",
			func(f *Fleet) string { return f.PageURL }),

		single("celld_total_resident_cells", "The sum of celld_resident_cells over the nodes that answered.",
			func(f *Fleet) value { return count(f.Recommendation.Load.Cells) }),
		single("celld_shedding_nodes", "Nodes that are shedding; absent when no node answers.",
			func(f *Fleet) value { return f.ofAnswering(f.Recommendation.Load.Shedding) }),
		single("celld_silent_nodes", "Nodes that did not answer the last poll.",
			func(f *Fleet) value {
				return poller.Known(float64(f.Recommendation.Load.Nodes - f.Recommendation.Load.Answered))
			}),
		single("celld_queueing_nodes", "Nodes that have cells waiting for room; absent when no node answers.",
			func(f *Fleet) value { return f.ofAnswering(f.Recommendation.Load.Queueing) }),
		labelled("celld_utilization_ratio", "How full the nodes that answered are, by cells, memory and CPU.",
			[]string{"signal"}, utilization),
		labelled("celld_target_utilization_ratio", "The target in force for celld_utilization_ratio.",
			[]string{"signal"}, targetUtilization),
		single("celld_latency_p95_seconds", "The fleet's p95 request latency; absent when off, idle or unreadable.",
			func(f *Fleet) value { return per(f.Observation.Latency.P95, float64(time.Second)) }),
		single("celld_latency_target_seconds", "The target for celld_latency_p95_seconds.",
			func(f *Fleet) value { return per(positive(f.Recommendation.Targets.Latency), float64(time.Second)) }),

		single("celld_movable_cells", "The cells that advice is sized for: those resident, and the last count of each silent node.",
			func(f *Fleet) value { return count(f.Recommendation.Assessment.Movable.Cells) }),
		single("celld_pinned_cells", "Those of celld_movable_cells that hold a WebSocket, which celld can neither evict nor shed.",
			func(f *Fleet) value { return count(positive(f.Recommendation.Assessment.Movable.PinnedCells)) }),
		single("celld_movable_memory_bytes", "The memory that advice is sized for, which leaves out each node's baseline.",
			func(f *Fleet) value { return count(f.Recommendation.Assessment.Movable.MemoryBytes) }),
		single("celld_baseline_memory_bytes", "The memory that each node uses whatever it holds; absent until it has been measured.",
			func(f *Fleet) value { return count(positive(f.Recommendation.Assessment.Movable.BaselineBytes)) }),
		single("celld_movable_cpu_cores", "The CPU that advice is sized for.",
			func(f *Fleet) value { return per(f.Recommendation.Assessment.Movable.MilliCPUs, 1000) }),
		labelled("celld_doubt", "1 for each thing that the last poll showed against a removal.", []string{"code"},
			func(f *Fleet, series emitter) {
				for _, doubt := range slices.Compact(slices.Sorted(slices.Values(f.Recommendation.Assessment.Doubts))) {
					series(1, string(doubt))
				}
			}),

		single("celld_demand_nodes", "The load in full nodes: cells over the cap or memory over the threshold, whichever is more.",
			func(f *Fleet) value { return f.Recommendation.Load.Demand() }),
		single("celld_forecast_demand_nodes", "What celld_demand_nodes was forecast to be by now; absent without a forecast.",
			func(f *Fleet) value { return f.plan().Expected }),
		single("celld_forecast_ceiling_nodes", "celld_forecast_demand_nodes with the margin that plans allow for.",
			func(f *Fleet) value { return f.plan().Ceiling }),
	}
}

// size is a count of nodes that means nothing while the fleet's size is unknown.
func (f *Fleet) size(n int) value {
	if !f.Recommendation.Assessment.Size.IsKnown() {
		return value{}
	}
	return poller.Known(float64(n))
}

// ofAnswering is a count among the nodes that answered, which is unknown if none did.
func (f *Fleet) ofAnswering(n int) value {
	if f.Recommendation.Load.Answered == 0 {
		return value{}
	}
	return poller.Known(float64(n))
}

func (f *Fleet) plan() recommend.Plan {
	if f.Observation.Plan == nil {
		return recommend.Plan{}
	}
	return *f.Observation.Plan
}

func requiredReplicas(f *Fleet, series emitter) {
	for _, signal := range f.Recommendation.Signals {
		if nodes, ok := signal.Required.Get(); ok {
			series(float64(nodes), string(signal.Name))
		}
	}
}

// namedNodes bounds the series of a finding about a large fleet. An alert names five, and says if there are more.
const namedNodes = 6

func findingNodes(f *Fleet, series emitter) {
	for _, finding := range f.Recommendation.Findings {
		if finding.Severity == recommend.Info {
			continue
		}
		nodes := slices.Compact(slices.Sorted(slices.Values(finding.Nodes)))
		for _, node := range nodes[:min(len(nodes), namedNodes)] {
			series(1, string(finding.Code), node)
		}
	}
}

func utilization(f *Fleet, series emitter) {
	load := f.Recommendation.Load
	share := func(signal recommend.Reason, ratio value) {
		if v, ok := ratio.Get(); ok {
			series(v, string(signal))
		}
	}
	share(recommend.ReasonCells, per(load.Cells, float64(load.CellCap.Or(0))*float64(load.Answered)))
	share(recommend.ReasonMemory, per(load.MemoryBytes, float64(load.Threshold.Or(0))*float64(load.Answered)))
	share(recommend.ReasonCPU, load.CPU)
}

func targetUtilization(f *Fleet, series emitter) {
	load, targets := f.Recommendation.Load, f.Recommendation.Targets
	target := func(signal recommend.Reason, percent recommend.Percent, applies bool) {
		if applies && percent > 0 {
			series(float64(percent)/100, string(signal))
		}
	}
	target(recommend.ReasonCells, targets.Cells, load.CellCap.IsKnown())
	target(recommend.ReasonMemory, targets.Memory, load.Threshold.IsKnown())
	target(recommend.ReasonCPU, targets.CPU, true)
}
