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

// skew is how far apart two replicas may see one event: they poll at their own moments, by their own clocks.
const skew = 2 * time.Minute

// Merged reads several sources as one. Shards add fleets, and replicas fill
// each other's gaps; what two of them saw counts once.
type Merged []Source

// Fleets implements [Source]. Namesakes in different clusters are each listed; [List] also says where each one's history is.
func (m Merged) Fleets(ctx context.Context) ([]Fleet, error) {
	entries, err := List(ctx, m)
	fleets := make([]Fleet, len(entries))
	for i := range entries {
		fleets[i] = entries[i].Fleet
	}
	return fleets, err
}

// Period implements [Source]. It refuses histories that cannot be of one fleet.
func (m Merged) Period(ctx context.Context, id fleet.ID, from, to time.Time) (Period, error) {
	var merged Period
	for _, source := range m {
		p, err := source.Period(ctx, id, from, to)
		if err != nil {
			return Period{}, err
		}
		if how := contradiction(merged.Samples, p.Samples); how != "" {
			return Period{}, fmt.Errorf("the servers watch different fleets that are both named %s: %s; "+
				"start each cluster's daemons with a --cluster of their own to keep them apart", id, how)
		}
		merged = merge(merged, p)
	}
	return merged, nil
}

func merge(a, b Period) Period {
	// What is open is for the replica that is still watching to say.
	if b.end().After(a.end()) {
		a, b = b, a
	}
	behind := a.end().Sub(b.end()) > fleet.SampleWidth
	a.Samples = fold(a.Samples, (*fleet.Sample).Overlay, b.Samples...)
	a.Warnings = append(a.Warnings, b.Warnings...)

	known := len(a.Advice)
	for _, other := range b.Advice {
		other.Open = other.Open && !behind
		if i := sameAdvice(a.Advice[:known], other); i >= 0 {
			a.Advice[i].overlay(other)
		} else {
			a.Advice = append(a.Advice, other)
		}
	}
	slices.SortStableFunc(a.Advice, func(x, y Advice) int { return cmp.Or(x.Since.Compare(y.Since), x.Until.Compare(y.Until)) })
	a.Resizes = mergeResizes(a.Resizes, b.Resizes)

	known = len(a.Findings)
	for _, other := range b.Findings {
		other.Open = other.Open && !behind
		if i := slices.IndexFunc(a.Findings[:known], func(f Finding) bool { return f.Code == other.Code }); i < 0 {
			a.Findings = append(a.Findings, other)
		} else if !a.Findings[i].Open && other.Until.After(a.Findings[i].Until) {
			a.Findings[i] = other
		}
	}
	return a
}

// mergeResizes pairs the changes that both replicas saw, in order, and keeps the earlier sight of each.
func mergeResizes(a, b []Resize) []Resize {
	var alone []Resize
	unpaired := a
	for _, other := range b {
		i := slices.IndexFunc(unpaired, func(r Resize) bool {
			return r.From == other.From && r.To == other.To && r.At.Sub(other.At).Abs() <= skew
		})
		if i < 0 {
			alone = append(alone, other)
			continue
		}
		if other.At.Before(unpaired[i].At) {
			unpaired[i].At = other.At
		}
		unpaired = unpaired[i+1:]
	}
	a = append(a, alone...)
	slices.SortStableFunc(a, func(x, y Resize) int { return x.At.Compare(y.At) })
	// A fleet cannot come to one size twice running: the second is another replica's sight of it, however late.
	return slices.CompactFunc(a, func(x, y Resize) bool { return x.To == y.To })
}

func (p *Period) end() time.Time {
	if len(p.Samples) == 0 {
		return time.Time{}
	}
	return p.Samples[len(p.Samples)-1].End()
}

// sameAdvice returns the index of the advice that is other, as another replica
// gave it, or -1. Each replica makes its own IDs, so it goes by the longest overlap.
func sameAdvice(list []Advice, other Advice) int {
	best, longest := -1, -skew
	for i, a := range list {
		overlap := min(a.Until.Sub(a.Since), a.Until.Sub(other.Since), other.Until.Sub(a.Since), other.Until.Sub(other.Since))
		if a.Action == other.Action && overlap > longest && (a.From == other.From || overlap > skew) {
			best, longest = i, overlap
		}
	}
	return best
}

func (a *Advice) overlay(other Advice) {
	if other.Since.Before(a.Since) {
		a.ID, a.Since, a.Reason, a.From = other.ID, other.Since, other.Reason, other.From
	}
	if other.Until.After(a.Until) {
		a.Until, a.To, a.Summary, a.Open, a.DeclinedBy = other.Until, other.To, other.Summary, other.Open, other.DeclinedBy
	}
	a.Urgent = a.Urgent || other.Urgent
	a.Shedding, a.Queueing = max(a.Shedding, other.Shedding), max(a.Queueing, other.Queueing)
}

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
