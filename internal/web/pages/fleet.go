package pages

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/celld-exporter/celld-exporter/internal/api"
	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/forecast"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
)

func (s *site) fleet(v *visit) (*document.Document, int) {
	id := fleet.ID{Namespace: v.query.Get("namespace"), Name: v.query.Get("fleet")}
	views := s.Views()
	i := slices.IndexFunc(views, func(view fleet.View) bool { return view.Spec.ID == id })
	if i < 0 {
		return &document.Document{Title: "No such fleet", Lead: fmt.Sprintf("This exporter is not polling a fleet named %q.", id)}, http.StatusNotFound
	}
	view := &views[i]
	advice, polled := &view.Advice, api.NewFleet(view)
	sections := []document.Section{
		{Title: "Advice", Badge: verdict(advice), Blocks: slices.Concat(layout.Steps(advice.Steps), layout.Why(advice, polled.Stale), loadBlocks(v, advice), layout.Approval(advice))},
		{Title: "Findings", Blocks: layout.Findings(advice.Findings)},
		{Title: "History", Blocks: s.historyBlocks(v, view)},
		{Title: "Nodes", Blocks: layout.Nodes(polled.Nodes)},
		{Title: "Signals", Blocks: signalBlocks(advice)},
		{Title: "Settings", Blocks: settingBlocks(view.Spec.Origins)},
	}
	return &document.Document{
		Title: id.String(), Lead: "Polled " + view.Observation.Snapshot.Time.In(v.now.Location()).Format("Mon 2 Jan 15:04:05 MST") + ".",
		Controls: v.controls(1, 7, 28, 90),
		Sections: slices.DeleteFunc(sections, func(section document.Section) bool { return len(section.Blocks) == 0 }),
	}, http.StatusOK
}

func loadBlocks(v *visit, advice *fleet.Advice) []document.Block {
	load := advice.Load
	of := func(used, limit poller.Optional[uint64], what string) string {
		if !limit.IsKnown() {
			return "no " + what + " is known"
		}
		return layout.Share(used, limit, load.Answered) + " of the " + what
	}
	return []document.Block{document.Facts{
		{Label: "Nodes", Value: strconv.Itoa(advice.Current), Note: answering(load).Text + " answer"},
		{Label: "Resident cells", Value: layout.Count(load.Cells), Note: of(load.Cells, load.CellCap, "cap")},
		{Label: "Memory", Value: layout.Bytes(load.MemoryBytes), Note: of(load.MemoryBytes, load.Threshold, "threshold")},
		{Label: "Reason", Value: string(advice.Reason), Note: "since " + layout.Moment(advice.Since.In(v.now.Location()))},
	}}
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
	blocks := layout.Warnings(problems)
	i := slices.IndexFunc(fleets, func(f history.Fleet) bool { return f.ID() == view.Spec.ID })
	if i < 0 || len(samples) == 0 {
		return append(blocks, document.Paragraph{Text: "There is no history for this period.", Tone: document.Quiet})
	}
	for _, c := range review.Charts(&fleets[i].Profile, samples, view.Advice.Targets, from, v.now) {
		blocks = append(blocks, document.Figure{Chart: c})
	}
	if c := review.ForecastChart(&fleets[i], remembered, from, v.now); c != nil {
		blocks = append(blocks, document.Figure{Chart: c})
	}
	return blocks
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
			{Text: string(signal.Name), Tone: tone}, {Text: layout.Count(signal.Required), Tone: tone}, {Text: signal.Detail},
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
