package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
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
	result, err := c.compare(ctx, demand, opts)
	if err != nil {
		return err
	}
	return c.Output.print(result)
}

func (c *Replay) compare(ctx context.Context, demand *replay.Demand, opts replay.Options) (result *replay.Comparison, err error) {
	if c.Timeline != "" {
		file, openErr := os.Create(c.Timeline)
		if openErr != nil {
			return nil, fmt.Errorf("--timeline: %w", openErr)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		opts.Timeline = file
	}
	opts.Progress = func(share float64) { fmt.Fprintf(os.Stderr, "replayed %.0f%%\n", 100*share) }
	return replay.Compare(ctx, demand, opts)
}

func (c *Replay) load(ctx context.Context) (*replay.Demand, replay.Options, error) {
	chosen, err := c.settings()
	if err != nil {
		return nil, replay.Options{}, err
	}
	read := c.fromTrace
	if c.Trace == "" {
		read = c.fromHistory
	}
	in, err := read(ctx, chosen)
	if err != nil {
		return nil, replay.Options{}, err
	}
	in.Settings.LeadTime = chosen.Autoscaling.LeadTime.Or(max(time.Duration(c.ApprovalDelay), time.Minute))
	opts := replay.Options{Settings: in.Settings, Calendar: in.Calendar, CellCap: in.CellCap, ApprovalDelay: time.Duration(c.ApprovalDelay), WarmUp: time.Duration(c.WarmUp)}
	demand, err := replay.NewDemand(in.Points, c.Scale)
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
	configured, err := replay.Configured(file, c.Fleet)
	return flags.Over(configured), err
}

func (c *Replay) fromTrace(_ context.Context, chosen config.Settings) (replay.Input, error) {
	file, err := os.Open(c.Trace)
	if err != nil {
		return replay.Input{}, fmt.Errorf("--trace: %w", err)
	}
	defer file.Close()
	if source, err := file.Stat(); err == nil {
		if target, err := os.Stat(c.Timeline); err == nil && os.SameFile(source, target) {
			return replay.Input{}, errors.New("--timeline would overwrite the trace; give it another file")
		}
	}
	points, err := trace.Read(file, trace.Options{Column: c.Column, Zone: chosen.Timezone.Or(time.UTC), Decimal: c.Decimal, DateOrder: c.DateOrder})
	if err != nil {
		return replay.Input{}, fmt.Errorf("%s: %w", c.Trace, err)
	}
	return replay.FromTrace(points, chosen), nil
}

func (c *Replay) fromHistory(ctx context.Context, chosen config.Settings) (replay.Input, error) {
	now, period := time.Now(), time.Duration(c.Period)
	inCluster := func(f *history.Fleet) bool { return c.Cluster == "" || f.Cluster == c.Cluster }
	sources, err := c.Source.open(ctx, fromprom.Options{From: now.Add(-period), To: now, Wanted: inCluster})
	if errors.Is(err, history.ErrNoHistory) {
		return replay.Input{}, fmt.Errorf("%w, or a --trace", err)
	} else if err != nil {
		return replay.Input{}, err
	}
	defer sources.close()
	entries, err := history.List(ctx, sources.Merged)
	if err != nil {
		return replay.Input{}, err
	}
	entries = slices.DeleteFunc(entries, func(entry history.Entry) bool { return !inCluster(&entry.Fleet) })
	return replay.FromHistory(ctx, entries, c.Fleet, period, chosen)
}
