package review

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/poller"
)

func (f *Fleet) loadBlocks() []document.Block {
	if !f.seen() {
		return []document.Block{document.Paragraph{Text: "No node answered in this period, so its load and cost are unknown.", Tone: document.Quiet}}
	}
	var before Previous
	if f.Previous != nil {
		before = *f.Previous
	}
	notes := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	}
	changed := func(share poller.Optional[float64]) string {
		return when(share, func(s float64) string { return signedPercent(s) + " on the period before" })
	}
	memory := func(amount poller.Optional[uint64]) string {
		return when(amount, func(uint64) string { return report.Bytes(amount) + " of memory" })
	}
	shedBefore := ""
	if f.Previous != nil && before.SheddingMinutes+f.SheddingMinutes > 0 {
		shedBefore = minutes(before.SheddingMinutes) + " in the period before"
	}
	hours := func(n float64) string {
		if n >= 10 {
			n = math.Round(n)
		}
		return humanize.Commaf(n)
	}
	facts := document.Facts{
		{Label: "Peak", Value: report.Count(f.Peak.ResidentCells) + " cells", Note: notes(when(f.Peak.At, report.Moment), changed(before.PeakChange))},
		{Label: "Typical", Value: report.Count(f.Typical.ResidentCells) + " cells", Note: notes(memory(f.Typical.MemoryBytes), changed(before.TypicalChange))},
		{Label: "Shedding", Value: minutes(f.SheddingMinutes), Note: notes(shedBefore, "queueing: "+minutes(f.QueueingMinutes))},
		f.NodeHours.fact("Node-hours", hours),
	}
	if f.Cost != nil {
		facts = append(facts, f.Cost.fact("Cost in the period", func(amount float64) string { return money(amount, f.Currency) }))
	}
	if f.Growth != nil {
		facts = append(facts, document.Fact{Label: "Growth", Value: signedPercent(f.Growth.PerWeek) + " a week", Note: f.outlook()})
	}
	if f.FromPrometheus > 0 {
		facts = append(facts, document.Fact{Label: "Source", Value: "Prometheus", Note: "for " + percent(f.FromPrometheus) + " of the period"})
	}
	return []document.Block{facts}
}

func (s *Spending) fact(label string, say func(float64) string) document.Fact {
	return document.Fact{Label: label, Value: say(s.Used), Note: when(s.Needed, func(n float64) string { return say(n) + " if always sized to target" })}
}

func (f *Fleet) outlook() string {
	maximum, bounded := f.Growth.Maximum.Get()
	at, coming := f.Growth.MaximumAt.Get()
	switch {
	case !bounded:
		return "no maximum is set"
	case !coming:
		return fmt.Sprintf("stays under the maximum of %d for two years or more", maximum)
	case at.Sub(f.LastSeen) < day:
		return fmt.Sprintf("the peak has reached the maximum of %d", maximum)
	}
	return fmt.Sprintf("reaches the maximum of %d around %s", maximum, at.Format("2 Jan 2006"))
}

func (f *Fleet) chartBlocks() (blocks []document.Block) {
	for _, c := range f.charts {
		blocks = append(blocks, document.Figure{Chart: c})
	}
	return blocks
}
