// Package report turns what we know of fleets into the blocks of a document, so that advice,
// a figure or a finding looks the same in status, the review and the pages. Package
// document knows nothing of fleets, and writes those blocks as text, Markdown or HTML.
package report

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Unknown stands for a figure that is not known.
const Unknown = "–"

// Count writes a figure with its thousands marked.
func Count[T int | uint64](figure poller.Optional[T]) string {
	if n, ok := figure.Get(); ok {
		return words.Number(n)
	}
	return Unknown
}

// Bytes writes an amount of memory.
func Bytes(amount poller.Optional[uint64]) string {
	if n, ok := amount.Get(); ok {
		return words.Bytes(n)
	}
	return Unknown
}

// Share writes how much of a limit, on each of so many nodes, is in use.
func Share(used, limit poller.Optional[uint64], nodes int) string {
	if !used.IsKnown() || limit.Or(0) == 0 || nodes == 0 {
		return Unknown
	}
	return words.Percent(float64(used.Or(0)) / float64(limit.Or(0)) / float64(nodes))
}

// Moment writes a time with its zone.
func Moment(t time.Time) string { return t.Format("Mon 2 Jan 15:04 MST") }
