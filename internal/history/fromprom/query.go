package fromprom

import (
	"context"
	"errors"
	"math"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

const (
	// Prometheus refuses more than 11,000 points a series, and other stores limit a query's length.
	mostPoints   = 10_000
	longestQuery = 7 * 24 * time.Hour
	// The store is asked to give up before we do, so that a query that is too slow can be told from a store that hangs.
	queryTimeout, answerTimeout = 2 * time.Minute, 150 * time.Second
)

// errPartial stops the reading, since load that is missing would pass for load that was low.
var errPartial = errors.New("the server warned that its answer may lack data, as when one of its stores is down; try again when it is whole")

// inParts calls ask for consecutive parts of a period, each a whole number of units, but for the
// last. A part has at most mostUnits, and half as many after each that is too much for the store.
func inParts(ctx context.Context, from, to time.Time, unit time.Duration, mostUnits int, ask func(ctx context.Context, from, to time.Time) (v1.Warnings, error)) error {
	for units := mostUnits; from.Before(to); {
		// At 0, a single unit gets its second and last try.
		units = min(units, int((to.Sub(from)+unit-1)/unit))
		end := from.Add(min(time.Duration(max(units, 1))*unit, to.Sub(from)))
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		warnings, err := ask(ctx, from, end)
		cancel()
		switch {
		case promapi.TooMuch(err) && units > 0:
			units /= 2
		case err != nil:
			return errors.New(promapi.Cause(err))
		case promapi.Partial(warnings):
			return errPartial
		default:
			from = end
		}
	}
	return nil
}

// listSeries may list a series more than once.
func listSeries(ctx context.Context, api v1.API, from, to time.Time, selectors ...string) (all []model.LabelSet, _ error) {
	err := inParts(ctx, from, to, time.Hour, int(longestQuery/time.Hour), func(ctx context.Context, from, to time.Time) (v1.Warnings, error) {
		sets, warnings, _, err := api.Series(ctx, selectors, from, to)
		all = append(all, sets...)
		return warnings, err
	})
	return all, err
}

// point is one value of a query, for the step that ends at end.
type point struct {
	labels model.Metric
	end    time.Time
	value  float64
}

func (p point) label(name string) string { return string(p.labels[model.LabelName(name)]) }

// queryRange evaluates a query at the end of every step from one time to another. Both must be
// multiples of the step since the epoch, because frontends such as Thanos's round them down to one.
func queryRange(ctx context.Context, api v1.API, query string, from, to time.Time, step time.Duration, use func(point)) error {
	return inParts(ctx, from, to, step, min(mostPoints, int(longestQuery/step)), func(ctx context.Context, from, to time.Time) (v1.Warnings, error) {
		value, warnings, _, err := api.QueryRange(ctx, query, v1.Range{Start: from.Add(step), End: to, Step: step}, v1.WithTimeout(queryTimeout))
		if err != nil {
			return nil, err
		}
		matrix, ok := value.(model.Matrix)
		if !ok {
			return nil, &v1.Error{Type: v1.ErrBadResponse}
		}
		for _, stream := range matrix {
			for _, pair := range stream.Values {
				if value := float64(pair.Value); value >= 0 && !math.IsInf(value, 0) { // Nothing that is read can be negative, or NaN.
					use(point{stream.Metric, pair.Timestamp.Time().UTC(), value})
				}
			}
		}
		return warnings, nil
	})
}
