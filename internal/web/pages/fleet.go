package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// fleet is the page at /fleet, which has all that is known of one fleet now.
func (s *site) fleet(v *visit) (*document.Document, int) {
	id := fleet.ID{Namespace: v.query.Get("namespace"), Name: v.query.Get("fleet")}
	found := findFleets(s.Views(), id)
	if len(found) != 1 {
		return noOneFleet(v, id, found), http.StatusNotFound
	}
	view := &found[0]
	if v.typedZone == "" {
		v.now = v.now.In(view.Spec.Zone())
	}
	past := document.Section{Anchor: "history", Title: "History", Costly: true}
	if readsHistory(v.Request) {
		past.Blocks = s.historyBlocks(v, view)
	}
	advice, live := &view.Advice, &report.LiveFleets(found, v.now)[0]
	sections := []document.Section{
		adviceSection(v, live),
		findingsSection(advice.Findings),
		{Anchor: "calendar", Title: "Calendar", Blocks: report.Calendar(view.Spec.Calendar(), v.now)},
		past,
		{Anchor: "nodes", Title: "Nodes now", Blocks: report.Nodes(live.Nodes)},
		{Anchor: "signals", Title: "Signals now", Folded: true, Blocks: signalBlocks(advice)},
		{Anchor: "settings", Title: "Settings", Folded: true, Blocks: settingBlocks(live.Settings)},
	}
	return &document.Document{
		Title: view.Spec.ID.String(), Lead: "Polled " + live.PolledAt.In(v.now.Location()).Format(toTheSecond) + ".",
		Controls: v.controls(v.periods(1, 7, 28, 90)), Sections: sections,
	}, http.StatusOK
}

const toTheSecond = "Mon 2 Jan 15:04:05 MST"

// findFleets returns the fleet of exactly that ID. With no namespace, the name may also be NAMESPACE/NAME, or that of fleets in any namespace.
func findFleets(views []fleet.View, id fleet.ID) (found []fleet.View) {
	for i := range views {
		switch other := views[i].Spec.ID; {
		case other == id:
			return views[i : i+1]
		case id.Namespace == "" && other.Matches(id.Name):
			found = append(found, views[i])
		}
	}
	return found
}

func noOneFleet(v *visit, id fleet.ID, found []fleet.View) *document.Document {
	if len(found) == 0 {
		return &document.Document{Title: "No such fleet", Lead: fmt.Sprintf("This exporter is not polling a fleet named %q.", id)}
	}
	return &document.Document{
		Title: "Which fleet?", Lead: fmt.Sprintf("%d fleets are named %q.", len(found), id),
		Sections: []document.Section{{Blocks: []document.Block{report.NewOverview(report.LiveFleets(found, v.now)).Table(v.fleetLink)}}},
	}
}

// adviceSection has what a person who was paged reads first: the headline, the steps, and then why.
func adviceSection(v *visit, live *report.LiveFleet) document.Section {
	verdict := live.Verdict()
	section := document.Section{
		Anchor: "advice", Title: verdict.Text, Tone: verdict.Tone, Blocks: live.AdviceBlocks(),
		Link: document.Phrase{Text: "This fleet's review", Link: v.link("review", url.Values{"fleet": {live.ID().String()}})},
	}
	if !live.Overdue {
		section.Blocks = append(section.Blocks, loadBlocks(v, live)...)
	}
	return section
}

// findingsSection is folded away unless one of the findings needs a person.
func findingsSection(findings []recommend.Finding) document.Section {
	section := document.Section{Anchor: "findings", Title: "Findings", Blocks: report.Findings(findings)}
	if !slices.ContainsFunc(findings, func(f recommend.Finding) bool { return f.Severity != recommend.Info }) {
		section.Folded, section.Badge = true, document.Quiet.Say(words.Number(len(findings))+" for information")
	}
	return section
}

