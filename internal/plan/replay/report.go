package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/report/chart"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// plot draws one policy's capacity against demand.
type plot struct {
	chart                        *chart.Chart
	demand, capacity, overloaded *chart.Series
}

func newPlot(policy Policy, d *Demand, zone *time.Location) plot {
	c := chart.New("Cells, under "+policy.words(), d.start.In(zone), d.end(), time.Minute)
	return plot{c, c.Add("demand", chart.Area, chart.Blue), c.Add("capacity in service", chart.Steps, chart.Orange), c.Add("overloaded", chart.Band, chart.Red)}
}

func (p plot) add(m minute, capacity int) {
	until := m.Time.Add(time.Minute)
	p.demand.Set(m.Time, until, float64(m.Demand))
	p.capacity.Set(m.Time, until, float64(capacity))
	if m.Demand > capacity {
		p.overloaded.Set(m.Time, until, 1)
	}
}

func (p Policy) words() string {
	return map[Policy]string{
		Planned: "planned", Reactive: "reactive", Scheduled: "scheduled", KEDA: "KEDA at once", KEDALate: "KEDA approved late",
		Fixed: "the best fixed size", Foresight: "perfect foresight",
	}[p]
}

// Document lays the comparison out for people.
func (c *Comparison) Document() *document.Document {
	table := document.Table{Columns: []document.Column{
		{Name: "Policy"}, {Name: "Overloaded min/week", Numeric: true}, {Name: "Mean nodes", Numeric: true},
		{Name: "Against KEDA", Numeric: true}, {Name: "Asks/week", Numeric: true},
	}}
	keda := c.score(KEDA)
	var charts []document.Block
	for _, policy := range c.chosenFirst() {
		s := c.score(policy)
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: s.Policy.words()}, {Text: fmt.Sprintf("%.1f", s.OverloadedMinutes)}, {Text: fmt.Sprintf("%.1f", s.MeanNodes)},
			{Text: fmt.Sprintf("%.2f", s.MeanNodes/keda.MeanNodes)}, {Text: fmt.Sprintf("%.1f", s.Asks)},
		})
		charts = append(charts, document.Figure{Chart: s.chart})
	}
	inMinutes := func(m float64) string { return span(time.Duration(m * float64(time.Minute))) }
	notes := fmt.Sprintf("The three strategies and KEDA approved late wait %s for each approval. The best fixed size is the smallest that is "+
		"overloaded no more than planned. Perfect foresight knows the demand, and changes size %d times a week at most.",
		inMinutes(c.ApprovalDelay), foresightChanges)
	if c.LongestGap > time.Hour.Minutes() {
		notes += fmt.Sprintf(" The demand has gaps of up to %s, which were filled with straight lines.", inMinutes(c.LongestGap))
	}
	const layout = "2 Jan 2006 15:04"
	scope := fmt.Sprintf("Scored from %s to %s %s, after %s of warm-up. Demand peaks at %s cells, and a node holds %s.",
		c.ScoredFrom.In(c.zone).Format(layout), c.To.In(c.zone).Format(layout), c.zone, span(c.ScoredFrom.Sub(c.From)),
		humanize.Comma(int64(c.PeakDemand)), humanize.Comma(int64(c.CellCap)))
	blocks := []document.Block{table, document.Paragraph{Text: scope, Tone: document.Quiet}, document.Paragraph{Text: notes, Tone: document.Quiet}}
	return &document.Document{Title: "Replay", Lead: c.answer(), Sections: []document.Section{{Blocks: append(blocks, charts...)}}}
}

func (c *Comparison) score(policy Policy) Score {
	return c.Scores[slices.IndexFunc(c.Scores, func(s Score) bool { return s.Policy == policy })]
}

func (c *Comparison) chosenFirst() []Policy {
	others := slices.DeleteFunc([]Policy{Reactive, Planned, Scheduled, KEDA, KEDALate, Fixed, Foresight}, func(p Policy) bool { return p == c.chosen })
	return append([]Policy{c.chosen}, others...)
}

// answer says how the chosen strategy did.
func (c *Comparison) answer() string {
	s := c.score(c.chosen)
	overloaded := "would never have been overloaded"
	if s.overloaded > 0 {
		overloaded = fmt.Sprintf("would have been overloaded for %.1f minutes a week", s.OverloadedMinutes)
	}
	return fmt.Sprintf("With the %s strategy, the fleet %s. It would have run %.1f nodes on average, against %.1f under KEDA, with %.1f asks a week.",
		c.chosen, overloaded, s.MeanNodes, c.score(KEDA).MeanNodes, s.Asks)
}

func span(d time.Duration) string { return model.Duration(d.Round(time.Second)).String() }
