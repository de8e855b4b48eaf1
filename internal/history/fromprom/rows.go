package fromprom

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

// queriesAtOnce hides the time on the network, and leaves a server most of its 20 places for queries.
const queriesAtOnce = 4

// readRows returns a row for each span from one time to another in which the fleet was scraped, in order of time.
func (f *series) readRows(ctx context.Context, from, to time.Time) ([]*row, error) {
	rows, err := f.scrapedRows(ctx, from, to)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	if err := f.fill(ctx, rows, fleet.SampleWidth, f.spanMeasures()...); err != nil {
		return nil, err
	}
	if err := f.checkCopies(ctx, rows); err != nil {
		return nil, err
	}
	listed := one("count("+f.perNode(latest(upMetric))+")", func(r *row) *value { return &r.listed })
	if err := f.fill(ctx, where(rows, (*row).membersChanged), fleet.SampleWidth, listed); err != nil {
		return nil, err
	}
	if err := f.fillLimits(ctx, rows); err != nil {
		return nil, err
	}
	// Peaks cost most, so the nodes' series are read only for the rows that have no totals.
	step := stepFor(usualScrapes(rows))
	ofTotal, ofNodes := f.peakMeasures(step)
	if err := f.fill(ctx, where(rows, (*row).assessed), step, ofTotal); err != nil {
		return nil, err
	}
	return rows, f.fill(ctx, where(rows, func(r *row) bool { return !r.assessed() }), step, ofNodes...)
}

func where(rows []*row, keep func(*row) bool) []*row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !keep(r) })
}

// scrapedRows returns rows that have only their start and their counts of scrapes.
func (f *series) scrapedRows(ctx context.Context, from, to time.Time) ([]*row, error) {
	byStart := map[time.Time]*row{}
	err := f.queryRange(ctx, f.perNode(over("count", upMetric))+" > 0", from, to, fleet.SampleWidth, func(p point) {
		r := byStart[p.span()]
		if r == nil {
			r = &row{start: p.span(), targets: map[string]float64{}, doubtScrapes: map[string]float64{}}
			byStart[r.start] = r
		}
		r.scrapes, r.nodeScrapes, r.present = max(r.scrapes, p.value), r.nodeScrapes+p.value, r.present+1
	})
	return slices.SortedFunc(maps.Values(byStart), func(a, b *row) int { return a.start.Compare(b.start) }), err
}

// fillLimits reads the last row, and those that end at each step of a few hours. Each other row gets what the next of those has.
func (f *series) fillLimits(ctx context.Context, rows []*row) error {
	step := fleet.SampleWidth
	if len(rows) > int(24*time.Hour/step) {
		step = 6 * time.Hour
	}
	isRead := func(r *row) bool { return r.end().Truncate(step).Equal(r.end()) }
	if err := f.fill(ctx, where(rows, isRead), step, f.limitMeasures()...); err != nil {
		return err
	}
	if last := rows[len(rows)-1]; !isRead(last) {
		if err := f.fill(ctx, []*row{last}, fleet.SampleWidth, f.limitMeasures()...); err != nil {
			return err
		}
	}
	for i := len(rows) - 2; i >= 0; i-- {
		if !isRead(rows[i]) {
			rows[i].limits = rows[i+1].limits
		}
	}
	return nil
}

// fill sets each measure in the rows.
func (f *series) fill(ctx context.Context, rows []*row, step time.Duration, measures ...measure) error {
	if len(rows) == 0 {
		return nil
	}
	from, to := rows[0].end().Add(-max(step, fleet.SampleWidth)), rows[len(rows)-1].end()
	var setting sync.Mutex
	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(queriesAtOnce)
	for _, m := range measures {
		queries.Go(func() error {
			return f.queryRange(ctx, m.query, from, to, step, func(p point) {
				setting.Lock()
				defer setting.Unlock()
				if i, found := slices.BinarySearchFunc(rows, p.span(), func(r *row, t time.Time) int { return r.start.Compare(t) }); found {
					m.set(rows[i], p)
				}
			})
		})
	}
	return queries.Wait()
}

// usualScrapes returns the median number of scrapes in a span.
func usualScrapes(rows []*row) float64 {
	counts := make([]float64, len(rows))
	for i, r := range rows {
		counts[i] = r.scrapes
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}

// stepFor returns the shortest step that holds a scrape of every node, and that a span is a whole number of.
func stepFor(scrapes float64) time.Duration {
	step := 5 * time.Second
	for step < fleet.SampleWidth && (fleet.SampleWidth%step != 0 || step.Seconds()*scrapes < fleet.SampleWidth.Seconds()) {
		step += time.Second
	}
	return step
}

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

// point is one value of a query, for the step that ends at end.
type point struct {
	labels model.Metric
	end    time.Time
	value  float64
}

// span returns the start of the span that the point belongs to.
func (p point) span() time.Time { return p.end.Add(-time.Millisecond).Truncate(fleet.SampleWidth) }

func (p point) label(name string) string { return string(p.labels[model.LabelName(name)]) }

// queryRange evaluates a query at the end of every step from one time to another. Both must be
// multiples of the step since the epoch, because frontends such as Thanos's round them down to one.
func (f *series) queryRange(ctx context.Context, query string, from, to time.Time, step time.Duration, use func(point)) error {
	return inParts(ctx, from, to, step, min(mostPoints, int(longestQuery/step)), func(ctx context.Context, from, to time.Time) (v1.Warnings, error) {
		value, warnings, _, err := f.api.QueryRange(ctx, query, v1.Range{Start: from.Add(step), End: to, Step: step}, v1.WithTimeout(queryTimeout))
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
