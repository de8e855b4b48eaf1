// Package pages serves what people read in a browser, and the parts of the API
// that come from history. Every link is relative and every page is at the top
// level, so that they work behind any path prefix.
package pages

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// Options say what the pages show.
type Options struct {
	Views func() []fleet.View
	Store *history.Store
	// ExternalURL is where people reach the pages. It may be empty.
	ExternalURL string
}

type site struct {
	Options
}

// Routes returns the handlers, by their [http.ServeMux] patterns.
func Routes(options Options) map[string]http.Handler {
	s := &site{options}
	return bounded(map[string]http.Handler{
		"GET /{$}":               serve("24h", liveRefresh, s.overview),
		"GET /fleet":             serve("24h", liveRefresh, s.fleet),
		"GET /review":            serve("7d", reviewRefresh, s.reviewPage),
		"GET /api/v1/review":     http.HandlerFunc(s.reviewAPI),
		"GET " + api.HistoryPath: http.HandlerFunc(s.historyAPI),
	})
}

// How often an open page asks for itself again. A review costs far more than live advice, and changes slowly.
const (
	liveRefresh   = 5 * time.Second
	reviewRefresh = 5 * time.Minute
)

func serve(defaultPeriod string, refresh time.Duration, build func(*visit) (*document.Document, int)) http.Handler {
	policy := document.Policy() + "; frame-ancestors 'none'"
	var drawingLive sync.Mutex
	draw := func(r *http.Request, body io.Writer) (code int, err error) {
		// No bound refuses a live page, so they are drawn one at a time, and a crowd takes no more memory than one person.
		if readsNothing(r) {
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
		page.Menu = v.menu()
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

func writeJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}
