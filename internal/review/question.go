package review

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// WhatIf asks what the period would have taken with another load, other nodes or other settings.
// Whatever is unknown or nil stays as the fleet has it.
type WhatIf struct {
	// Scale multiplies the load.
	Scale float64 `json:"scale"`
	// MemoryBytes and MaxResidentCells are each node's.
	MemoryBytes      poller.Optional[uint64] `json:"memoryBytes"`
	MaxResidentCells poller.Optional[uint64] `json:"maxResidentCells"`
	Autoscale        *Autoscale              `json:"autoscale"`

	// warnings are about values that are easily misread.
	warnings []string
}

// Autoscale is a fleet's bounds, and its target for cells and memory.
type Autoscale struct {
	MinReplicas poller.Optional[int]               `json:"minReplicas"`
	MaxReplicas poller.Optional[int]               `json:"maxReplicas"`
	Target      poller.Optional[recommend.Percent] `json:"target"`
}

// Question is a [WhatIf] as a person typed it. All but Scale are read as the daemon's flags of those names are.
type Question struct{ Scale, Memory, MaxResidentCells, Autoscale string }

// Parse returns nil if nothing was asked. An error starts with the name of the flag or parameter at fault.
func (typed Question) Parse() (*WhatIf, error) {
	flags := config.SizingFlags{Memory: typed.Memory, MaxResidentCells: typed.MaxResidentCells, Autoscale: strings.TrimSpace(typed.Autoscale)}
	if strings.TrimSpace(typed.Scale+flags.Memory+flags.MaxResidentCells+flags.Autoscale) == "" {
		return nil, nil
	}
	settings, err := flags.Settings()
	if bad, ok := errors.AsType[*config.FlagError](err); ok {
		return nil, fmt.Errorf("%s: %w", bad.Flag, bad.Cause)
	} else if err != nil {
		return nil, err
	}
	q := &WhatIf{Scale: 1, MemoryBytes: settings.Limits.MemoryBytes, MaxResidentCells: settings.Limits.MaxResidentCells, warnings: flags.Warnings()}
	if q.MaxResidentCells.Is(0) {
		return nil, errors.New("max-resident-cells: nodes with a cap of 0 hold no cells, so give a cap above 0")
	}
	if flags.Autoscale != "" {
		q.Autoscale = &Autoscale{settings.MinReplicas, settings.MaxReplicas, settings.CellsTarget}
	}
	if scale := strings.TrimSpace(typed.Scale); scale != "" {
		q.Scale, err = strconv.ParseFloat(strings.TrimRight(scale, "xX× "), 64)
		if inRange := q.Scale >= 0.001 && q.Scale <= 1000; err != nil || !inRange {
			return nil, fmt.Errorf("scale: %q is not a multiple of the load from 0.001 to 1000, such as 3 or 1.5", scale)
		}
	}
	return q, nil
}

// String returns the question as it follows "with".
func (q *WhatIf) String() string {
	var parts []string
	add := func(asked bool, format string, value string) {
		if asked {
			parts = append(parts, fmt.Sprintf(format, value))
		}
	}
	add(q.Scale != 1, "%s times the load", humanize.Ftoa(q.Scale))
	add(q.MemoryBytes.IsKnown(), "%s of memory on each node", report.Bytes(q.MemoryBytes))
	add(q.MaxResidentCells.IsKnown(), "a cap of %s cells", report.Count(q.MaxResidentCells))
	if a := q.Autoscale; a != nil {
		add(a.MinReplicas.IsKnown(), "a minimum of %s", nodes(a.MinReplicas.Or(0)))
		add(a.MaxReplicas.IsKnown(), "a maximum of %s", nodes(a.MaxReplicas.Or(0)))
		add(a.Target.IsKnown(), "a target of %s%%", strconv.Itoa(int(a.Target.Or(0))))
	}
	if len(parts) == 0 {
		return "the same load"
	}
	return english.WordSeries(parts, "and")
}
