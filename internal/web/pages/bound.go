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
		routes[pattern] = readers.Admit(handler, readsManyFleets)
	}
	return routes
}

// readsManyFleets reports a request for the review of anything but one fleet.
func readsManyFleets(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/review") && len(r.URL.Query()["fleet"]) != 1
}
