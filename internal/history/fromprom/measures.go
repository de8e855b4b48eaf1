package fromprom

import (
	"fmt"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// value is unknown when Prometheus has no series for it.
type value = poller.Optional[float64]

// row is what Prometheus has of one fleet for the span of one sample.
type row struct {
	start time.Time
	// scrapes is the most that any series had, and nodeScrapes is their sum over the nodes.
	scrapes, nodeScrapes float64
	// present counts the nodes that were listed at any time. listed, those at the end, is read only where it may differ.
	present int
	listed  value
	// answered has, for each node that missed a poll, the share that it did answer.
	answered []float64
	// shedding has, for each node that did so, the share of the time.
	shedding []float64
	restarts value
	// copiesDiffer is true if two series of one node are far apart.
	copiesDiffer bool

	cells, memory, cores peak
	descriptors          value
	limits

	// The rest comes only from this exporter.
	size, minimum, maximum, staleScrapes, slow, latencyTarget        value
	mostQueueing, meanQueueing                                       value
	targets                                                          map[string]float64
	movableCells, pinnedCells, movableMemory, baseline, movableCores value
	doubtScrapes                                                     map[string]float64
	findings                                                         []recommend.Finding
	action                                                           recommend.Action
	reason                                                           recommend.Reason
	since, recommended, required, urgent                             value
}

// limits seldom change, and so are read only every few hours.
type limits struct {
	cellCap, threshold, coreLimit, descriptorLimit, nodeMemory, routers value
	// unreported counts the nodes that were up, and whose cells Prometheus did not keep.
	unreported value
}

// membersChanged reports that some node was listed for only a part of the span. One scrape fewer is only drift.
func (r *row) membersChanged() bool { return r.scrapes*float64(r.present)-r.nodeScrapes > 1 }

func (r *row) end() time.Time { return r.start.Add(fleet.SampleWidth) }

// fromExporter reports whether this exporter watched the fleet in the span.
func (r *row) fromExporter() bool { return r.urgent.IsKnown() }

// assessed reports whether the row has the policy's own assessment.
func (r *row) assessed() bool { return r.movableCells.IsKnown() }

// peak follows a fleet's total from scrape to scrape.
type peak struct {
	highest value
	at      time.Time
	sum     float64
	points  int
}

func (k *peak) add(p point) {
	if p.value > k.highest.Or(-1) {
		k.highest, k.at = poller.Known(p.value), p.end
	}
	k.sum += p.value
	k.points++
}

// measure is a query, and where its values go in each row.
type measure struct {
	query string
	set   func(*row, point)
}

func one(query string, field func(*row) *value) measure {
	return measure{query, func(r *row, p point) { *field(r) = poller.Known(p.value) }}
}

func (f *series) highest(selection string, by ...string) string {
	return "max by (" + strings.Join(by, ", ") + ") (" + f.all(selection) + ")"
}

func (f *series) lowest(selection string) string { return "min(" + f.all(selection) + ")" }
func (f *series) total(selection string) string  { return "sum(" + f.perNode(selection) + ")" }

// limitMeasures set the fields of [limits].
func (f *series) limitMeasures() []measure {
	// The operator does not export the cap, but divides by it.
	cellCap := fmt.Sprintf("round(%s / (%s > 0))", latest(cellsMetric), latest("celld_resident_cell_utilization"))
	if f.hasExporter {
		cellCap = last("celld_max_resident_cells") + " > 0 or " + cellCap
	}
	up, reporting := f.perNode(over("max", upMetric)), f.perNode(last(cellsMetric))
	measures := []measure{
		one(f.lowest(cellCap), func(r *row) *value { return &r.cellCap }),
		one("count("+up+" > 0 unless "+reporting+")", func(r *row) *value { return &r.unreported }),
	}
	if !f.hasExporter {
		return measures
	}
	routers := last("celld_max_resident_cells") + " == 0"
	ofHosts := func(metric string) string { return f.lowest(last(metric) + " unless " + routers) }
	return append(measures,
		one(ofHosts("celld_pressure_threshold_bytes"), func(r *row) *value { return &r.threshold }),
		one(ofHosts("celld_limit_memory_bytes"), func(r *row) *value { return &r.nodeMemory }),
		one(ofHosts("celld_limit_cpu_cores"), func(r *row) *value { return &r.coreLimit }),
		one(ofHosts("celld_max_fds"), func(r *row) *value { return &r.descriptorLimit }),
		one("count("+f.perNode(routers)+")", func(r *row) *value { return &r.routers }),
	)
}

// spanMeasures are read for every row.
func (f *series) spanMeasures() []measure {
	// These need only the operator's series, which this exporter has too.
	measures := []measure{
		{f.perNode(over("avg", upMetric)) + " < 1", func(r *row, p point) { r.answered = append(r.answered, p.value) }},
		{f.perNode(over("avg", "celld_shedding")) + " > 0", func(r *row, p point) { r.shedding = append(r.shedding, p.value) }},
		one(f.total(over("max", "celld_container_restarts")), func(r *row) *value { return &r.restarts }),
	}
	if !f.hasExporter {
		return measures
	}
	most := func(metric string) string { return f.highest(over("max", metric)) }
	// The peak of movable memory goes with the lowest baseline, which is none if that was measured only during the span.
	baseline := fmt.Sprintf("%s and %s >= %s", over("min", "celld_baseline_memory_bytes"),
		over("count", "celld_baseline_memory_bytes"), over("count", "celld_movable_memory_bytes"))
	return append(measures, []measure{
		one(f.total(over("max", "celld_open_fds")), func(r *row) *value { return &r.descriptors }),
		one(f.highest(last("celld_current_replicas")), func(r *row) *value { return &r.size }),
		one(f.highest(last("celld_min_replicas")), func(r *row) *value { return &r.minimum }),
		one(f.highest(last("celld_max_replicas")), func(r *row) *value { return &r.maximum }),
		one(f.highest(over("sum", "celld_exporter_discovery_stale")), func(r *row) *value { return &r.staleScrapes }),
		one(most("celld_queueing_nodes"), func(r *row) *value { return &r.mostQueueing }),
		one(f.highest(over("avg", "celld_queueing_nodes")), func(r *row) *value { return &r.meanQueueing }),
		one(f.highest(last("celld_latency_target_seconds")), func(r *row) *value { return &r.latencyTarget }),
		one(f.highest(over("avg", "celld_latency_p95_seconds")+" > bool "+last("celld_latency_target_seconds")),
			func(r *row) *value { return &r.slow }),
		{f.highest(last("celld_target_utilization_ratio"), "signal"), func(r *row, p point) { r.targets[p.label("signal")] = p.value }},

		one(most("celld_movable_cells"), func(r *row) *value { return &r.movableCells }),
		one(most("celld_pinned_cells"), func(r *row) *value { return &r.pinnedCells }),
		one(most("celld_movable_memory_bytes"), func(r *row) *value { return &r.movableMemory }),
		one(f.highest(baseline), func(r *row) *value { return &r.baseline }),
		one(most("celld_movable_cpu_cores"), func(r *row) *value { return &r.movableCores }),
		{f.highest(over("count", "celld_doubt"), "code"), func(r *row, p point) { r.doubtScrapes[p.label("code")] = p.value }},

		one(most(exporterMetric), func(r *row) *value { return &r.urgent }),
		one(f.highest(latest("celld_recommendation_since_timestamp_seconds")), func(r *row) *value { return &r.since }),
		one(f.highest(latest("celld_recommended_replicas")), func(r *row) *value { return &r.recommended }),
		one(f.highest(latest("celld_required_replicas")), func(r *row) *value { return &r.required }),
		{f.highest(latest("celld_recommendation"), "action", "reason"), func(r *row, p point) {
			if r.action != recommend.ScaleUp { // Where replicas differ, advice up stands.
				r.action, r.reason = recommend.Action(p.label("action")), recommend.Reason(p.label("reason"))
			}
		}},
		{f.highest(latest("celld_finding"), "code", "severity"), func(r *row, p point) {
			r.findings = append(r.findings, recommend.Finding{Code: recommend.Code(p.label("code")), Severity: recommend.Severity(p.label("severity"))})
		}},
	}...)
}

// peakMeasures are read at every step of about one scrape, since the sum of each node's own peak
// would count a cell twice when it moves. Each step looks at all of its scrapes, so none is missed.
// In this exporter's total, a silent node's last count stands in for it.
func (f *series) peakMeasures(step time.Duration) (ofTotal measure, ofNodes []measure) {
	most := func(metric string) string { return within(step, "max", metric) }
	addCells := func(r *row, p point) { r.cells.add(p) }
	// This is the figure that celld compares with its threshold, as nearly as the series allow.
	inUse := most("celld_in_use_bytes")
	memory := fmt.Sprintf("%s + clamp_min(%s - %s, 0) or %s", inUse, most("celld_cgroup_working_set_bytes"), most("celld_rss_bytes"), inUse)
	return measure{f.highest(most("celld_movable_cells")), addCells}, []measure{
		{f.total(most(cellsMetric)), addCells},
		{f.total(memory), func(r *row, p point) { r.memory.add(p) }},
		{f.total(most("celld_cpu_usage_cores")), func(r *row, p point) { r.cores.add(p) }},
	}
}
