package pages

import (
	"net/http"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// review is empty, with a warning, when history cannot be read.
func (s *site) review(v *visit, charts bool) *review.Review {
	request := review.Request{To: v.now, Period: v.period, Only: v.query["fleet"], Charts: charts, Plans: true}
	result := review.Empty(request)
	select {
	case s.reviewing <- struct{}{}:
		defer func() { <-s.reviewing }()
	case <-v.Context().Done():
		return result
	}
	problems := s.read(v.Context(), func(r *history.Reader) error {
		built, err := review.Build(v.Context(), r, request)
		if err == nil {
			result = built
		}
		return err
	})
	result.Warnings = problems
	return result
}

func (s *site) reviewPage(v *visit) (*document.Document, int) {
	all := v.query.Get("all") == "true"
	page := s.review(v, true).Document(all)
	page.Controls = v.controls(1, 7, 14, 28)
	choices := []document.Phrase{{Text: "latest advice"}, {Text: "all advice", Link: v.with("all", "true")}}
	if all {
		choices[0].Link, choices[1].Link = v.with("all", ""), ""
	}
	page.Controls.Groups = append(page.Controls.Groups, choices)
	return page, http.StatusOK
}

func (s *site) reviewAPI(w http.ResponseWriter, r *http.Request) {
	v, err := newVisit(r, "7d")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	writeJSON(w, s.review(v, false))
}
