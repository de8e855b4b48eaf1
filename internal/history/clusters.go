package history

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Entry is one fleet of one cluster, with the sources that have its history.
type Entry struct {
	Fleet
	Sources Merged
}

// List returns a source's fleets in order of ID, and keeps namesakes in different
// clusters apart. Each fleet is as the source that saw it last has it.
func List(ctx context.Context, source Source) ([]Entry, error) {
	sources, several := source.(Merged)
	if !several {
		sources = Merged{source}
	}
	var all []Entry
	for _, source := range sources {
		fleets, err := source.Fleets(ctx)
		if err != nil {
			return nil, err
		}
		for _, f := range fleets {
			all = append(all, Entry{f, Merged{source}})
		}
	}
	slices.SortStableFunc(all, func(a, b Entry) int {
		return cmp.Or(a.ID().Compare(b.ID()), cmp.Compare(a.Cluster, b.Cluster), b.Seen.Compare(a.Seen))
	})
	entries := all[:0]
	for _, entry := range all {
		if last := len(entries) - 1; last >= 0 && entries[last].ID() == entry.ID() && entries[last].Cluster == entry.Cluster {
			entries[last].Sources = append(entries[last].Sources, entry.Sources...)
		} else {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// contradiction says how two lists of samples cannot both be of one fleet. It is empty if they can.
func contradiction(a, b []fleet.Sample) string {
	var compared, differing int
	var latest string
	for i := range a {
		j, found := fleet.FindSample(b, a[i].Start)
		if !found || !steady(&a[i]) || !steady(&b[j]) {
			continue
		}
		compared++
		if how := difference(&a[i], &b[j]); how != "" {
			differing, latest = differing+1, fmt.Sprintf("at %s %s", a[i].Start.UTC().Format(time.RFC3339), how)
		}
	}
	if DifferTooOften(differing, compared) {
		return latest
	}
	return ""
}

// DifferTooOften reports whether two records that differ in some of the samples compared are of different fleets.
// Replicas poll at their own moments and reload their settings at their own times, so they too differ now and then.
func DifferTooOften(differing, compared int) bool {
	return differing > compared/2 || differing > max(compared/10, 3)
}

// steady reports a sample in which the whole fleet was seen, at one size.
func steady(s *fleet.Sample) bool {
	return s.Observed > 0 && s.Complete >= s.Observed*9/10 && !s.SizeUnknown && math.Abs(s.MeanSize-float64(s.Size)) < 0.01
}

func difference(a, b *fleet.Sample) string {
	if a.Size != b.Size {
		return fmt.Sprintf("one had %d nodes and another %d", a.Size, b.Size)
	}
	// Means can be compared only over much the same minutes, and a few cells come and go between any two polls.
	const fewCells = 20
	alike := 2*min(a.Observed, b.Observed) >= max(a.Observed, b.Observed)
	if alike && math.Abs(a.MeanCells-b.MeanCells) > fewCells+max(a.MeanCells, b.MeanCells)/10 {
		return fmt.Sprintf("one had %.0f resident cells and another %.0f", a.MeanCells, b.MeanCells)
	}
	return ""
}
