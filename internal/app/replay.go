package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/internal/report"
)

// Replay runs policies over recorded demand, and compares them.
type Replay struct {
	Trace     string             `placeholder:"FILE" help:"A CSV file of timestamp,value rows. Without it, a fleet's history is replayed."`
	Column    string             `placeholder:"NAME" help:"The trace's column of demand, where it has several."`
	Timezone  string             `placeholder:"ZONE" help:"The zone of the fleet's days and weeks, and of the trace's times that have none (default: the fleet's, or UTC)."`
	DateOrder calendar.DateOrder `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"How to read a date such as 02/03/2026, where the trace does not show it."`
	Decimal   trace.DecimalMark  `placeholder:".|," help:"The trace's decimal mark, where it does not show it."`

	Source  SourceFlags     `embed:""`
	Cluster string          `env:"-" placeholder:"NAME" help:"The fleet's cluster, where two have a fleet of that name."`
	Fleet   string          `placeholder:"NAME" help:"The fleet to take history and settings from: NAME or NAMESPACE/NAME."`
	Period  config.Duration `default:"90d" placeholder:"DURATION" help:"How much of its history to replay (default: ${default})."`

	ConfigFile string             `name:"config.file" placeholder:"FILE" help:"A configuration to take the fleet's settings from. Flags beat it here."`
	Sizing     config.SizingFlags `embed:""`

	Scale         float64 `default:"1" placeholder:"FACTOR" help:"Multiplies the demand (default: ${default})."`
	ApprovalDelay wait    `default:"30m" placeholder:"DURATION" help:"How long advice stands before it is approved; also the lead time, unless one is configured (default: ${default})."`
	WarmUp        wait    `default:"7d" placeholder:"DURATION" help:"The time at the start that is not scored (default: ${default})."`
	Timeline      string  `placeholder:"FILE" help:"Write a CSV row for each minute under --strategy."`
	Output        format  `enum:"text,json,html" default:"text" help:"The format: ${enum}."`
}

// wait is a duration that may be 0.
type wait time.Duration

func (w *wait) UnmarshalText(text []byte) error {
	if d, err := time.ParseDuration(string(text)); err == nil && d == 0 {
		*w = 0
		return nil
	}
	return (*config.Duration)(w).UnmarshalText(text)
}

// Run prints the comparison.
func (c *Replay) Run(ctx context.Context) error {
	demand, opts, err := c.load(ctx)
	if err != nil {
		return Usage(err)
	}
	defaultGOGC(300) // Each minute makes garbage, and little of it lasts.
	file, err := os.Create(cmp.Or(c.Timeline, os.DevNull))
	if err != nil {
		return fmt.Errorf("--timeline: %w", err)
	}
	timeline := bufio.NewWriter(file)
	result := report.NewReplay(demand, &opts, timeline)

	var done atomic.Int64
	began, total := time.Now(), int64(len(replay.Policies()))*int64(demand.End().Sub(demand.Start())/time.Minute)
	opts.Observe = func(policy replay.Policy, m replay.Minute) {
		result.Observe(policy, m)
		if n := done.Add(1); n%(total/10+1) == 0 && time.Since(began) > 2*time.Second {
			fmt.Fprintf(os.Stderr, "replayed %d%%\n", 100*n/total)
		}
	}
	result.Comparison, err = replay.Compare(ctx, demand, opts)
	if err := cmp.Or(timeline.Flush(), file.Close()); err != nil {
		return fmt.Errorf("writing the timeline: %w", err)
	}
	if err != nil {
		return err
	}
	return c.Output.print(result)
}

func (c *Replay) load(ctx context.Context) (*replay.Demand, replay.Options, error) {
	chosen, err := c.settings()
	if err != nil {
		return nil, replay.Options{}, err
	}
	var points []trace.Point
	opts := replay.Options{Settings: chosen.Policy(), Calendar: chosen.Spec(nil).Calendar(), CellCap: chosen.Limits().MaxResidentCells.Or(0)}
	if c.Trace != "" {
		points, err = c.readTrace(opts.Calendar.Location())
	} else {
		points, opts, err = c.readHistory(ctx, chosen)
	}
	if err != nil {
		return nil, opts, err
	}
	opts.ApprovalDelay, opts.WarmUp = time.Duration(c.ApprovalDelay), time.Duration(c.WarmUp)
	opts.Settings.LeadTime = chosen.Autoscaling.LeadTime.Or(max(opts.ApprovalDelay, time.Minute))
	demand, err := replay.NewDemand(points, c.Scale)
	if err != nil {
		return nil, opts, err
	}
	return demand, opts, opts.Check(demand)
}

