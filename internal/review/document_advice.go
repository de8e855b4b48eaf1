package review

import (
	"fmt"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// latestAdvice is how many recommendations are listed for a fleet, unless all are asked for.
const latestAdvice = 8

func (f *Fleet) adviceBlocks(all bool) []document.Block {
	if len(f.Recommendations) == 0 {
		if f.entry.Live.Action == "" && f.FromPrometheus > 0 {
			return nil // Prometheus has no record of advice.
		}
		return []document.Block{document.Paragraph{Text: "Live advice asked for no change in this period.", Tone: document.Quiet}}
	}
	var tally []string
	for _, outcome := range []Outcome{Open, Followed, PartlyFollowed, Overridden, Declined, Lapsed} {
		if n := f.countOf(outcome); n > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", n, outcome.words()))
		}
	}
	heading, shown := "Live advice in this period: "+strings.Join(tally, ", "), f.Recommendations
	if !all && len(shown) > latestAdvice {
		heading += fmt.Sprintf(" (the latest %d of %d)", latestAdvice, len(shown))
		shown = shown[len(shown)-latestAdvice:]
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Since"}, {Name: "Advice"}, {Name: "Outcome"}, {Name: "Waited", Numeric: true}, {Name: "In hindsight"},
	}}
	for _, r := range shown {
		outcome := document.Words(r.Outcome.words())
		if r.Outcome == Open {
			outcome.Tone = document.Notice
		}
		tone := map[Verdict]document.Tone{Right: document.Good, Untested: document.Quiet}[r.Hindsight.Verdict]
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: report.Moment(r.Since)}, {Text: fmt.Sprintf("%d → %d (%s)", r.Current, r.Recommended, strings.ReplaceAll(string(r.Reason), "_", " "))}, outcome,
			{Text: minutes(r.WaitedMinutes)}, {Text: string(r.Hindsight.Verdict) + ": " + r.Hindsight.Detail, Tone: tone, More: r.DeclinedBy.Or("")},
		})
	}
	return []document.Block{document.Heading(heading), table}
}

func (o Outcome) words() string { return strings.ReplaceAll(string(o), "_", " ") }
