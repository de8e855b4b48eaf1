package report

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Question is a [review.WhatIf] as a person typed it. Memory and MaxResidentCells may be multiples,
// such as 2x. Otherwise all but Scale are read as the daemon's flags of those names are.
type Question struct{ Scale, Memory, MaxResidentCells, Autoscale string }

// Parse returns nil if nothing was asked, and warns of values that are easily misread.
// An error starts with the name of the flag or parameter at fault.
func (typed Question) Parse() (q *review.WhatIf, warnings []string, err error) {
	if strings.TrimSpace(typed.Scale+typed.Memory+typed.MaxResidentCells+typed.Autoscale) == "" {
		return nil, nil, nil
	}
	q = &review.WhatIf{}
	flags := config.SizingFlags{Memory: typed.Memory, MaxResidentCells: typed.MaxResidentCells, Autoscale: strings.TrimSpace(typed.Autoscale)}
	var scale poller.Optional[float64]
	for _, field := range []struct {
		name     string
		text     *string
		multiple *poller.Optional[float64]
	}{{"scale", &typed.Scale, &scale}, {"memory", &flags.Memory, &q.MemoryScale}, {"max-resident-cells", &flags.MaxResidentCells, &q.MaxResidentCellsScale}} {
		text := strings.TrimSpace(*field.text)
		number := strings.Trim(text, "xX× ")
		if text == "" || number == text && field.name != "scale" {
			continue
		}
		factor, err := strconv.ParseFloat(number, 64)
		if inRange := factor >= 0.001 && factor <= 1000; err != nil || !inRange {
			return nil, nil, fmt.Errorf("%s: %q is not a multiple from 0.001 to 1000, such as 3x or 1.5x", field.name, text)
		}
		*field.multiple, *field.text = poller.Known(factor), ""
	}
	settings, err := flags.Settings()
	if bad, ok := errors.AsType[*config.FlagError](err); ok {
		return nil, nil, fmt.Errorf("%s: %w", bad.Flag, bad.Cause)
	} else if err != nil {
		return nil, nil, err
	}
	q.Scale, q.MemoryBytes, q.MaxResidentCells = scale.Or(1), settings.Limits().MemoryBytes, settings.Limits().MaxResidentCells
	if q.MaxResidentCells.Is(0) {
		return nil, nil, errors.New("max-resident-cells: nodes with a cap of 0 hold no cells, so give a cap above 0")
	}
	if flags.Autoscale != "" {
		asked := &settings.Autoscaling
		q.Autoscale = &review.Autoscale{MinReplicas: asked.MinReplicas.Optional, MaxReplicas: asked.MaxReplicas.Optional, Target: asked.Targets.Cells.Optional}
	}
	return q, flags.Warnings(), nil
}

// questionInWords returns a question as it follows "with".
func questionInWords(q *review.WhatIf) string {
	times := func(what string) func(float64) string {
		return func(factor float64) string { return fmt.Sprintf("%g times the %s", factor, what) }
	}
	parts := []string{
		ifKnown(q.MemoryScale, times("memory")), ifKnown(q.MaxResidentCellsScale, times("cell cap")),
		ifKnown(q.MemoryBytes, func(bytes uint64) string { return words.Bytes(bytes) + " of memory on each node" }),
		ifKnown(q.MaxResidentCells, func(cells uint64) string { return "a cap of " + words.Counted(cells, "cell") }),
	}
	if q.Scale != 1 {
		parts = slices.Insert(parts, 0, times("load")(q.Scale))
	}
	if a := q.Autoscale; a != nil {
		parts = append(parts,
			ifKnown(a.MinReplicas, func(n int) string { return "a minimum of " + words.Nodes(n) }),
			ifKnown(a.MaxReplicas, func(n int) string { return "a maximum of " + words.Nodes(n) }))
		if target, ok := a.Target.Get(); ok {
			parts = append(parts, fmt.Sprintf("a target of %d%%", target))
		}
	}
	if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) == 0 {
		return "the same load"
	}
	return words.List(parts, "and")
}

