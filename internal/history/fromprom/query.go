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
	// queryTimeout is a little over Prometheus's own default, so that its error is the one shown.
	queryTimeout = 130 * time.Second
)

// errPartial stops the reading, since load that is missing would pass for load that was low.
var errPartial = errors.New("the server warned that its answer may lack data, as when one of its stores is down; try again when it is whole")

// listSeries asks for a week at a time, since some stores limit the length of a query. So a series may be listed more than once.
func listSeries(ctx context.Context, api v1.API, selectors []string, from, to time.Time) (all []model.LabelSet, _ error) {
	for end := to; end.After(from); end = end.Add(-longestQuery) {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		sets, warnings, _, err := api.Series(ctx, selectors, later(from, end.Add(-longestQuery)), end)
		cancel()
		if err := failure(warnings, err); err != nil {
			return nil, err
		}
		all = append(all, sets...)
	}
	return all, nil
}

// point is one value of a query, for the step that ends at end.
type point struct {
	labels model.Metric
	end    time.Time
	value  float64
}

func (p point) label(name string) string { return string(p.labels[model.LabelName(name)]) }

// queryRange evaluates a query at the end of every step from one time to another. It
// asks for a part at a time, and for smaller parts once the server refuses one as too large.
func queryRange(ctx context.Context, api v1.API, query string, from, to time.Time, step time.Duration, use func(point)) error {
	steps := min(mostPoints, longestQuery/step)
	for from.Before(to) {
		steps = min(steps, to.Sub(from)/step)
		end := from.Add(steps * step)
		matrix, warnings, err := queryOnce(ctx, api, query, v1.Range{Start: from.Add(step), End: end, Step: step})
		if mayBeTooLarge(err) && steps > 1 {
			steps /= 2
			continue
		} else if err := failure(warnings, err); err != nil {
			return err
		}
		for _, stream := range matrix {
			for _, pair := range stream.Values {
				if value := float64(pair.Value); value >= 0 && !math.IsInf(value, 0) { // Nothing that is read can be negative, or NaN.
					use(point{stream.Metric, pair.Timestamp.Time().UTC(), value})
				}
			}
		}
		from = end
	}
	return nil
}

func queryOnce(ctx context.Context, api v1.API, query string, r v1.Range) (model.Matrix, v1.Warnings, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	value, warnings, _, err := api.QueryRange(ctx, query, r)
	matrix, ok := value.(model.Matrix)
	if err == nil && !ok {
		err = &v1.Error{Type: v1.ErrBadResponse}
	}
	return matrix, warnings, err
}

// mayBeTooLarge reports the kinds of error that stores give for their limits on samples, points and length.
func mayBeTooLarge(err error) bool {
	refusal, ok := errors.AsType[*v1.Error](err)
	return ok && (refusal.Type == v1.ErrExec || refusal.Type == v1.ErrBadData)
}

func failure(warnings v1.Warnings, err error) error {
	switch {
	case err != nil:
		return errors.New(promapi.Cause(err))
	case promapi.Partial(warnings):
		return errPartial
	}
	return nil
}
