package report

import (
	"cmp"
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
	"github.com/celld-exporter/celld-exporter/recommend"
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
	bounds := cmp.Or(q.Autoscale, &review.Autoscale{})
	changes := []string{
		onlyIf(q.Scale != 1, times("load")(q.Scale)), ifKnown(q.MemoryScale, times("memory")), ifKnown(q.MaxResidentCellsScale, times("cell cap")),
		ifKnown(q.MemoryBytes, func(bytes uint64) string { return words.Bytes(bytes) + " of memory on each node" }),
		ifKnown(q.MaxResidentCells, func(cells uint64) string { return "a cap of " + words.Counted(cells, "cell") }),
		ifKnown(bounds.MinReplicas, func(n int) string { return "a minimum of " + words.Nodes(n) }),
		ifKnown(bounds.MaxReplicas, func(n int) string { return "a maximum of " + words.Nodes(n) }),
		ifKnown(bounds.Target, func(target recommend.Percent) string { return fmt.Sprintf("a target of %d%%", target) }),
	}
	return cmp.Or(words.List(slices.DeleteFunc(changes, func(text string) bool { return text == "" }), "and"), "the same load")
}

func explainAnswer(f *review.Fleet, q *review.WhatIf) {
	a, limits := f.WhatIf, f.Recorded.Profile.Capacity
	if a.Need.Cause.Undecided() {
		a.Headline, a.Reason = "No answer", words.Sentences(needInWords(f, a.Need))
		return
	}
	size, firm, evicts := a.Need.Size, a.Nodes.IsKnown(), f.Recorded.Profile.IdleEviction.Is(true)
	a.Headline = onlyIf(!firm, "At least ") + onlyIf(firm && !evicts, "At most ") + words.Nodes(size) +
		onlyIf(firm && f.Grounds.Schedule != nil, fmt.Sprintf(" at the peak, against %d today", a.Today)) +
		onlyIf(size > a.Maximum.Or(size), fmt.Sprintf(", which is above the maximum of %d", a.Maximum.Or(0)))

	otherNodes := q.MemoryScale.IsKnown() || q.MaxResidentCells.IsKnown() || q.MaxResidentCellsScale.IsKnown()
	a.Reason = words.Sentences(needInWords(f, a.Need),
		onlyIf(!firm, "there is only "+words.Duration(f.Observed)+" of history, so the real peak may be higher"),
		onlyIf(a.Understated, "an overload or a gap in history may have hidden a higher peak"),
		onlyIf(firm && !evicts, mayBeIdle),
		onlyIf(otherNodes && !q.MemoryBytes.Else(limits.MemoryBytes).IsKnown(), "the nodes' memory is unknown, so their cells may not fit in it"),
		onlyIf(q.MaxResidentCellsScale.IsKnown() && !limits.Cells.IsKnown(), "the nodes have no known cap to multiply"),
	)
}

// whatIfBlocks have answers only, so that nothing in them can be mistaken for something to run.
func (r *Review) whatIfBlocks() []document.Block {
	table := document.Table{Columns: []string{"Fleet", "Nodes now", "A month", "Would need"}, Figures: 2}
	for i := range r.Fleets {
		f := &r.Fleets[i]
		answer := document.Phrase{Text: f.WhatIf.Headline, More: onlyIf(!r.options.Decisions, f.WhatIf.Reason)}
		if size := f.WhatIf.Need.Size; size > f.WhatIf.Maximum.Or(size) {
			answer.Tone = document.Warn
		}
		now := cmp.Or(onlyIf(f.CurrentKnown, words.Number(f.Current)), Unknown)
		table.Rows = append(table.Rows, []document.Phrase{{Text: fleetTitle(f)}, {Text: now}, {Text: cmp.Or(costChange(f), Unknown)}, answer})
	}
	resized := r.WhatIf.MemoryBytes.IsKnown() || r.WhatIf.MemoryScale.IsKnown()
	pricing := onlyIf(resized && len(r.CostChanges) > 0, "a node's price is taken to follow its memory")
	return []document.Block{
		document.Notice.Say("This is a what-if, and not advice. It shows what the period would have needed with " + questionInWords(r.WhatIf) + "."),
		table, document.Plain.Say(words.Sentences(onlyIf(len(r.Fleets) == 0, r.tally()), r.total(), pricing)),
	}
}
