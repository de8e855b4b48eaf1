package web

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
)

// ExternalURL is where people reach the pages. Its zero value is unset, and gives no links.
type ExternalURL struct {
	// address has no final slash, and prefix is its path, unescaped.
	address, prefix string
}

// UnmarshalText implements [encoding.TextUnmarshaler]. Its errors never quote the text, which may hold a password.
func (e *ExternalURL) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if typed == "" {
		*e = ExternalURL{}
		return nil
	}
	u, err := input.ParseURL(typed)
	switch {
	case err != nil || !strings.Contains(typed, "://"):
		return errors.New("give a whole address, such as https://ops.example/celld")
	case u.User != nil:
		return errors.New("leave out the user and password: this address goes into metrics and alerts")
	case strings.ContainsAny(typed, "?#"):
		return errors.New("leave out the ? or # and what follows it: each page's path is added to this address")
	}
	e.prefix = strings.TrimSuffix(path.Clean("/"+u.Path), "/")
	e.address = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: e.prefix}).String()
	return nil
}

// String has no final slash, and is empty when e is unset.
func (e ExternalURL) String() string { return e.address }

// FleetPage is the address of a fleet's page, or empty when e is unset.
func (e ExternalURL) FleetPage(id fleet.ID) string {
	if e.address == "" {
		return ""
	}
	query := "fleet=" + url.QueryEscape(id.Name)
	if id.Namespace != "" {
		query = "namespace=" + url.QueryEscape(id.Namespace) + "&" + query
	}
	return e.address + "/fleet?" + query
}

// mount serves routes under e's path as well as at the root. So a proxy may
// strip the path or keep it, and probes and scrapes need no change.
func (e ExternalURL) mount(routes *http.ServeMux) http.Handler {
	if e.prefix == "" {
		return routes
	}
	// The mux redirects to the final slash, which the pages' relative links need.
	underPrefix := http.NewServeMux()
	underPrefix.Handle((&url.URL{Path: e.prefix + "/"}).EscapedPath(), http.StripPrefix(e.prefix, routes))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, atRoot := routes.Handler(r); atRoot != "" {
			routes.ServeHTTP(w, r)
		} else {
			underPrefix.ServeHTTP(w, r)
		}
	})
}
