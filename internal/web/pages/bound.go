package pages

import (
	"net/http"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/web"
)

// bounded puts routes that read history under one bound, as [web.Readers] describes.
func bounded(routes map[string]http.Handler) map[string]http.Handler {
	readers := web.NewReaders()
	for pattern, handler := range routes {
		admitted := readers.Admit(handler, readsManyFleets)
		routes[pattern] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if readsNothing(r) {
				handler.ServeHTTP(w, r)
			} else {
				admitted.ServeHTTP(w, r)
			}
		})
	}
	return routes
}

// readsManyFleets reports a request for the review of anything but one fleet.
func readsManyFleets(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/review") && len(r.URL.Query()["fleet"]) != 1
}

// readsNothing reports the list of fleets, or an open page's refresh. They have only live advice, and must not seem lost while the daemon is busy.
func readsNothing(r *http.Request) bool {
	return r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, "/docs") || r.URL.Path == "/fleet" && r.URL.Query().Get("brief") == "true"
}
