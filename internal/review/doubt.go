package review

import (
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// longestGap is the most time out of sight that is taken to hide no peak.
	longestGap = time.Hour
	// leastSight is the share of a period that must be seen whole before a fleet is shrunk.
	leastSight = 0.95
)

// doubt says why history cannot vouch for a size below the present one. It is empty if it can.
func (e *evidence) doubt(f *Fleet, size int) string {
	if open := f.open(); open != nil && open.Action == recommend.ScaleUp {
		return fmt.Sprintf("advice to grow to %d is open", open.Recommended)
	}
	for _, finding := range e.findings {
		if finding.Open && (finding.Severity == recommend.Critical || forbidsRemoval(finding.Code)) {
			if finding.Muted() {
				return fmt.Sprintf("the finding %s is open, though muted", finding.Code)
			}
			return fmt.Sprintf("the finding %s is open", finding.Code)
		}
		if finding.Code == "join_blocked" && !e.fleet.Profile.Capacity.MemoryBytes.IsKnown() {
			return fmt.Sprintf("a node lacked memory headroom at %s and no threshold is known", layout.Moment(finding.Until))
		}
	}
	return e.gap(size)
}

// forbidsRemoval reports a finding under which live advice removes no node either:
// some load is unknown, or the survivors have no room for more.
func forbidsRemoval(code recommend.Code) bool {
	return slices.Contains([]recommend.Code{"node_unreachable", "signal_unreadable", "join_blocked", "nodes_will_not_help"}, code)
}

// gap finds time in which a larger peak could have passed unseen: a long stretch,
// one that has not ended, a stretch of any length next to load that needs all of size, or many short ones.
func (e *evidence) gap(size int) string {
	seenUntil, needBefore, unseen := e.from, 0, time.Duration(0)
	judge := func(until time.Time, needAfter int) string {
		length := until.Sub(seenUntil)
		unseen += max(length, 0)
		doubt := fmt.Sprintf("nodes, signals or limits were out of sight for %s from %s", span(length), layout.Moment(e.local(seenUntil)))
		if length > longestGap {
			return doubt
		}
		if length > history.SampleWidth && max(needBefore, needAfter) >= size && size > e.settings.Bound(1, e.fleet.Size) {
			return doubt + ", close to the peak"
		}
		return ""
	}
	for i := range e.samples {
		s := &e.samples[i]
		if !inSight(s, overlap(s, e.from, e.to)) {
			continue
		}
		if s.Start.After(seenUntil) {
			if doubt := judge(s.Start, e.needs[i]); doubt != "" {
				return doubt
			}
		}
		seenUntil, needBefore = s.End(), e.needs[i]
	}
	if doubt := judge(e.to, 0); doubt != "" {
		return doubt
	}
	if e.to.Sub(seenUntil) > 2*history.SampleWidth {
		return fmt.Sprintf("nodes, signals or limits went out of sight at %s and still are", layout.Moment(e.local(seenUntil)))
	}
	if share := float64(unseen) / float64(e.to.Sub(e.from)); share > 1-leastSight {
		return fmt.Sprintf("nodes, signals or limits were out of sight for %s of the period", percent(share))
	}
	return ""
}

// inSight reports whether enough of a sample's polls saw the whole fleet for its peak to be the fleet's over span.
func inSight(s *history.Sample, span time.Duration) bool {
	return s.Complete-s.Unread > 0 && s.Complete-s.Unread >= span/4
}
