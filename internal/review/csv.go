package review

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/celld-exporter/celld-exporter/poller"
)

// cell is one column of a fleet's row. Unknown is empty.
type cell struct{ column, value string }

func (f *Fleet) cells(r *Review) []cell {
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	whole := func(n uint64) string { return strconv.FormatUint(n, 10) }
	instant := func(t time.Time) string { return t.Format(time.RFC3339) }
	seen := func(n float64) string {
		return when(f.Peak.ResidentCells, func(uint64) string { return number(n) })
	}
	answer := cmp.Or(f.WhatIf, &Answer{})
	var before Previous
	if f.Previous != nil {
		before = *f.Previous
	}
	var costUsed, costNeeded, costStanding, perWeek poller.Optional[float64]
	if f.Cost != nil {
		costUsed, costNeeded, costStanding = poller.Known(f.Cost.Used), f.Cost.Needed, f.Cost.AtStandingSize
	}
	var maximumAt poller.Optional[time.Time]
	if f.Growth != nil {
		perWeek, maximumAt = poller.Known(f.Growth.PerWeek), f.Growth.MaximumAt
	}
	var command, patch string
	if change := f.nextChange(); change != nil {
		command, patch = change.Command.Or(""), change.Patch.Or("")
		if change.ManagedBy.IsKnown() {
			command = "" // It would be reverted.
		} else {
			patch = ""
		}
	}
	var findings []string
	for _, finding := range f.Findings {
		if finding.Open {
			findings = append(findings, string(finding.Code))
		}
	}
	tally := func(o Outcome) cell { return cell{"advice_" + string(o), strconv.Itoa(f.countOf(o))} }
	return []cell{
		{"namespace", asText(f.Namespace)}, {"fleet", asText(f.Name)}, {"from", instant(r.From)}, {"to", instant(r.To)},
		{"decision", string(f.Decision)}, {"current", when(f.size(), strconv.Itoa)}, {"standing_size", when(f.StandingSize, strconv.Itoa)},
		{"approve", when(f.Approve, strconv.Itoa)}, {"coverage", number(f.Coverage)},
		{"peak_resident_cells", when(f.Peak.ResidentCells, whole)}, {"peak_at", when(f.Peak.At, instant)},
		{"peak_memory_bytes", when(f.Peak.MemoryBytes, whole)}, {"peak_change", when(before.PeakChange, number)},
		{"typical_resident_cells", when(f.Typical.ResidentCells, whole)}, {"typical_change", when(before.TypicalChange, number)},
		{"shedding_minutes", seen(f.SheddingMinutes)}, {"queueing_minutes", seen(f.QueueingMinutes)},
		{"node_hours_used", seen(f.NodeHours.Used)}, {"node_hours_needed", when(f.NodeHours.Needed, number)},
		{"node_hours_at_standing_size", when(f.NodeHours.AtStandingSize, number)},
		{"cost_used", when(costUsed, number)}, {"cost_needed", when(costNeeded, number)}, {"cost_at_standing_size", when(costStanding, number)},
		{"growth_per_week", when(perWeek, number)}, {"maximum_at", when(maximumAt, instant)},
		tally(Open), tally(Followed), tally(PartlyFollowed), tally(Overridden), tally(Lapsed),
		{"open_findings", asText(strings.Join(findings, " "))}, {"reason", asText(f.Reason)}, {"command", asText(command)}, {"patch", asText(patch)},
		{"cluster", when(f.Cluster, asText)}, {"headline", asText(f.Headline)}, {"urgent", strconv.FormatBool(f.Urgent)},
		{"standing_at_most", strconv.FormatBool(f.StandingAtMost)},
		{"cost_change_per_month", when(f.CostChangePerMonth, number)}, {"currency", when(f.Currency, asText)},
		{"what_if", asText(answer.Headline)}, {"what_if_nodes", when(answer.Nodes, strconv.Itoa)},
		{"what_if_cost_change_per_month", when(answer.CostChangePerMonth, number)}, tally(Declined),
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
	rows := make([][]string, 1+len(r.Fleets))
	for _, c := range new(Fleet).cells(r) {
		rows[0] = append(rows[0], c.column)
	}
	for i := range r.Fleets {
		for _, c := range r.Fleets[i].cells(r) {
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