func loadBlocks(v *visit, live *report.LiveFleet) []document.Block {
	advice := live.Advice
	load := advice.Load
	of := func(used, limit poller.Optional[uint64], what string) string {
		if !limit.IsKnown() {
			return "no " + what + " is known"
		}
		share := report.Share(used, limit, load.Answered) + " of the " + what
		if load.Answered < load.Nodes {
			return share + ", on the nodes that answer"
		}
		return share
	}
	shedding := document.Fact{Label: "Shedding", Value: report.Unknown}
	if load.Answered > 0 {
		shedding.Value, shedding.Note = fmt.Sprintf("%d of %d", advice.Assessment.Harm.Shedding, load.Answered), "refuse new cells"
	}
	answering, _ := live.Answering()
	since := document.Fact{Label: "Asked since", Value: advice.Since.In(v.now.Location()).Format("Mon 2 Jan 15:04")}
	if advice.Action == recommend.Hold {
		since.Label = "Held since"
	}
	return []document.Block{document.Heading("Now, at the last poll"), document.Facts{
		{Label: "Nodes", Value: report.Count(advice.Assessment.Size), Note: answering.Text + " answer"},
		shedding,
		{Label: "Resident cells", Value: report.Count(load.Cells), Note: of(load.Cells, load.CellCap, "cap")},
		{Label: "Memory", Value: report.Bytes(load.MemoryBytes), Note: of(load.MemoryBytes, load.Threshold, "threshold")},
		since,
	}}
}

func (s *site) historyBlocks(v *visit, view *fleet.View) []document.Block {
	from := v.now.Add(-v.period)
	var (
		fleets     []history.Fleet
		remembered history.Period
	)
	problems := s.read(v.Context(), func(r *history.Reader) (err error) {
		if fleets, err = r.Fleets(v.Context()); err == nil {
			remembered, err = r.Period(v.Context(), view.Spec.ID, from.Add(-plan.Memory), v.now)
		}
		return err
	})
	samples := fleet.Between(remembered.Samples, from, v.now)
	blocks := report.Warnings(problems)
	i := slices.IndexFunc(fleets, func(f history.Fleet) bool { return f.ID() == view.Spec.ID })
	if i < 0 || len(samples) == 0 {
		return append(blocks, document.Quiet.Say("There is no history for this period."))
	}
	blocks = append(blocks, report.Charts(&fleets[i].Profile, samples, view.Advice.Targets, from, v.now)...)
	return append(blocks, report.ForecastChart(&fleets[i], remembered.Samples, from, v.now))
}

func signalBlocks(advice *fleet.Advice) []document.Block {
	table := document.Table{Columns: []string{"Signal", "Nodes needed", "Why"}, Figures: 1}
	for _, signal := range advice.Signals {
		tone := document.Plain
		if needed, ok := signal.Required.Get(); !ok {
			tone = document.Quiet
		} else if needed > advice.Current {
			tone = document.Warn
		}
		table.Rows = append(table.Rows, []document.Phrase{tone.Say(signalName(signal.Name)), tone.Say(report.Count(signal.Required)), {Text: signal.Detail}})
	}
	note := "These are not sizes to approve. The advice also allows for how long a need has lasted, and for the fleet's bounds."
	return []document.Block{document.Quiet.Say(note), table}
}

// signalName says a signal's code in words.
func signalName(code recommend.Reason) string {
	names := map[recommend.Reason]string{
		recommend.ReasonShedding: "Nodes that refuse cells", recommend.ReasonQueueing: "Cells that wait for room",
		recommend.ReasonCells: "Resident cells", recommend.ReasonCPU: "CPU",
	}
	return cmp.Or(names[code], strings.ToUpper(string(code[:1]))+string(code[1:]))
}

func settingBlocks(origins []fleet.Origin) []document.Block {
	table := document.Table{Columns: []string{"Setting", "Value", "Source"}}
	for _, origin := range origins {
		table.Add(origin.Key, origin.Value, origin.Source)
	}
	return []document.Block{table}
}
