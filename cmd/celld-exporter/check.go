package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
)

type checkCmd struct {
	Fleets  fleetFlags   `embed:""`
	Latency latencyFlags `embed:""`
}

func (c *checkCmd) Run(ctx context.Context, logger *slog.Logger) error {
	w := newWiring(ctx, logger, true)
	defer w.close()
	if err := c.Fleets.attach(w); err != nil {
		return err
	}
	if err := c.Latency.attach(w); err != nil {
		return err
	}
	report, err := w.resolver.Report()
	if err != nil {
		return usageError{err}
	}
	if err := report.Print(os.Stdout); err != nil {
		return err
	}
	printWarnings(report.Warnings)
	return ctx.Err()
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
}
