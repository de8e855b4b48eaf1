package replay

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// longestTrace bounds the time and memory that a replay can take.
	longestTrace = 3 * 366 * day
)

// Demand is the cells that want to be resident, minute by minute.
type Demand struct {
	start time.Time
	cells []int32
	// longestGap is the longest time between two of the points that it was made from.
	longestGap time.Duration
}

// NewDemand interpolates points, which are in order of time, and multiplies them by scale.
func NewDemand(points []trace.Point, scale float64) (*Demand, error) {
	if len(points) < 2 {
		return nil, errors.New("there is too little to replay: it takes two samples of history, five minutes apart, that every node answered")
	}
	first, last := points[0].Time.UTC(), points[len(points)-1].Time.UTC()
	if last.Sub(first) > longestTrace {
		return nil, fmt.Errorf("the trace runs from %s to %s, which is over the limit of three years; is one of its times wrong?",
			first.Format(time.RFC3339), last.Format(time.RFC3339))
	}
	d := &Demand{start: first.Truncate(time.Minute)}
	d.cells = make([]int32, last.Sub(d.start)/time.Minute+1)
	next := 1
	for i := range d.cells {
		at := d.at(i)
		for points[next].Time.Before(at) {
			next++
		}
		a, b := points[next-1], points[next]
		gap := b.Time.Sub(a.Time)
		cells := math.Round(scale * (a.Value + (b.Value-a.Value)*float64(max(at.Sub(a.Time), 0))/float64(gap)))
		if !(cells <= math.MaxInt32) {
			return nil, fmt.Errorf("demand at %s is %.4g cells, which is more than any fleet holds; lower --scale", at.Format(time.RFC3339), cells)
		}
		d.cells[i], d.longestGap = int32(cells), max(d.longestGap, gap)
	}
	return d, nil
}

func (d *Demand) at(minute int) time.Time { return d.start.Add(time.Duration(minute) * time.Minute) }

// Start returns the first minute.
func (d *Demand) Start() time.Time { return d.start }

// End returns the end of the last minute.
func (d *Demand) End() time.Time { return d.at(len(d.cells)) }

// split returns the demand before a time as history would have recorded it, and the demand from then on.
func (d *Demand) split(at time.Time) ([]fleet.Sample, *Demand) {
	const width = int(fleet.SampleWidth / time.Minute)
	cut := min(max(int(at.Sub(d.start)/time.Minute), 0), len(d.cells))
	samples := make([]fleet.Sample, cut/width)
	for i := range samples {
		peak := slices.Max(d.cells[i*width:][:width])
		samples[i] = fleet.Sample{Start: d.at(i * width), Complete: fleet.SampleWidth, PeakCells: poller.Known(uint64(peak))}
	}
	return samples, &Demand{d.at(cut), d.cells[cut:], d.longestGap}
}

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