func explainAnswer(f *review.Fleet, q *review.WhatIf) {
	a := f.WhatIf
	switch a.Headline = "No answer: " + lackInWords(a.Need.Cause); {
	case a.Need.Cause == review.NodesTooSmall:
		a.Reason = fmt.Sprintf("Each node uses %s with no cells, and would shed at %s.", words.Bytes(a.Peak.Load.BaselineBytes), Bytes(a.Peak.Capacity.MemoryBytes))
		return
	case a.Need.Cause.Undecided():
		a.Reason = words.Sentences(needInWords(f, a.Need, nil))
		return
	}
	why := []string{needInWords(f, a.Need, a.Peak)}
	switch a.Headline = words.Nodes(a.Need.Size); {
	case !a.Nodes.IsKnown():
		a.Headline = "At least " + a.Headline
		why = append(why, "there is only "+words.Duration(f.Observed)+" of history, so the real peak may be higher")
	case !f.Recorded.Profile.IdleEviction.Is(true):
		a.Headline = "At most " + a.Headline
		why = append(why, "if idle eviction is off, cells that nobody uses count as load, and fewer nodes may do")
	}
	if f.Grounds.Schedule != nil && a.Nodes.IsKnown() {
		a.Headline += fmt.Sprintf(" at the peak, against %d today", a.Today)
	}
	if maximum := a.Maximum.Or(a.Need.Size); a.Need.Size > maximum {
		a.Headline += fmt.Sprintf("; your maximum is %d", maximum)
		why = append(why, fmt.Sprintf("%d is above the maximum of %d, which would have to be raised", a.Need.Size, maximum))
	}
	if mean, ok := a.MeanNodes.Get(); ok && q.Autoscale != nil && mean < float64(a.Need.Size) {
		why = append(why, fmt.Sprintf("if it followed the load at once, as under an autoscaler, the fleet would run %.1f nodes on average", mean))
	}
	a.Reason = words.Sentences(slices.Concat(why, answerAssumptions(f, q), []string{otherNodesInWords(a.OtherNodes)})...)
}

// answerAssumptions say what could make an answer wrong.
func answerAssumptions(f *review.Fleet, q *review.WhatIf) (clauses []string) {
	a, limits := f.WhatIf, f.Recorded.Profile.Capacity
	memory, cells := q.MemoryBytes.IsKnown() || q.MemoryScale.IsKnown(), q.MaxResidentCells.IsKnown() || q.MaxResidentCellsScale.IsKnown()
	add := func(applies bool, clause string) {
		if applies {
			clauses = append(clauses, clause)
		}
	}
	add(q.MemoryBytes.IsKnown(), "this assumes celld's default threshold for that memory")
	add(memory && a.CostChangePerMonth.IsKnown(), "the cost assumes that a node's price is in proportion to its memory")
	add(memory && !cells && limits.Cells.IsKnown(), "the cell cap stays at "+Count(limits.Cells)+" unless you ask about another")
	add(!q.MemoryBytes.IsKnown() && (memory || cells) && !limits.MemoryBytes.IsKnown(), "the nodes' memory is unknown, so nothing shows that their cells fit in it")
	add(q.MaxResidentCellsScale.IsKnown() && !limits.Cells.IsKnown(), "the nodes have no known cap to multiply")
	add(a.Caveat.Cause == review.Strained, "the fleet was short of room at times, which hides demand, so the real peak may be higher")
	add(a.Caveat.Cause == review.NodesWillNotHelp, "live advice has found that more nodes do not help this fleet, so fix that first")
	add(a.Caveat.Cause.IsDoubt(), needInWords(f, a.Caveat, nil))
	return clauses
}

// whatIfDocument has answers only, so that nothing in it can be mistaken for something to run.
func (r *Review) whatIfDocument(opening []document.Block) *document.Document {
	opening = append(opening, document.Paragraph{Tone: document.Notice,
		Text: "This is a what-if, and not advice. It shows what the period would have needed with " + questionInWords(r.WhatIf) + "."})
	d := &document.Document{Title: "What if", Lead: r.period(), Sections: []document.Section{{Blocks: append(opening, paragraphs(r.tally())...)}}}
	if len(r.Fleets) == 0 {
		return d
	}
	table := document.Table{Columns: []document.Column{{Name: "Fleet"}, {Name: "Nodes now", Numeric: true}, {Name: "A month", Numeric: true}, {Name: "Would need"}}}
	var omitted int
	for i := range r.Fleets {
		f := &r.Fleets[i]
		answer := document.Words(f.WhatIf.Headline)
		if size := f.WhatIf.Need.Size; size > f.WhatIf.Maximum.Or(size) {
			answer.Tone = document.Warn
		}
		if !r.options.Decisions {
			answer.More = f.WhatIf.Reason
		}
		if !f.WhatIf.CostChangePerMonth.IsKnown() {
			omitted++
		}
		table.Rows = append(table.Rows, []document.Phrase{{Text: fleetTitle(f)}, {Text: Count(presentSize(f))}, costPhrase(f), answer})
	}
	d.Sections[0].Blocks = append(opening, table)
	if priced := slices.ContainsFunc(r.Fleets, func(f review.Fleet) bool { return f.Cost != nil }); len(r.CostChanges) > 0 || !priced {
		d.Sections[0].Blocks = append(d.Sections[0].Blocks, paragraphs(r.totalCost(omitted, "with no firm answer, or no price"))...)
	}
	return d
}
