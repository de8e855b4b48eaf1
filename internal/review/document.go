package review

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/apply"
	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Document lays the review out for people. Unless all is set, it lists only each fleet's latest recommendations.
func (r *Review) Document(all bool) *document.Document {
	const layout = "Mon 2 Jan 2006 15:04 MST"
	d := &document.Document{
		Title:    "Fleet review",
		Lead:     fmt.Sprintf("%s to %s (%s)", r.From.Format(layout), r.To.Format(layout), span(r.To.Sub(r.From))),
		Sections: []document.Section{{Blocks: append(WarningBlocks(r.Warnings), r.summary()...)}},
	}
	for i := range r.Fleets {
		f := &r.Fleets[i]
		d.Sections = append(d.Sections, document.Section{
			Anchor: anchor(i), Title: f.ID().String(), Badge: f.verdict(),
			// A new part of a fleet's review is one more entry here.
			Blocks: slices.Concat(f.sizeBlocks(), f.loadBlocks(), f.chartBlocks(), f.findingBlocks(), f.adviceBlocks(all), f.planningBlocks()),
		})
	}
	return d
}

// WarningBlocks shows what is wrong with history.
func WarningBlocks(warnings []string) (blocks []document.Block) {
	for _, warning := range warnings {
		blocks = append(blocks, document.Paragraph{Text: warning, Tone: document.Bad})
	}
	return blocks
}

func anchor(i int) string { return "fleet-" + strconv.Itoa(i+1) }

func (r *Review) summary() []document.Block {
	if len(r.Fleets) == 0 {
		return []document.Block{document.Paragraph{Text: "There is no history of any fleet for this period."}}
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Fleet"}, {Name: "Decision"}, {Name: "Nodes", Numeric: true}, {Name: "Standing", Numeric: true},
		{Name: "Peak cells", Numeric: true}, {Name: "Shed", Numeric: true}, {Name: "Coverage", Numeric: true},
	}}
	deciding := 0
	for i := range r.Fleets {
		f := &r.Fleets[i]
		if f.NeedsDecision() {
			deciding++
		}
		shed := document.Words(minutes(f.SheddingMinutes))
		if f.SheddingMinutes > 0 {
			shed.Tone = document.Bad
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: f.ID().String(), Link: "#" + anchor(i)}, f.verdict(), {Text: strconv.Itoa(f.Current)}, {Text: Count(f.StandingSize)},
			{Text: Count(f.Peak.ResidentCells)}, shed, {Text: percent(f.Coverage)},
		})
	}
	headline := "No fleet needs a decision."
	if deciding > 0 {
		headline = fmt.Sprintf("%d of %s %s a decision.", deciding, english.Plural(len(r.Fleets), "fleet", ""), english.PluralWord(deciding, "needs", "need"))
	}
	headline += " The standing size would have carried the period's peak at target."
	if r.unplanned {
		headline += fmt.Sprintf(" To see next week's plans, review up to %d fleets by name.", mostPlanned)
	}
	return []document.Block{document.Paragraph{Text: headline}, table}
}

func (f *Fleet) verdict() document.Phrase {
	phrase := map[Decision]document.Phrase{
		Grow:         {Text: "grow to " + Count(f.Approve), Tone: document.Warn},
		RaiseMaximum: {Text: "raise the maximum", Tone: document.Warn},
		Shrink:       {Text: "shrink to " + Count(f.Approve), Tone: document.Notice},
		Fix:          {Text: "see findings", Tone: document.Warn},
		Unknown:      {Text: "cannot say", Tone: document.Quiet},
		Keep:         {Text: "keep " + strconv.Itoa(f.Current), Tone: document.Good},
	}[f.Decision]
	if f.NeedsDecision() && f.urgent() {
		phrase.Text, phrase.Tone = phrase.Text+", urgent", document.Bad
	}
	return phrase
}

func (f *Fleet) sizeBlocks() []document.Block {
	blocks := []document.Block{document.Paragraph{Text: f.Reason}}
	size, ok := f.Approve.Get()
	if !ok {
		return blocks
	}
	if f.FirstStep != nil {
		first := fmt.Sprintf("Remove one node at a time, %s apart, starting with", span(f.settings.ScaleDown.Cooldown))
		return slices.Concat(blocks, ChangeBlocks(first, f.FirstStep), ChangeBlocks(fmt.Sprintf("Or, at a quiet hour, go from %d to %d at once", f.Current, size), f.Apply))
	}
	return append(blocks, ChangeBlocks(fmt.Sprintf("To go from %d to %s", f.Current, nodes(size)), f.Apply)...)
}

// ChangeBlocks shows the way to make a change that will last. A nil change gets a note in its place.
func ChangeBlocks(purpose string, change *apply.Change) []document.Block {
	if change == nil {
		return []document.Block{document.Paragraph{Tone: document.Quiet,
			Text: purpose + ", resize the fleet in your usual way. Where nothing else sizes it, set its owner in the configuration to get a command here."}}
	}
	if tool, ok := change.ManagedBy.Get(); ok && change.Patch.IsKnown() {
		label := fmt.Sprintf("%s (in Git, since %s would revert a command):", purpose, tool)
		return []document.Block{document.Code{Label: label, Language: "yaml", Text: change.Patch.Or("")}}
	}
	return []document.Block{document.Code{Label: purpose + ":", Language: "sh", Text: change.Command.Or("")}}
}

