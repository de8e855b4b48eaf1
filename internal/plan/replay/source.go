package replay

import (
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// nominalCap stands in for the cap of a fleet that only memory limits.
const nominalCap = 1000

// Recorded returns a fleet's recorded peaks, and the options that describe it. Where memory was the tighter limit, it counts
// as the cells that would fill the same share of a node. If it was so at the peak, its targets are the ones replayed.
func Recorded(f *history.Fleet, samples []fleet.Sample) (points []trace.Point, o Options) {
	capacity := recommend.Capacity{Cells: f.Profile.Capacity.Cells, MemoryBytes: f.Profile.Capacity.MemoryBytes}
	o = Options{Settings: f.Settings(), Calendar: f.Profile.Calendar(), CellCap: capacity.Cells.Or(nominalCap)}
	// Only an HPA that is already there shows whether the cluster can take small steps.
	owner := &f.Profile.Owner
	o.TolerantHPA = owner.Guard.Tolerant || owner.Guard == fleet.Guard{} && owner.Resource != ""
	var peak, peakOfCells float64
	for i := range samples {
		load := samples[i].Movable(capacity)
		// A sample that some node missed throughout is too low to stand for demand.
		if demand, ok := capacity.Fill(load).Get(); ok && samples[i].Complete > 0 {
			points = append(points, trace.Point{Time: samples[i].Start, Value: demand * float64(o.CellCap)})
			peak, peakOfCells = max(peak, demand), max(peakOfCells, capacity.Fill(recommend.Movable{Cells: load.Cells}).Or(0))
		}
	}
	if targets := &o.Settings.Targets; peak > peakOfCells {
		targets.Cells, targets.Peak = targets.Memory, targets.UnderPlan().Memory
	}
	return points, o
}
