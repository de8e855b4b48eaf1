package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
)

// Check prints each fleet's nodes, and its settings with where each came from. It polls no node.
type Check struct {
	PollFlags `embed:""`
	DataDir   string `default:"data" placeholder:"DIR" help:"The daemon's data folder, which has what it has learned of the nodes (default: ${default})."`
}

// Run only warns of a fault that may be this machine's or this moment's, such as a name that does not resolve.
func (c *Check) Run(ctx context.Context, logger *slog.Logger) error {
	fleets, err := findFleets(ctx, c.PollFlags, logger)
	if err != nil {
		return err
	}
	found, err := fleets.Inspect()
	if err != nil {
		return Usage(err)
	}
	if err := addLearned(ctx, found.Fleets, c.DataDir); err != nil && !errors.Is(err, history.ErrNoHistory) {
		found.Warnings = append(found.Warnings, "what the daemon has learned is not shown: "+err.Error())
	}
	all := slices.Concat(found.Fleets, found.Unmatched)
	if err := printSettings(os.Stdout, all); err != nil {
		return err
	}
	printWarnings(found.Warnings)
	for i := range all {
		printWarnings(append(tokenWarnings(&all[i]), calendarWarnings(&all[i], time.Now())...))
	}
	printWarnings(sharedHostWarnings(found.Fleets))
	return ctx.Err()
}

// addLearned adds to each fleet's settings what a daemon had learned by its last poll.
func addLearned(ctx context.Context, fleets []fleet.Spec, dataDir string) error {
	reader, err := history.Read(ctx, dataDir)
	if err != nil {
		return err
	}
	defer reader.Close()
	recorded, err := reader.Fleets(ctx)
	for _, f := range recorded {
		if i := slices.IndexFunc(fleets, func(spec fleet.Spec) bool { return spec.ID == f.ID() }); i >= 0 {
			fleets[i].Origins = fleet.WithLearned(fleets[i].Origins, f.Live.Learned)
		}
	}
	return err
}

func printSettings(out io.Writer, fleets []fleet.Spec) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, spec := range fleets {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "fleet %s\n", spec.ID)
		if len(spec.Targets) == 0 {
			fmt.Fprintln(table, "  no nodes")
		}
		for _, target := range spec.Targets {
			fmt.Fprintf(table, "  node %s", target.Name)
			if target.Pod != nil {
				fmt.Fprintf(table, " at %s", target.Address)
			}
			if target.BearerTokenFile != "" {
				fmt.Fprint(table, ", which is sent the token")
			}
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, "  SETTING\tFROM\tVALUE")
		for _, origin := range spec.Origins {
			// The value comes last because a query or a command can be long.
			fmt.Fprintf(table, "  %s\t%s\t%s\n", origin.Key, origin.Source, strings.Join(strings.Fields(origin.Value), " "))
		}
	}
	return table.Flush()
}

func tokenWarnings(spec *fleet.Spec) []string {
	if len(spec.Targets) == 0 || spec.Targets[0].BearerTokenFile == "" {
		return nil
	}
	if _, err := os.Stat(spec.Targets[0].BearerTokenFile); err != nil {
		return []string{fmt.Sprintf("fleet %s: bearerTokenFile: %v", spec.ID, err)}
	}
	return nil
}

// sharedHostWarnings names the nodes that may each count one host's memory as their own.
// Only their owner knows whether each has a container with a limit.
func sharedHostWarnings(fleets []fleet.Spec) (warnings []string) {
	nodes, unshared := map[string][]string{}, map[string]bool{}
	for _, spec := range fleets {
		for _, target := range spec.Targets {
			address, err := config.ParseTarget(target.Address)
			if host := address.Identity().Host; err == nil && target.Pod == nil && !slices.Contains(nodes[host], target.Name) {
				nodes[host] = append(nodes[host], target.Name)
				unshared[host] = unshared[host] || target.Limits.MemoryBytes.IsKnown() && !target.Limits.MaxRSSBytes.IsKnown()
			}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(nodes)) {
		if len(nodes[host]) > 1 && unshared[host] {
			warnings = append(warnings, fmt.Sprintf("%d nodes share the host %s. Unless each has a container with a memory limit, give each its share "+
				"of the host's memory: set CELLD_MAX_RSS_MB on the node, and the same in resources.maxRSSMB or --max-rss-mb", len(nodes[host]), host))
		}
	}
	return warnings
}

// calendarWarnings names the entries of a fleet's calendar that have passed, or that ask for more than its maximum.
func calendarWarnings(spec *fleet.Spec, now time.Time) (warnings []string) {
	c := spec.Calendar()
	passed := map[string]bool{}
	for _, span := range c.Passed(now) {
		passed[span.Entry.String()] = true
		warning := fmt.Sprintf("fleet %s: the calendar entry for %s has passed", spec.ID, span.Entry)
		if forgotten := span.Until.Add(plan.Reach); span.IsEvent() && now.Before(forgotten) {
			warning += fmt.Sprintf("; keep it until %s, so that its load stays out of the forecast", forgotten.In(c.Location()).Format(time.DateOnly))
		} else {
			warning += ", and can be deleted"
		}
		warnings = append(warnings, warning)
	}
	for _, e := range c.Entries {
		if most := spec.Settings.MaxReplicas; most > 0 && e.Nodes > most && !passed[e.String()] {
			warnings = append(warnings, fmt.Sprintf("fleet %s: the calendar entry for %s is above the maximum of %d, at which advice stops", spec.ID, &e, most))
		}
	}
	return warnings
}