func (f *Fleet) loadBlocks() []document.Block {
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
		return when(amount, func(uint64) string { return Bytes(amount) + " of memory" })
	}
	shedBefore := ""
	if f.Previous != nil && before.SheddingMinutes+f.SheddingMinutes > 0 {
		shedBefore = minutes(before.SheddingMinutes) + " the period before"
	}
	hours := func(n float64) string {
		if n >= 10 {
			n = math.Round(n)
		}
		return humanize.Commaf(n)
	}
	facts := document.Facts{
		{Label: "Peak", Value: Count(f.Peak.ResidentCells) + " cells", Note: notes(when(f.Peak.At, Moment), changed(before.PeakChange))},
		{Label: "Typical", Value: Count(f.Typical.ResidentCells) + " cells", Note: notes(memory(f.Typical.MemoryBytes), changed(before.TypicalChange))},
		{Label: "Shedding", Value: minutes(f.SheddingMinutes), Note: notes(shedBefore, "queueing: "+minutes(f.QueueingMinutes))},
		f.NodeHours.fact("Node-hours", hours),
	}
	if f.Cost != nil {
		facts = append(facts, f.Cost.fact("Cost", money))
	}
	if f.Growth != nil {
		facts = append(facts, document.Fact{Label: "Growth", Value: signedPercent(f.Growth.PerWeek) + " a week", Note: f.outlook()})
	}
	return []document.Block{facts}
}

// when is empty for an unknown value.
func when[T comparable](o poller.Optional[T], say func(T) string) string {
	if value, ok := o.Get(); ok {
		return say(value)
	}
	return ""
}

func (s *Spending) fact(label string, say func(float64) string) document.Fact {
	return document.Fact{Label: label, Value: say(s.Used), Note: when(s.Needed, func(n float64) string { return say(n) + " needed" }) +
		when(s.AtStandingSize, func(n float64) string { return "; " + say(n) + " at the standing size" })}
}

func (f *Fleet) outlook() string {
	maximum, bounded := f.Growth.Maximum.Get()
	at, coming := f.Growth.MaximumAt.Get()
	switch {
	case !bounded:
		return "no maximum is set"
	case !coming:
		return fmt.Sprintf("the maximum of %d is not in sight", maximum)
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

func (f *Fleet) findingBlocks() []document.Block {
	var open []recommend.Finding
	var cleared []string
	for _, finding := range f.Findings {
		if finding.Open {
			open = append(open, recommend.Finding{Code: finding.Code, Severity: finding.Severity, Detail: finding.Detail, Remedy: finding.Remedy})
		} else if finding.Severity != recommend.Info {
			cleared = append(cleared, fmt.Sprintf("%s (last seen %s)", finding.Code, Moment(finding.Until)))
		}
	}
	var blocks []document.Block
	if len(open) > 0 {
		blocks = append(blocks, document.Heading("Open findings"), FindingsTable(open))
	}
	if len(cleared) > 0 {
		blocks = append(blocks, document.Paragraph{Text: "Findings that have cleared: " + strings.Join(cleared, ", ") + ".", Tone: document.Quiet})
	}
	return blocks
}

// FindingsTable lists findings with their remedies.
func FindingsTable(findings []recommend.Finding) document.Table {
	table := document.Table{Columns: []document.Column{{Name: "Finding"}, {Name: "Severity"}, {Name: "Evidence and remedy"}}}
	for _, finding := range findings {
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: string(finding.Code)}, {Text: string(finding.Severity), Tone: SeverityTone(finding.Severity)},
			{Text: strings.TrimSuffix(finding.Detail, ".") + ". Remedy: " + finding.Remedy},
		})
	}
	return table
}

// SeverityTone is how a finding of some severity is shown.
func SeverityTone(severity recommend.Severity) document.Tone {
	return map[recommend.Severity]document.Tone{recommend.Info: document.Quiet, recommend.Warning: document.Warn, recommend.Critical: document.Bad}[severity]
}

// latestAdvice is how many recommendations are listed for a fleet, unless all are asked for.
const latestAdvice = 8

func (f *Fleet) adviceBlocks(all bool) []document.Block {
	if len(f.Recommendations) == 0 {
		return []document.Block{document.Paragraph{Text: "No change was advised in this period.", Tone: document.Quiet}}
	}
	var tally []string
	for _, outcome := range []Outcome{Open, Followed, PartlyFollowed, Overridden, Lapsed} {
		if n := f.countOf(outcome); n > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", n, outcome.words()))
		}
	}
	heading, shown := "Advice: "+strings.Join(tally, ", "), f.Recommendations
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
			{Text: Moment(r.Since)}, {Text: fmt.Sprintf("%d → %d (%s)", r.Current, r.Recommended, r.Reason)}, outcome,
			{Text: minutes(r.WaitedMinutes)}, {Text: string(r.Hindsight.Verdict) + ": " + r.Hindsight.Detail, Tone: tone},
		})
	}
	return []document.Block{document.Heading(heading), table}
}

func (o Outcome) words() string { return strings.ReplaceAll(string(o), "_", " ") }

func (f *Fleet) countOf(outcome Outcome) (n int) {
	for i := range f.Recommendations {
		if f.Recommendations[i].Outcome == outcome {
			n++
		}
	}
	return n
}
