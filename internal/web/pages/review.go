package pages

import (
	"net/http"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
)

// mostDetailed is how many fleets' details one review holds at once, however many fleets there are.
const mostDetailed = 30

func reviewRequest(v *visit) (review.Request, error) {
	q := v.query
	whatIf, err := review.Question{
		Scale: q.Get("scale"), Memory: q.Get("memory"), MaxResidentCells: q.Get("max-resident-cells"), Autoscale: q.Get("autoscale"),
	}.Parse()
	return review.Request{
		To: v.now, Period: v.period, Only: q["fleet"], Namespaces: q["namespace"], Clusters: q["cluster"], WhatIf: whatIf,
		MostDetailed: poller.Known(mostDetailed), Plans: true,
	}, err
}

// review calls use once, with history still open. If that cannot be read, the review is empty and has a warning.
func (s *site) review(v *visit, request review.Request, use func(*review.Review)) {
	used := false
	problems := s.read(v.Context(), func(r *history.Reader) error {
		built, err := review.Build(v.Context(), r, request)
		if err == nil {
			built.Warnings, used = append(warnings(s.Store.Fault(), nil), built.Warnings...), true
			use(built)
		}
		return err
	})
	if !used {
		empty := review.Empty(request)
		empty.Warnings = problems
		use(empty)
	}
}

func (s *site) reviewPage(v *visit) (*document.Document, int) {
	request, err := reviewRequest(v)
	if err != nil {
		problem := document.Paragraph{Text: "That cannot be answered. Check " + err.Error() + ".", Tone: document.Bad}
		return &document.Document{Title: "What if", Sections: []document.Section{{Blocks: []document.Block{problem, whatIfForm(v)}}}}, http.StatusBadRequest
	}
	output := review.Output{All: v.query.Get("all") == "true", Decisions: v.query.Get("decisions") == "true", Served: true}
	if request.Charts = true; output.Decisions || request.WhatIf != nil {
		request.MostDetailed = poller.Known(0)
	}
	var page *document.Document
	s.review(v, request, func(r *review.Review) {
		if page = r.Document(output); len(r.Fleets) > 0 {
			page.Sections[0].Blocks = append(page.Sections[0].Blocks, whatIfForm(v))
			s.linkToFleets(v, page, r)
		}
	})
	page.Controls = v.controls(1, 7, 14, 28)
	if request.WhatIf != nil {
		return page, http.StatusOK
	}
	choices := []document.Phrase{{Text: "latest advice"}, {Text: "all advice", Link: v.with("all", "true")}}
	if output.All {
		choices[0].Link, choices[1].Link = v.with("all", ""), ""
	}
	page.Controls.Groups = append(page.Controls.Groups, choices)
	return page, http.StatusOK
}

// linkToFleets leads from each fleet's section to its page, if it is still polled.
func (s *site) linkToFleets(v *visit, page *document.Document, r *review.Review) {
	polled := map[fleet.ID]bool{}
	for _, view := range s.Views() {
		polled[view.Spec.ID] = true
	}
	links := map[string]document.Phrase{}
	for i := range r.Fleets {
		if f := &r.Fleets[i]; polled[f.ID()] {
			links[f.Anchor()] = document.Phrase{Text: "This fleet now", Link: v.fleetLink(f.ID())}
		}
	}
	for i := range page.Sections {
		page.Sections[i].Link = links[page.Sections[i].Anchor]
	}
}

func whatIfForm(v *visit) document.Form {
	field := func(label, name, placeholder string) document.Field {
		return document.Field{Label: label, Name: name, Value: v.query.Get(name), Placeholder: placeholder}
	}
	return document.Form{Legend: "What if", Kept: v.query, Button: "Answer", Fields: []document.Field{
		field("Times the load", "scale", "3"), field("Memory a node", "memory", "16Gi"),
		field("Cell cap", "max-resident-cells", "2000"), field("Min:max:target", "autoscale", "2:20:60"),
	}}
}

func (s *site) reviewAPI(w http.ResponseWriter, r *http.Request) {
	var request review.Request
	v, err := newVisit(r, "7d")
	if err == nil {
		request, err = reviewRequest(v)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	s.review(v, request, func(result *review.Review) {
		if v.query.Get("decisions") == "true" {
			result = result.OnlyDecisions()
		}
		_ = result.StreamJSON(r.Context(), w) // It fails only when the client has gone.
	})
}
