package pages

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/forecast"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func (s *site) fleet(v *visit) (*document.Document, int) {
	id := fleet.ID{Namespace: v.query.Get("namespace"), Name: v.query.Get("fleet")}
	views := s.Views()
	i := slices.IndexFunc(views, func(view fleet.View) bool { return view.Spec.ID == id })
	if i < 0 {
		return &document.Document{Title: "No such fleet", Lead: fmt.Sprintf("This exporter is not polling a fleet named %q.", id)}, http.StatusNotFound
	}
	view := &views[i]
	sections := []document.Section{
		{Title: "Advice", Badge: verdict(&view.Advice), Blocks: adviceBlocks(v, view)},
		{Title: "Findings", Blocks: findingBlocks(view.Advice.Findings)},
		{Title: "History", Blocks: s.historyBlocks(v, view)},
		{Title: "Nodes", Blocks: nodeBlocks(view)},
		{Title: "Signals", Blocks: signalBlocks(&view.Advice)},
		{Title: "Settings", Blocks: settingBlocks(view.Spec.Origins)},
	}
	return &document.Document{
		Title: id.String(), Lead: "Polled " + view.Observation.Snapshot.Time.In(v.now.Location()).Format("Mon 2 Jan 15:04:05 MST") + ".",
		Controls: v.controls(1, 7, 28, 90),
		Sections: slices.DeleteFunc(sections, func(section document.Section) bool { return len(section.Blocks) == 0 }),
	}, http.StatusOK
}

func adviceBlocks(v *visit, view *fleet.View) []document.Block {
	advice, load := &view.Advice, view.Advice.Load
	of := func(used, limit poller.Optional[uint64], what string) string {
		if part := share(used, limit, load.Answered); part != "" {
			return part + " of the " + what
		}
		if limit.IsKnown() {
			return ""
		}
		return "no " + what + " is known"
	}
	blocks := []document.Block{document.Paragraph{Text: advice.Summary}}
	if blocked := advice.Blocked; blocked != nil {
		blocks = append(blocks, document.Paragraph{Text: fmt.Sprintf("Blocked (%s): %s", blocked.Reason, blocked.Detail), Tone: document.Bad})
	}
	if stale := view.Observation.Stale; stale != "" {
		blocks = append(blocks, document.Paragraph{Text: "The list of nodes may be out of date: " + stale, Tone: document.Warn})
	}
	blocks = append(blocks, document.Facts{
		{Label: "Nodes", Value: strconv.Itoa(advice.Current), Note: answering(load).Text + " answer"},
		{Label: "Resident cells", Value: review.Count(load.Cells), Note: of(load.Cells, load.CellCap, "cap")},
		{Label: "Memory", Value: review.Bytes(load.MemoryBytes), Note: of(load.MemoryBytes, load.Threshold, "threshold")},
		{Label: "Reason", Value: string(advice.Reason), Note: "since " + review.Moment(advice.Since.In(v.now.Location()))},
	})
	if r := advice.Removes; r != nil {
		blocks = append(blocks, document.Paragraph{Text: fmt.Sprintf("This removes %s, which has %s cells and %s WebSockets to hand over.",
			r.Node, review.Count(r.ResidentCells), review.Count(r.WebSockets))})
	}
	if advice.Action == recommend.Hold {
		return blocks
	}
	blocks = append(blocks, review.ChangeBlocks("To approve it", advice.Apply)...)
	if change := advice.Apply; change != nil && change.Undo.IsKnown() && !change.ManagedBy.IsKnown() {
		blocks = append(blocks, document.Code{Label: "To undo that:", Language: "sh", Text: change.Undo.Or("")})
	}
	return blocks
}

func findingBlocks(findings []recommend.Finding) []document.Block {
	if len(findings) == 0 {
		return nil
	}
	return []document.Block{review.FindingsTable(findings)}
}

