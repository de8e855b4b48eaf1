// Package manual serves the docs, so that an alert's runbook and a finding's
// entry open with nothing more to install. docs/NAME.md is at /docs/NAME.
package manual

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// Routes returns the handler of the Markdown files in pages, by its [http.ServeMux] pattern.
func Routes(pages fs.FS) map[string]http.Handler {
	policy := document.Policy() + "; frame-ancestors 'none'"
	return map[string]http.Handler{"GET /docs/{page}": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("page")
		page, err := render(pages, name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
			http.NotFound(w, r)
			return
		}
		var body bytes.Buffer
		if err == nil {
			page.Menu = menu(name)
			err = page.WriteHTML(&body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = body.WriteTo(w) // It fails only when the client has gone.
	})}
}

// menu's links are relative, so that they work behind any path prefix.
func menu(current string) []document.Phrase {
	items := []document.Phrase{
		{Text: "Fleets", Link: "../"}, {Text: "Review", Link: "../review"},
		{Text: "Runbooks", Link: "runbooks"}, {Text: "Findings", Link: "findings"},
	}
	for i := range items {
		if items[i].Link == current {
			items[i].Tone = document.Notice
		}
	}
	return items
}
