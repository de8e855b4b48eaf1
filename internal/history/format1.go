package history

import (
	"encoding/json"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// This file reads and writes what format 1 had. Older files and older daemons
// give it, and older clients need it. Nothing is ever added here.

// formatOneViews let a reader query a file of format 1 as it would a later one. They are in memory, and hide the file's tables.
const formatOneViews = `
	CREATE TEMP VIEW fleets AS SELECT *, '' AS cluster, '{}' AS live FROM main.fleets;
	CREATE TEMP VIEW advice AS SELECT *, '' AS declined_by FROM main.advice`

// formatOneColumns are the columns of a block with no header.
var formatOneColumns = []string{
	"start", "peak_cells", "peak_at_ms", "mean_cells_x100", "peak_memory_bytes", "peak_cpu_x1000", "observed_ms", "complete_ms",
	"mean_size_x10000", "size", "advised", "shedding_ms", "queueing_ms", "slow_ms", "unread_ms", "strained_size", "cell_cap", "threshold_bytes",
}

// FormatOnePeriod is a period whose JSON a client of format 1 can read.
type FormatOnePeriod struct {
	Period
	// Block takes the place of the period's samples.
	Block []byte `json:"samples"`
}

// FormatOne returns the period with only the columns of format 1.
func (p *Period) FormatOne() FormatOnePeriod {
	stored := make([]column, len(formatOneColumns))
	for i, name := range formatOneColumns {
		stored[i] = columnNamed(name)
	}
	return FormatOnePeriod{*p, packColumns("", stored, p.Samples)}
}

// formatOneProfile has the keys that a profile had before it held its settings and capacity whole.
type formatOneProfile struct {
	MinReplicas   *int                     `json:"minReplicas"`
	MaxReplicas   *int                     `json:"maxReplicas"`
	CellsTarget   *recommend.Percent       `json:"cellsTarget"`
	MemoryTarget  *recommend.Percent       `json:"memoryTarget"`
	CPUTarget     *recommend.Percent       `json:"cpuTarget"`
	PeakTarget    *recommend.Percent       `json:"peakTarget"`
	LatencyTarget *time.Duration           `json:"latencyTargetNs"`
	UpWindow      *time.Duration           `json:"upWindowNs"`
	UpCooldown    *time.Duration           `json:"upCooldownNs"`
	DownWindow    *time.Duration           `json:"downWindowNs"`
	DownCooldown  *time.Duration           `json:"downCooldownNs"`
	LeadTime      *time.Duration           `json:"leadTimeNs"`
	WebSockets    *bool                    `json:"websockets"`
	Strategy      *recommend.Strategy      `json:"strategy"`
	CellCap       *poller.Optional[uint64] `json:"cellCap"`
	Threshold     *poller.Optional[uint64] `json:"thresholdBytes"`
	Routers       *int                     `json:"routers"`
}

// plainProfile is a Profile without its JSON methods.
type plainProfile Profile

// profileJSON is a profile under both its keys and those of format 1, which point at the same fields.
type profileJSON struct {
	*plainProfile
	formatOneProfile
}

func (p *Profile) json() *profileJSON {
	s, c := &p.Settings, &p.Capacity
	return &profileJSON{(*plainProfile)(p), formatOneProfile{
		&s.MinReplicas, &s.MaxReplicas, &s.Targets.Cells, &s.Targets.Memory, &s.Targets.CPU, &s.Targets.Peak, &s.Targets.Latency,
		&s.ScaleUp.Window, &s.ScaleUp.Cooldown, &s.ScaleDown.Window, &s.ScaleDown.Cooldown, &s.LeadTime, &s.WebSockets, &s.Strategy,
		&c.Cells, &c.MemoryBytes, &c.Routers,
	}}
}

// MarshalJSON implements [json.Marshaler].
func (p Profile) MarshalJSON() ([]byte, error) { return json.Marshal(p.json()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Profile) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, p.json()) }
