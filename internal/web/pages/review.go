package pages

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web"
)

// flush brings the file up to date, but does not keep a reader waiting on a slow disk.
func (s *site) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if s.Store.Fault() == nil {
		_ = s.Store.Flush(ctx) // A failure becomes the store's fault.
	}
}

// open calls use with the history on the disk, if there is any.
func (s *site) open(ctx context.Context, use func(*history.Reader) error) error {
	r, err := s.Store.Read(ctx)
	if errors.Is(err, history.ErrNoHistory) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}

// read calls use with the latest history, and returns what a reader must be told is wrong with it.
func (s *site) read(ctx context.Context, use func(*history.Reader) error) []string {
	s.flush(ctx)
	return warnings(s.Store.Fault(), s.open(ctx, use))
}

func warnings(writing, reading error) []string {
	list := []string{}
	if writing != nil {
		list = append(list, "History is not being written: "+writing.Error()+".")
	}
	if reading != nil && (writing == nil || reading.Error() != writing.Error()) {
		list = append(list, "History cannot be read: "+reading.Error()+".")
	}
	return list
}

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
	v, err := s.visit(r, "7d")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	web.WriteJSON(w, s.review(v, false))
}
