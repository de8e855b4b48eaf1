// Package pages serves what people read in a browser, and the parts of the API that come from history.
package pages

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/docs"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/internal/web/manual"
)

// Options say what the pages show.
type Options struct {
	Views func() []fleet.View
	Store *history.Store
	// Outlooks may be nil, and then the review offers no schedule.
	Outlooks *review.Outlooks
	// ExternalURL is where people reach the pages. It may be empty.
	ExternalURL string
	// ReloadError, unless nil, returns why the configuration's last reload was refused, if it was.
	ReloadError func() error
}

type site Options

// Routes returns the handlers, by their [http.ServeMux] patterns.
func Routes(options Options) map[string]http.Handler {
	s, limit := site(options), web.LimitHistoryReads()
	s.Outlooks = cmp.Or(s.Outlooks, new(review.Outlooks))
	fleetPage, docsPage := s.serve("24h", liveRefresh, s.fleet), s.serve("24h", 0, manualPage)
	return map[string]http.Handler{
		"GET /{$}": s.serve("24h", liveRefresh, s.overview),
		"GET /fleet": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if readsHistory(r) {
				limit(fleetPage).ServeHTTP(w, r)
			} else {
				fleetPage.ServeHTTP(w, r)
			}
		}),
		"GET /review":            limit(s.serve("7d", reviewRefresh, s.reviewPage)),
		"GET /docs":              docsPage,
		"GET /docs/{page...}":    docsPage,
		"GET /api/v1/review":     limit(http.HandlerFunc(s.reviewAPI)),
		"GET " + api.HistoryPath: limit(http.HandlerFunc(s.historyAPI)),
	}
}

// readsHistory is false for the refresh of a fleet's open page, which has only live advice, and must not seem lost while the daemon is busy.
func readsHistory(page *http.Request) bool {
	return page.URL.Path == "/review" || page.URL.Path == "/fleet" && page.URL.Query().Get("brief") != "true"
}

// How often an open page asks for itself again. A review costs far more than live advice, and changes slowly.
const (
	liveRefresh   = 5 * time.Second
	reviewRefresh = time.Minute
)

func (s *site) serve(defaultPeriod string, refresh time.Duration, build func(*visit) (*document.Document, int)) http.Handler {
	policy := document.Policy() + "; frame-ancestors 'none'"
	var drawingLive sync.Mutex
	draw := func(r *http.Request, body io.Writer) (code int, err error) {
		// No bound refuses a live page, so they are drawn one at a time, and a crowd takes no more memory than one person.
		if !readsHistory(r) {
			drawingLive.Lock()
			defer drawingLive.Unlock()
		}
		var page *document.Document
		v, err := newVisit(r, defaultPeriod)
		if err == nil {
			page, code = build(v)
		} else {
			page, code = refusal(v, err), http.StatusBadRequest
		}
		if code == http.StatusOK || code == http.StatusNotFound { // A fleet that is missing may be about to be polled.
			page.Refresh = refresh
		}
		page.Menu, page.Sections = v.menu(), append(s.refusedReload(), page.Sections...)
		return code, page.WriteHTML(body)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		code, err := draw(r, &body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(code)
		_, _ = body.WriteTo(w) // It fails only when the client has gone.
	})
}

// refusedReload opens every page while the file that a person edited is not the one in force.
func (s *site) refusedReload() []document.Section {
	if s.ReloadError == nil {
		return nil
	}
	err := s.ReloadError()
	if err == nil {
		return nil
	}
	blocks := append(report.Warnings(strings.Split(err.Error(), "\n")),
		document.Plain.Say("Until the file is mended, the last good configuration stays in force, and advice knows nothing of the edit."))
	return []document.Section{{Anchor: "reload", Title: "The configuration was not reloaded", Tone: document.Bad, Blocks: blocks}}
}

// manualPage is a page of the manual, or its index.
func manualPage(v *visit) (*document.Document, int) {
	name := v.PathValue("page")
	if page, err := manual.Page(docs.Pages, name); err == nil {
		return page, http.StatusOK
	}
	index, err := manual.Index(docs.Pages, v.root()+"docs/")
	switch {
	case err != nil:
		return &document.Document{Title: "The manual cannot be shown", Lead: err.Error()}, http.StatusInternalServerError
	case name != "":
		index.Lead = fmt.Sprintf("It has no page named %q.", name)
		return index, http.StatusNotFound
	}
	return index, http.StatusOK
}
