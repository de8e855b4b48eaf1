package discovery

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Report is the configuration as it takes effect, for a person to check.
type Report struct {
	// fleets ends with the entries that match no fleet.
	fleets []fleet.Spec
	// Warnings are faults that may be this machine's or this moment's, such as a name that does not resolve.
	Warnings []string
}

// Report describes the fleets as last looked up. Its error has the faults of broken target files.
func (r *Resolver) Report() (Report, error) {
	r.mu.Lock()
	merged := r.resolve()
	report := Report{fleets: slices.Concat(merged.fleets, merged.unmatched), Warnings: merged.warnings}
	var invalid []string
	for _, s := range r.sources {
		if s.latest.invalid {
			invalid = append(invalid, s.latest.failure)
		}
	}
	r.mu.Unlock()

	if slices.Sort(invalid); len(invalid) > 0 {
		return Report{}, errors.New(strings.Join(invalid, "\n"))
	}
	for _, spec := range report.fleets {
		report.Warnings = append(report.Warnings, calendarWarnings(&spec, time.Now())...)
	}
	for _, spec := range merged.fleets {
		if warning := fmt.Sprintf("fleet %s: %s", spec.ID, spec.Stale); spec.Stale != "" && !slices.Contains(report.Warnings, warning) {
			report.Warnings = append(report.Warnings, warning)
		}
		if len(spec.Targets) == 0 || spec.Targets[0].BearerTokenFile == "" {
			continue
		}
		if _, err := os.Stat(spec.Targets[0].BearerTokenFile); err != nil {
			report.Warnings = append(report.Warnings, fmt.Sprintf("fleet %s: bearerTokenFile: %v", spec.ID, err))
		}
	}
	return report, nil
}

// Print writes each fleet's nodes, and its settings with where each came from.
func (r Report) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, spec := range r.fleets {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "fleet %s\n", spec.ID)
		if len(spec.Targets) == 0 {
			fmt.Fprintln(table, "  no nodes")
		}
		for _, target := range spec.Targets {
			if target.Pod != nil {
				fmt.Fprintf(table, "  node %s at %s\n", target.Name, target.Address)
			} else {
				fmt.Fprintf(table, "  node %s\n", target.Name)
			}
		}
		fmt.Fprintln(table, "  SETTING\tFROM\tVALUE")
		for _, origin := range spec.Origins {
			// The value comes last because a query or a command can be long.
			fmt.Fprintf(table, "  %s\t%s\t%s\n", origin.Key, origin.Source, strings.Join(strings.Fields(origin.Value), " "))
		}
	}
	return table.Flush()
}