func (s *site) historyBlocks(v *visit, view *fleet.View) []document.Block {
	from := v.now.Add(-v.period)
	var (
		fleets     []history.Fleet
		remembered []history.Sample
	)
	problems := s.read(v.Context(), func(r *history.Reader) (err error) {
		if fleets, err = r.Fleets(v.Context()); err == nil {
			remembered, err = r.Samples(v.Context(), view.Spec.ID, from.Add(-forecast.Memory), v.now)
		}
		return err
	})
	samples := history.Between(remembered, from, v.now)
	blocks := review.WarningBlocks(problems)
	if len(samples) == 0 {
		return append(blocks, document.Paragraph{Text: "There is no history for this period.", Tone: document.Quiet})
	}
	for _, c := range review.Charts(samples, view.Advice.Targets, from, v.now) {
		blocks = append(blocks, document.Figure{Chart: c})
	}
	if i := slices.IndexFunc(fleets, func(f history.Fleet) bool { return f.ID() == view.Spec.ID }); i >= 0 {
		if c := review.ForecastChart(&fleets[i], remembered, from, v.now); c != nil {
			blocks = append(blocks, document.Figure{Chart: c})
		}
	}
	return blocks
}

func nodeBlocks(view *fleet.View) []document.Block {
	nodes := view.Observation.Snapshot.Nodes
	if len(nodes) == 0 {
		return []document.Block{document.Paragraph{Text: "No node is listed.", Tone: document.Quiet}}
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Node"}, {Name: "Cells", Numeric: true}, {Name: "Of cap", Numeric: true}, {Name: "Memory", Numeric: true},
		{Name: "Of threshold", Numeric: true}, {Name: "Waiting", Numeric: true}, {Name: "WebSockets", Numeric: true}, {Name: "State"},
	}}
	for i := range nodes {
		node := &nodes[i]
		figures := make([]document.Phrase, 6)
		if state := node.State; state != nil {
			cells, memory := poller.Known(state.Occupied), state.PressureBytes()
			figures = []document.Phrase{
				{Text: review.Count(cells)}, {Text: share(cells, node.Limits.MaxResidentCells, 1)},
				{Text: review.Bytes(memory)}, {Text: share(memory, node.Limits.Threshold(), 1)},
				{Text: review.Count(state.CapacityWaiting)}, {Text: review.Count(state.WebSockets)},
			}
		}
		table.Rows = append(table.Rows, slices.Concat([]document.Phrase{{Text: node.Name}}, figures, []document.Phrase{condition(node)}))
	}
	return []document.Block{table}
}

func condition(node *poller.Node) document.Phrase {
	switch state := node.State; {
	case state == nil:
		return document.Phrase{Text: fmt.Sprintf("%s: %s", node.Failure.Cause, node.Failure.Detail), Tone: document.Bad}
	case state.Shedding.Is(true):
		return document.Phrase{Text: "shedding: " + state.SheddingReason, Tone: document.Bad}
	case state.Draining.Is(true):
		return document.Phrase{Text: "draining", Tone: document.Warn}
	case node.Pod != nil && !node.Pod.Ready:
		return document.Phrase{Text: "unready", Tone: document.Warn}
	case state.Headroom.Is(false):
		return document.Phrase{Text: "no headroom", Tone: document.Warn}
	}
	return document.Phrase{Text: "ok", Tone: document.Good}
}

func signalBlocks(advice *fleet.Advice) []document.Block {
	table := document.Table{Columns: []document.Column{{Name: "Signal"}, {Name: "Nodes needed", Numeric: true}, {Name: "Why"}}}
	for _, signal := range advice.Signals {
		tone := document.Plain
		if needed, ok := signal.Required.Get(); !ok {
			tone = document.Quiet
		} else if needed > advice.Current {
			tone = document.Warn
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: string(signal.Name), Tone: tone}, {Text: review.Count(signal.Required), Tone: tone}, {Text: signal.Detail},
		})
	}
	return []document.Block{table}
}

func settingBlocks(origins []fleet.Origin) []document.Block {
	if len(origins) == 0 {
		return nil
	}
	table := document.Table{Columns: []document.Column{{Name: "Setting"}, {Name: "Value"}}}
	for _, origin := range origins {
		table.Rows = append(table.Rows, []document.Phrase{{Text: origin.Key}, {Text: origin.Value + " (" + origin.Source + ")"}})
	}
	return []document.Block{table}
}
