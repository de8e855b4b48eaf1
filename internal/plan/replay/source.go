package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Input is demand to replay, with the fleet to replay it on.
type Input struct {
	Points   []trace.Point
	CellCap  uint64
	Settings recommend.Settings
	Calendar calendar.Calendar
}

// FromTrace returns the input of a trace, on a fleet with the chosen settings.
func FromTrace(points []trace.Point, chosen config.Settings) Input {
	return Input{points, chosen.Limits().MaxResidentCells.Or(0), chosen.Policy(), chosen.Spec(nil).Calendar()}
}

// FromHistory returns the last period of a recorded fleet, with the chosen
// settings in place of its own. name may be empty if there is only one.
func FromHistory(ctx context.Context, fleets []history.Entry, name string, period time.Duration, chosen config.Settings) (Input, error) {
	f, err := pick(fleets, name, func(f history.Entry) fleet.ID { return f.ID() })
	if err != nil {
		return Input{}, fmt.Errorf("in the history, %w", err)
	}
	recorded, err := f.Sources.Period(ctx, f.ID(), f.Seen.Add(-period), f.Seen)
	if err != nil {
		return Input{}, err
	}
	cellCap, threshold := chosen.Limits().MaxResidentCells.Else(f.Profile.Capacity.Cells), chosen.Limits().Threshold().Else(f.Profile.Capacity.MemoryBytes)
	if !cellCap.IsKnown() && !threshold.IsKnown() {
		return Input{}, fmt.Errorf("%s has no known limit to replay against; give --max-resident-cells or --memory", f.ID())
	}
	in := Recorded(recorded.Samples, chosen.Over(config.FromPolicy(f.Settings())).Policy(), cellCap, threshold)
	in.Calendar = f.Profile.Calendar()
	in.Calendar.Zone = chosen.Timezone.Or(in.Calendar.Zone)
	if chosen.Calendar != nil {
		in.Calendar.Entries = chosen.Calendar
	}
	return in, nil
}

// nominalCap stands in for the cap of a fleet that only memory limits.
const nominalCap = 1000

// Recorded returns the input of a fleet's recorded peaks. Where memory was the tighter limit, it counts as
// the cells that would fill the same share of a node. If it was so at the peak, its targets are the ones replayed.
func Recorded(samples []fleet.Sample, settings recommend.Settings, cellCap, threshold poller.Optional[uint64]) Input {
	in := Input{CellCap: cellCap.Or(nominalCap), Settings: settings}
	capacity := recommend.Capacity{Cells: cellCap, MemoryBytes: threshold}
	var peak, peakOfCells float64
	for i := range samples {
		load := samples[i].Movable(capacity)
		// A sample that some node missed throughout is too low to stand for demand.
		if demand, ok := capacity.Fill(load).Get(); ok && samples[i].Complete > 0 {
			in.Points = append(in.Points, trace.Point{Time: samples[i].Start, Value: demand * float64(in.CellCap)})
			peak, peakOfCells = max(peak, demand), max(peakOfCells, capacity.Fill(recommend.Movable{Cells: load.Cells}).Or(0))
		}
	}
	if targets := &in.Settings.Targets; peak > peakOfCells {
		targets.Cells, targets.Peak = targets.Memory, targets.UnderPlan().Memory
	}
	return in
}

// Configured returns what a configuration says of a fleet. With no fleets in it, that is its defaults.
func Configured(c *config.Config, name string) (config.Settings, error) {
	var entry config.Entry
	if len(c.Entries) > 0 {
		var err error
		if entry, err = pick(c.Entries, name, func(e config.Entry) fleet.ID { return e.ID }); err != nil {
			return config.Settings{}, fmt.Errorf("in the configuration, %w", err)
		}
	}
	return c.Layers(entry).Merge()
}

// pick returns the one fleet that has a name, or the only one if name is empty.
func pick[T history.Entry | config.Entry](fleets []T, name string, id func(T) fleet.ID) (found T, err error) {
	var names []string
	for _, f := range fleets {
		names = append(names, fmt.Sprintf("%q", id(f)))
	}
	fleets = slices.DeleteFunc(slices.Clone(fleets), func(f T) bool { return name != "" && id(f).Name != name && id(f).String() != name })
	switch {
	case len(names) == 0:
		return found, errors.New("there is no fleet")
	case len(fleets) > 1 && id(fleets[0]) == id(fleets[len(fleets)-1]):
		return found, fmt.Errorf("several clusters have a fleet %s; choose one with --cluster", id(fleets[0]))
	case len(fleets) != 1:
		return found, fmt.Errorf("--fleet must name one of %s", strings.Join(names, ", "))
	}
	return fleets[0], nil
}
