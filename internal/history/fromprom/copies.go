package fromprom

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/words"
)

// A store may hold one fleet several times: from two jobs, two exporters or two replicas of
// Prometheus. Those copies agree, and count once. But a namesake in another cluster looks
// just like a copy, unless we were told the label that parts them. Only its values give it away.

// fleetCopy is a fleet's series that differ only in the node that they are of.
type fleetCopy struct {
	labels model.Metric
	// nodes is how many it listed in each span, by the span's start.
	nodes map[time.Time]int
	// compared counts the rows that it shares with another copy, and differing those in which they differ.
	compared, differing int
	// rivals are the copies in the last of those.
	rivals []*fleetCopy
}

// covers reports whether the copy was there on both sides of a row, and so was not taking over from another.
func (c *fleetCopy) covers(r, lastRow *row) bool {
	has := func(start time.Time) bool { return c.nodes[start] > 0 }
	return has(r.start.Add(-fleet.SampleWidth)) && has(r.start) && (r == lastRow || has(r.end()))
}

// checkCopies fails with a [namesakesError] unless the copies in the rows can all be of one fleet.
func (f *series) checkCopies(ctx context.Context, rows []*row) error {
	copies, err := f.readCopies(ctx, rows)
	if err != nil {
		return err
	}
	copiesIn := func(r *row) []*fleetCopy {
		return slices.DeleteFunc(slices.Clone(copies), func(c *fleetCopy) bool { return !c.covers(r, rows[len(rows)-1]) })
	}
	shared := where(rows, func(r *row) bool { return len(copiesIn(r)) > 1 })
	if err := f.fill(ctx, shared, fleet.SampleWidth, f.disagreementMeasures()...); err != nil {
		return err
	}
	for _, r := range shared {
		together := copiesIn(r)
		differ := r.copiesDiffer || listOtherNodes(together, r)
		for _, c := range together {
			if c.compared++; differ {
				c.differing, c.rivals = c.differing+1, together
			}
		}
	}
	for _, c := range copies {
		if history.DifferTooOften(c.differing, c.compared) {
			return namesakesError{c.rivals}
		}
	}
	return nil
}

func (f *series) readCopies(ctx context.Context, rows []*row) (copies []*fleetCopy, _ error) {
	up := func(matcher string) string { return strings.Replace(last(upMetric), ofFleet, ofFleet+","+matcher, 1) }
	// Where a node's name is in exported_pod, pod is that of its exporter.
	listed := fmt.Sprintf("count without (pod) (%s) or count without (exported_pod) (%s)", up(`exported_pod=""`), up(`exported_pod!=""`))
	byLabels := map[model.Fingerprint]*fleetCopy{}
	err := f.queryRange(ctx, f.all(listed), rows[0].start, rows[len(rows)-1].end(), fleet.SampleWidth, func(p point) {
		c := byLabels[p.labels.Fingerprint()]
		if c == nil {
			c = &fleetCopy{labels: p.labels, nodes: map[time.Time]int{}}
			byLabels[p.labels.Fingerprint()], copies = c, append(copies, c)
		}
		c.nodes[p.span()] = int(p.value)
	})
	return copies, err
}

// listOtherNodes reports whether some copy lacks a node that another has. Copies of one
// node each pass, since they are what a label that a user adds to each node looks like.
func listOtherNodes(copies []*fleetCopy, r *row) bool {
	fewest, most := r.present, 0
	for _, c := range copies {
		fewest, most = min(fewest, c.nodes[r.start]), max(most, c.nodes[r.start])
	}
	return fewest < r.present && (most > 1 || r.fromExporter())
}

// disagreementMeasures set [row.copiesDiffer]. Copies are scraped at their own moments, so they are
// apart only by as much as one stays above the other for two spans. That is summed over the nodes.
func (f *series) disagreementMeasures() []measure {
	const tolerance = 0.05
	apart := func(metric string, noise float64) measure {
		higher := f.byNode("max", within(2*fleet.SampleWidth, "min", metric))
		lower := f.byNode("min", within(2*fleet.SampleWidth, "max", metric))
		query := fmt.Sprintf("sum(clamp_min(%s - %s, 0)) > %g * sum(%s) + %f", higher, lower, tolerance, higher, noise)
		return measure{query, func(r *row, _ point) { r.copiesDiffer = true }}
	}
	return []measure{apart(cellsMetric, 3), apart("celld_resident_cell_utilization", 0.03), apart("celld_in_use_bytes", 16<<20)}
}

// namesakesError is the refusal to blend copies that cannot be of one fleet.
type namesakesError struct{ copies []*fleetCopy }

// ofScraper matches the labels that differ between true copies too.
var ofScraper = regexp.MustCompile(`^(job|instance|pod|container|endpoint|service|.*replica.*)$`)

func (e namesakesError) Error() string {
	// A label parts the copies unless all of them have it, with one value.
	parting := map[string]bool{}
	for _, c := range e.copies {
		for name, value := range c.labels {
			if slices.ContainsFunc(e.copies, func(other *fleetCopy) bool { return other.labels[name] != value }) {
				parting[string(name)] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(parting))
	if likely := slices.DeleteFunc(slices.Clone(names), ofScraper.MatchString); len(likely) > 0 {
		names = likely
	}
	return fmt.Sprintf("its series disagree, as those of two clusters would, and differ in the label %s; "+
		"give the label that tells your clusters apart as --cluster-label", words.List(names, "and"))
}
