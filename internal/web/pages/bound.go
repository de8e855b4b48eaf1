package pages

import (
	"net/http"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/web"
)

// bounded puts the routes that read history behind one semaphore.
func bounded(routes map[string]http.Handler) map[string]http.Handler {
	limit := web.LimitHistoryReads()
	for pattern, handler := range routes {
		admitted := limit(handler)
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

// readsNothing reports the list of fleets, or an open page's refresh. They have only live advice, and must not seem lost while the daemon is busy.
func readsNothing(r *http.Request) bool {
	return r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, "/docs") || r.URL.Path == "/fleet" && r.URL.Query().Get("brief") == "true"
}
