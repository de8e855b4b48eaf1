package review

import (
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
)

// Names reports whether name, which is NAME or NAMESPACE/NAME, picks a fleet.
func Names(name string, id fleet.ID) bool { return name == id.Name || name == id.String() }

// filter is one of the ways in which a request picks fleets.
type filter struct {
	// kind comes before a name in a sentence.
	kind    string
	names   []string
	matches func(name string, f *history.Fleet) bool
}

func (r *Request) filters() []filter {
	return []filter{
		{"", r.Only, func(name string, f *history.Fleet) bool { return Names(name, f.ID()) }},
		{"the namespace ", r.Namespaces, func(name string, f *history.Fleet) bool { return name == f.Namespace }},
		{"the cluster ", r.Clusters, func(name string, f *history.Fleet) bool { return name == f.Cluster }},
	}
}

// Picks reports whether a fleet is among those asked for. It looks only at its names.
func (r *Request) Picks(f *history.Fleet) bool {
	for _, filter := range r.filters() {
		if len(filter.names) > 0 && !slices.ContainsFunc(filter.names, func(name string) bool { return filter.matches(name, f) }) {
			return false
		}
	}
	return true
}

func (r *Review) unmatched() (names []string) {
	for _, filter := range r.request.filters() {
		for _, name := range filter.names {
			if !slices.ContainsFunc(r.Fleets, func(f Fleet) bool { return filter.matches(name, &f.entry.Fleet) }) {
				names = append(names, filter.kind+name)
			}
		}
	}
	return names
}
