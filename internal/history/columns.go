package history

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// column is one field of a [fleet.Sample], stored as a whole number under a name.
// A field that is zero or unknown must be stored as 0, which is what a block that lacks the column gives.
type column struct {
	name string
	get  func(*fleet.Sample) uint64
	set  func(*fleet.Sample, uint64)
}

// columns are all that is stored of a sample, apart from its doubts. A new one
// needs no migration: older blocks lack it, and older releases skip it. A name
// never changes its meaning. Those that change most come first, which keeps blocks small.
var columns = []column{
	{
		"start", func(s *fleet.Sample) uint64 { return uint64(s.Start.Unix()) },
		func(s *fleet.Sample, n uint64) { s.Start = time.Unix(int64(n), 0).UTC() },
	},
	optional("peak_cells", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.PeakCells }),
	{peakAtColumn, peakOffset, setPeakOffset},
	decimal("mean_cells_x100", 100, func(s *fleet.Sample) *float64 { return &s.MeanCells }),
	optional("peak_memory_bytes", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.PeakMemory }),
	optional("movable_cells", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Peak.Cells }),
	optional("movable_memory_bytes", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Peak.MemoryBytes }),
	optional("peak_cpu_x1000", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.PeakCPU }),
	optional("movable_millicpus", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Peak.MilliCPUs }),
	optional("movable_descriptors", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Peak.Descriptors }),
	whole("pinned_cells", func(s *fleet.Sample) *uint64 { return &s.Peak.PinnedCells }),
	whole("baseline_bytes", func(s *fleet.Sample) *uint64 { return &s.Peak.BaselineBytes }),
	duration("observed_ms", func(s *fleet.Sample) *time.Duration { return &s.Observed }),
	duration("complete_ms", func(s *fleet.Sample) *time.Duration { return &s.Complete }),
	decimal("mean_size_x10000", 10000, func(s *fleet.Sample) *float64 { return &s.MeanSize }),
	whole("size", func(s *fleet.Sample) *int { return &s.Size }),
	optional("advised", func(s *fleet.Sample) *poller.Optional[int] { return &s.Advised }),
	duration("in_doubt_ms", func(s *fleet.Sample) *time.Duration { return &s.InDoubt }),
	duration("shedding_ms", func(s *fleet.Sample) *time.Duration { return &s.Shedding }),
	duration("queueing_ms", func(s *fleet.Sample) *time.Duration { return &s.Queueing }),
	duration("slow_ms", func(s *fleet.Sample) *time.Duration { return &s.Slow }),
	duration("unread_ms", func(s *fleet.Sample) *time.Duration { return &s.Unread }),
	whole("strained_size", func(s *fleet.Sample) *int { return &s.StrainedSize }),
	whole("nodes_shedding", func(s *fleet.Sample) *int { return &s.Harm.Shedding }),
	whole("nodes_queueing", func(s *fleet.Sample) *int { return &s.Harm.Queueing }),
	flag("slow", func(s *fleet.Sample) *bool { return &s.Harm.Slow }),
	optional("cell_cap", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Limits.Cells }),
	optional("threshold_bytes", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Limits.MemoryBytes }),
	optional("millicpu_limit", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Limits.MilliCPUs }),
	optional("descriptor_limit", func(s *fleet.Sample) *poller.Optional[uint64] { return &s.Limits.Descriptors }),
	whole("routers", func(s *fleet.Sample) *int { return &s.Limits.Routers }),
	whole("dead", func(s *fleet.Sample) *int { return &s.Limits.Dead }),
	flag("size_unknown", func(s *fleet.Sample) *bool { return &s.SizeUnknown }),
	flag("assessed", func(s *fleet.Sample) *bool { return &s.Assessed }),
	whole("origin", func(s *fleet.Sample) *fleet.SampleOrigin { return &s.Origin }),
}

const (
	peakAtColumn = "peak_at_ms"
	// doubtPrefix and a code name the column with the milliseconds under that doubt.
	doubtPrefix = "doubt:"
)

// columnNamed returns a column that sets nothing for a name that only a later release knows.
func columnNamed(name string) column {
	if code, ok := strings.CutPrefix(name, doubtPrefix); ok {
		return doubtColumn(recommend.Doubt(code))
	}
	if i := slices.IndexFunc(columns, func(c column) bool { return c.name == name }); i >= 0 {
		return columns[i]
	}
	return column{set: func(*fleet.Sample, uint64) {}}
}

// doubtColumns returns a column for each doubt that some sample has.
func doubtColumns(samples []fleet.Sample) (list []column) {
	used := map[recommend.Doubt]bool{}
	for i := range samples {
		for _, doubt := range samples[i].Doubts {
			used[doubt.Code] = true
		}
	}
	for _, code := range slices.Sorted(maps.Keys(used)) {
		list = append(list, doubtColumn(code))
	}
	return list
}

func doubtColumn(code recommend.Doubt) column {
	return column{
		doubtPrefix + string(code), func(s *fleet.Sample) uint64 { return uint64(s.Doubts.For(code).Milliseconds()) },
		func(s *fleet.Sample, n uint64) { s.Doubts = s.Doubts.Setting(code, time.Duration(n)*time.Millisecond) },
	}
}

// peakOffset stores PeakAt from the start of the sample.
func peakOffset(s *fleet.Sample) uint64 {
	if !s.PeakCells.IsKnown() {
		return 0
	}
	return uint64(s.PeakAt.Sub(s.Start).Milliseconds())
}

// setPeakOffset needs the start and the peak to be set already.
func setPeakOffset(s *fleet.Sample, n uint64) {
	s.PeakAt = time.Time{}
	if s.PeakCells.IsKnown() {
		s.PeakAt = s.Start.Add(time.Duration(n) * time.Millisecond)
	}
}

func whole[T ~int | ~uint64](name string, field func(*fleet.Sample) *T) column {
	return column{name, func(s *fleet.Sample) uint64 { return uint64(*field(s)) }, func(s *fleet.Sample, n uint64) { *field(s) = T(n) }}
}

// optional stores one more than the value, and keeps 0 for unknown.
func optional[T int | uint64](name string, field func(*fleet.Sample) *poller.Optional[T]) column {
	get := func(s *fleet.Sample) uint64 {
		if value, ok := field(s).Get(); ok {
			return min(uint64(value), math.MaxUint64-1) + 1
		}
		return 0
	}
	set := func(s *fleet.Sample, n uint64) {
		var value poller.Optional[T]
		if n > 0 {
			value = poller.Known(T(n - 1))
		}
		*field(s) = value
	}
	return column{name, get, set}
}

func duration(name string, field func(*fleet.Sample) *time.Duration) column {
	return column{
		name, func(s *fleet.Sample) uint64 { return uint64(field(s).Milliseconds()) },
		func(s *fleet.Sample, n uint64) { *field(s) = time.Duration(n) * time.Millisecond },
	}
}

func decimal(name string, scale float64, field func(*fleet.Sample) *float64) column {
	return column{
		name, func(s *fleet.Sample) uint64 { return uint64(min(math.Round(*field(s)*scale), 1<<62)) },
		func(s *fleet.Sample, n uint64) { *field(s) = float64(n) / scale },
	}
}

func flag(name string, field func(*fleet.Sample) *bool) column {
	get := func(s *fleet.Sample) uint64 {
		if *field(s) {
			return 1
		}
		return 0
	}
	return column{name, get, func(s *fleet.Sample, n uint64) { *field(s) = n != 0 }}
}
