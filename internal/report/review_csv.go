package report

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// csvCell is one column of a fleet's row. Unknown is empty.
type csvCell struct{ column, value string }

func (r *Review) cells(f *review.Fleet) []csvCell {
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	whole := func(n uint64) string { return strconv.FormatUint(n, 10) }
	instant := func(t time.Time) string { return t.Format(time.RFC3339) }
	seen := func(n float64) string { return onlyIf(f.Peak.ResidentCells.IsKnown(), number(n)) }
	answer, before := cmp.Or(f.WhatIf, &review.Answer{}), cmp.Or(f.Previous, &review.Previous{})
	cost, growth := cmp.Or(f.Cost, &review.Spending{}), cmp.Or(f.Growth, &review.Growth{})
	// A command would be reverted where a tool manages the fleet, so there the row has the patch.
	change := cmp.Or(f.NextChange(), &fleet.Change{})
	command, patch := onlyIf(!change.ManagedBy.IsKnown(), change.Command.Or("")), onlyIf(change.ManagedBy.IsKnown(), change.Patch.Or(""))
	var findings []string
	for _, finding := range f.Grounds.Findings {
		findings = append(findings, string(finding.Code))
	}
	outcomes := map[review.Outcome]int{}
	for i := range f.Recommendations {
		outcomes[f.Recommendations[i].Outcome]++
	}
	tally := func(o review.Outcome) csvCell { return csvCell{"advice_" + string(o), strconv.Itoa(outcomes[o])} }
	return []csvCell{
		{"namespace", asText(f.Namespace)}, {"fleet", asText(f.Name)}, {"from", instant(r.From)}, {"to", instant(r.To)},
		{"decision", string(f.Decision)}, {"current", onlyIf(f.CurrentKnown, strconv.Itoa(f.Current))}, {"standing_size", ifKnown(f.StandingSize, strconv.Itoa)},
		{"approve", ifKnown(f.Approve, strconv.Itoa)}, {"coverage", number(f.Coverage)},
		{"peak_resident_cells", ifKnown(f.Peak.ResidentCells, whole)}, {"peak_at", ifKnown(f.Peak.At, instant)},
		{"peak_memory_bytes", ifKnown(f.Peak.MemoryBytes, whole)}, {"peak_change", ifKnown(before.PeakChange, number)},
		{"typical_resident_cells", ifKnown(f.Typical.ResidentCells, whole)}, {"typical_change", ifKnown(before.TypicalChange, number)},
		{"shedding_minutes", seen(f.SheddingMinutes)}, {"queueing_minutes", seen(f.QueueingMinutes)},
		{"node_hours_used", seen(f.NodeHours.Used)}, {"node_hours_needed", ifKnown(f.NodeHours.Needed, number)},
		{"node_hours_at_standing_size", ifKnown(f.NodeHours.AtStandingSize, number)},
		{"cost_used", onlyIf(f.Cost != nil, number(cost.Used))}, {"cost_needed", ifKnown(cost.Needed, number)}, {"cost_at_standing_size", ifKnown(cost.AtStandingSize, number)},
		{"growth_per_week", onlyIf(f.Growth != nil, number(growth.PerWeek))}, {"maximum_at", ifKnown(growth.MaximumAt, instant)},
		tally(review.Open), tally(review.Followed), tally(review.PartlyFollowed), tally(review.Overridden), tally(review.Lapsed),
		{"open_findings", asText(strings.Join(findings, " "))}, {"reason", asText(f.Reason)}, {"command", asText(command)}, {"patch", asText(patch)},
		{"cluster", ifKnown(f.Cluster, asText)}, {"headline", asText(f.Headline)}, {"urgent", strconv.FormatBool(f.Urgent)},
		{"standing_at_most", strconv.FormatBool(f.StandingAtMost)},
		{"cost_change_per_month", ifKnown(f.CostChangePerMonth, number)}, {"currency", ifKnown(f.Currency, asText)},
		{"what_if", asText(answer.Headline)}, {"what_if_nodes", ifKnown(answer.Nodes, strconv.Itoa)},
		{"what_if_cost_change_per_month", ifKnown(answer.CostChangePerMonth, number)}, tally(review.WasDeclined),
	}
}

// asText keeps a spreadsheet from reading text as a formula.
func asText(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + text
	}
	return text
}

// writeCSV writes a row for each fleet.
func (r *Review) writeCSV(w io.Writer) error {
	fleets := r.Listed()
	rows := make([][]string, 1+len(fleets))
	for _, c := range r.cells(new(review.Fleet)) {
		rows[0] = append(rows[0], c.column)
	}
	for i := range fleets {
		for _, c := range r.cells(&fleets[i]) {
			rows[i+1] = append(rows[i+1], c.value)
		}
	}
	var table bytes.Buffer
	if err := csv.NewWriter(&table).WriteAll(rows); err != nil {
		return err
	}
	text := table.String()
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = "\ufeff" + text // Without the mark, Excel reads UTF-8 as a legacy encoding.
	}
	_, err := io.WriteString(w, text)
	return err
}