func (c *Replay) settings() (config.Settings, error) {
	if !(c.Scale > 0) || math.IsInf(c.Scale, 0) {
		return config.Settings{}, fmt.Errorf("--scale must be a number above 0, not %v", c.Scale)
	}
	flags, err := c.Sizing.Settings()
	if err != nil {
		return flags, err
	}
	printWarnings(c.Sizing.Warnings())
	if c.Timezone != "" {
		location, err := calendar.ParseZone(c.Timezone)
		if err != nil {
			return flags, fmt.Errorf("--timezone: %w", err)
		}
		flags.Timezone.Set(location)
	}
	if c.ConfigFile == "" {
		return flags, nil
	}
	file, err := config.Load(config.Flags{ConfigFile: c.ConfigFile})
	if err != nil {
		return flags, err
	}
	printWarnings(file.Warnings)
	var entry config.Entry
	if len(file.Entries) > 0 {
		if entry, err = pickFleet(file.Entries, c.Fleet, func(e config.Entry) fleet.ID { return e.ID }); err != nil {
			return flags, fmt.Errorf("in the configuration, %w", err)
		}
	}
	configured, err := file.Layers(entry).Merge()
	return flags.Over(configured), err
}

func (c *Replay) readTrace(zone *time.Location) ([]trace.Point, error) {
	file, err := os.Open(c.Trace)
	if err != nil {
		return nil, fmt.Errorf("--trace: %w", err)
	}
	defer file.Close()
	if source, err := file.Stat(); err == nil {
		if target, err := os.Stat(c.Timeline); err == nil && os.SameFile(source, target) {
			return nil, errors.New("--timeline would overwrite the trace; give it another file")
		}
	}
	points, err := trace.Read(file, trace.Options{Column: c.Column, Zone: zone, Decimal: c.Decimal, DateOrder: c.DateOrder})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Trace, err)
	}
	return points, nil
}

// readHistory returns the last period of a recorded fleet, with the chosen settings in place of its own.
func (c *Replay) readHistory(ctx context.Context, chosen config.Settings) (points []trace.Point, opts replay.Options, _ error) {
	now, period := time.Now(), time.Duration(c.Period)
	inCluster := func(f *history.Fleet) bool { return c.Cluster == "" || f.Cluster == c.Cluster }
	sources, err := c.Source.open(ctx, fromprom.Options{From: now.Add(-period), To: now, Wanted: inCluster})
	if errors.Is(err, history.ErrNoHistory) {
		return nil, opts, fmt.Errorf("%w, or a --trace", err)
	} else if err != nil {
		return nil, opts, err
	}
	defer sources.close()
	entries, err := history.List(ctx, sources.Merged)
	if err != nil {
		return nil, opts, err
	}
	entries = slices.DeleteFunc(entries, func(entry history.Entry) bool { return !inCluster(&entry.Fleet) })
	f, err := pickFleet(entries, c.Fleet, func(f history.Entry) fleet.ID { return f.ID() })
	if err != nil {
		return nil, opts, fmt.Errorf("in the history, %w", err)
	}
	recorded, err := f.Sources.Period(ctx, f.ID(), f.Seen.Add(-period), f.Seen)
	if err != nil {
		return nil, opts, err
	}
	limits, capacity := chosen.Limits(), &f.Profile.Capacity
	capacity.Cells, capacity.MemoryBytes = limits.MaxResidentCells.Else(capacity.Cells), limits.Threshold().Else(capacity.MemoryBytes)
	if !capacity.Cells.IsKnown() && !capacity.MemoryBytes.IsKnown() {
		return nil, opts, fmt.Errorf("%s has no known limit to replay against; give --max-resident-cells or --memory", f.ID())
	}
	f.Profile.Settings = chosen.Over(config.FromPolicy(f.Settings())).Policy()
	points, opts = replay.Recorded(&f.Fleet, recorded.Samples)
	opts.Calendar.Zone = chosen.Timezone.Or(opts.Calendar.Zone)
	if chosen.Calendar != nil {
		opts.Calendar.Entries = chosen.Calendar
	}
	return points, opts, nil
}

// pickFleet returns the one fleet that has a name, or the only one if name is empty.
func pickFleet[T history.Entry | config.Entry](fleets []T, name string, id func(T) fleet.ID) (found T, err error) {
	var names []string
	for _, f := range fleets {
		names = append(names, fmt.Sprintf("%q", id(f)))
	}
	fleets = slices.DeleteFunc(slices.Clone(fleets), func(f T) bool { return name != "" && !id(f).Matches(name) })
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
