package history

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// packed is a sample as a block has it. Its start is in Unix seconds, and the time of its peak is from that start.
type packed struct {
	fleet.Sample
	unixStart int64
	toPeak    time.Duration
}

func packedOf(s *fleet.Sample) packed {
	r := packed{Sample: *s, unixStart: s.Start.Unix()}
	if s.PeakCells.IsKnown() {
		r.toPeak = s.PeakAt.Sub(s.Start)
	}
	return r
}

func (r *packed) sample() fleet.Sample {
	s := r.Sample
	if s.Start = time.Unix(r.unixStart, 0).UTC(); s.PeakCells.IsKnown() {
		s.PeakAt = s.Start.Add(r.toPeak)
	}
	return s
}

// column is one field of a packed sample, stored as a whole number under a name.
// A field that is zero or unknown must be stored as 0, which is what a block that lacks the column gives.
type column struct {
	name string
	get  func() uint64
	set  func(uint64)
}

// columns are all that is stored of a sample, apart from its doubts. A new one
// needs no migration: older blocks lack it, and older releases skip it. A name
// never changes its meaning. Those that change most come first, which keeps blocks small.
func (r *packed) columns() []column {
	return []column{
		whole("start", &r.unixStart),
		optional("peak_cells", &r.PeakCells),
		duration("peak_at_ms", &r.toPeak),
		decimal("mean_cells_x100", 100, &r.MeanCells),
		optional("peak_memory_bytes", &r.PeakMemory),
		optional("movable_cells", &r.Peak.Cells),
		optional("movable_memory_bytes", &r.Peak.MemoryBytes),
		optional("peak_cpu_x1000", &r.PeakCPU),
		optional("movable_millicpus", &r.Peak.MilliCPUs),
		optional("movable_descriptors", &r.Peak.Descriptors),
		whole("pinned_cells", &r.Peak.PinnedCells),
		whole("baseline_bytes", &r.Peak.BaselineBytes),
		duration("observed_ms", &r.Observed),
		duration("complete_ms", &r.Complete),
		decimal("mean_size_x10000", 10000, &r.MeanSize),
		whole("size", &r.Size),
		optional("advised", &r.Advised),
		duration("in_doubt_ms", &r.InDoubt),
		duration("shedding_ms", &r.Shedding),
		duration("queueing_ms", &r.Queueing),
		duration("slow_ms", &r.Slow),
		duration("unread_ms", &r.Unread),
		whole("strained_size", &r.StrainedSize),
		whole("nodes_shedding", &r.Harm.Shedding),
		whole("nodes_queueing", &r.Harm.Queueing),
		flag("slow", &r.Harm.Slow),
		optional("cell_cap", &r.Limits.Cells),
		optional("threshold_bytes", &r.Limits.MemoryBytes),
		optional("millicpu_limit", &r.Limits.MilliCPUs),
		optional("descriptor_limit", &r.Limits.Descriptors),
		whole("routers", &r.Limits.Routers),
		whole("dead", &r.Limits.Dead),
		flag("size_unknown", &r.SizeUnknown),
		flag("assessed", &r.Assessed),
		whole("origin", &r.Origin),
	}
}

// doubtPrefix and a code name the column with the milliseconds under that doubt.
const doubtPrefix = "doubt:"

func (r *packed) doubtColumn(code recommend.Doubt) column {
	return column{
		doubtPrefix + string(code), func() uint64 { return uint64(r.Doubts.For(code).Milliseconds()) },
		func(n uint64) { r.Doubts = r.Doubts.Setting(code, time.Duration(n)*time.Millisecond) },
	}
}

// columnsNamed gives a column that sets nothing for a name that only a later release knows.
func (r *packed) columnsNamed(names []string) []column {
	known, found := r.columns(), make([]column, len(names))
	for i, name := range names {
		if code, ok := strings.CutPrefix(name, doubtPrefix); ok {
			found[i] = r.doubtColumn(recommend.Doubt(code))
		} else if j := slices.IndexFunc(known, func(c column) bool { return c.name == name }); j >= 0 {
			found[i] = known[j]
		} else {
			found[i].set = func(uint64) {}
		}
	}
	return found
}

func whole[T ~int | int64 | uint64](name string, field *T) column {
	return column{name, func() uint64 { return uint64(*field) }, func(n uint64) { *field = T(n) }}
}

// optional stores one more than the value, and keeps 0 for unknown.
func optional[T int | uint64](name string, field *poller.Optional[T]) column {
	get := func() uint64 {
		if value, ok := field.Get(); ok {
			return min(uint64(value), math.MaxUint64-1) + 1
		}
		return 0
	}
	return column{name, get, func(n uint64) {
		if *field = poller.Known(T(n - 1)); n == 0 {
			*field = poller.Optional[T]{}
		}
	}}
}

func duration(name string, field *time.Duration) column {
	return column{name, func() uint64 { return uint64(field.Milliseconds()) }, func(n uint64) { *field = time.Duration(n) * time.Millisecond }}
}

func decimal(name string, scale float64, field *float64) column {
	return column{name, func() uint64 { return uint64(min(math.Round(*field*scale), 1<<62)) }, func(n uint64) { *field = float64(n) / scale }}
}

func flag(name string, field *bool) column {
	get := func() uint64 {
		if *field {
			return 1
		}
		return 0
	}
	return column{name, get, func(n uint64) { *field = n != 0 }}
}
