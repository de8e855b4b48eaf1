package pages

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/poller"
)

// mostDetailed is the most fleets whose details one review holds at once. A page of more links to each fleet's own.
const mostDetailed = 50

// review calls use once, with history still open. If that cannot be read, the review is empty and has a warning.
// It returns an error, and calls nothing, if the visit's parameters are not valid.
func (s *site) review(v *visit, format report.Format, use func(*report.Review)) error {
	q := v.query
	whatIf, notes, err := report.Question{
		Scale: q.Get("scale"), Memory: q.Get("memory"), MaxResidentCells: q.Get("max-resident-cells"), Autoscale: q.Get("autoscale"),
	}.Parse()
	if err != nil {
		return err
	}
	request := review.Request{
		To: v.now, Period: v.period, Only: q["fleet"], Namespaces: q["namespace"], Clusters: q["cluster"], Labels: make(fleet.Selector, len(q["label"])),
		WhatIf: whatIf, MostDetailed: poller.Known(mostDetailed),
	}
	for i, label := range q["label"] {
		if err := request.Labels[i].UnmarshalText([]byte(label)); err != nil {
			return fmt.Errorf("label: %w", err)
		}
	}
	options := report.ReviewOptions{
		Format: format, All: q.Get("all") == "true", Decisions: q.Get("decisions") == "true", FleetLink: s.liveLinks(v),
		FlagOf: func(history.Source) string { return "--server=" + cmp.Or(s.ExternalURL, ownURL(v.Request)) },
	}

	used := false
	problems := s.read(v.Context(), func(reader *history.Reader) error {
		built, err := report.NewReview(v.Context(), s.Outlooks.Beside(reader), request, options)
		if err == nil {
			built.Warnings, used = append(append(warnings(s.Store.Fault(), nil), notes...), built.Warnings...), true
			use(built)
		}
		return err
	})
	if used {
		return nil
	}
	if len(problems) > 0 { // The fleets that were asked for may well exist.
		request = review.Request{To: request.To, Period: request.Period}
	}
	empty, err := report.NewReview(v.Context(), history.Merged{}, request, options)
	if err == nil {
		empty.Warnings = problems
		use(empty)
	}
	return err
}

// ownURL is the daemon's address, as the reader reached it.
func ownURL(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// liveLinks returns a function that gives the link to a fleet's page, or "" if it is no longer polled.
func (s *site) liveLinks(v *visit) func(fleet.ID) string {
	links := map[fleet.ID]string{}
	for _, view := range s.Views() {
		links[view.Spec.ID] = v.fleetLink(view.Spec.ID)
	}
	return func(id fleet.ID) string { return links[id] }
}

func (s *site) reviewPage(v *visit) (page *document.Document, code int) {
	err := s.review(v, report.HTML, func(r *report.Review) {
		if page, code = r.Document(), http.StatusOK; r.Missing() != nil {
			code = http.StatusNotFound
		}
		if len(r.Fleets) > 0 {
			page.Sections = append(page.Sections, document.Section{Blocks: []document.Block{whatIfForm(v)}})
		}
		page.Controls = v.controls(v.periods(1, 7, 14, 28))
		if r.WhatIf == nil {
			page.Controls.Groups = append(page.Controls.Groups, v.toggle("all", "true", "in brief", "in full"))
		}
	})
	if err != nil {
		problem := document.Bad.Say("That cannot be answered. Check " + err.Error() + ".")
		return &document.Document{Title: "Fleet review", Sections: []document.Section{{Blocks: []document.Block{problem, whatIfForm(v)}}}}, http.StatusBadRequest
	}
	return page, code
}

func whatIfForm(v *visit) document.Form {
	field := func(label, name, placeholder string) document.Field {
		return document.Field{Label: label, Name: name, Value: v.query.Get(name), Placeholder: placeholder}
	}
	form := v.form("Answer",
		field("Times the load", "scale", "3"), field("Memory a node", "memory", "16Gi or 2x"),
		field("Cell cap", "max-resident-cells", "2000 or 2x"), field("Min:max:target", "autoscale", "2:20:60"),
	)
	form.Legend = "What if"
	return form
}

func (s *site) reviewAPI(w http.ResponseWriter, r *http.Request) {
	v, err := newVisit(r, "7d")
	if err == nil {
		err = s.review(v, report.JSON, func(result *report.Review) {
			if missing := result.Missing(); missing != nil {
				http.Error(w, missing.Error(), http.StatusNotFound)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			if err := api.WriteReview(r.Context(), w, result); err != nil {
				panic(http.ErrAbortHandler) // Half a review must not pass for a whole one.
			}
		})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}
