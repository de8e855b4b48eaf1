package web

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

func external(t *testing.T, text string) (e ExternalURL) {
	t.Helper()
	if err := e.UnmarshalText([]byte(text)); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return e
}

func TestAFleetsPageIsUnderTheExternalURL(t *testing.T) {
	chat := fleet.ID{Namespace: "prod", Name: "chat"}
	for _, c := range []struct {
		typed string
		id    fleet.ID
		want  string
	}{
		{"", chat, ""},
		{"https://ops.example", chat, "https://ops.example/fleet?namespace=prod&fleet=chat"},
		{" HTTPS://ops.example:8443//celld/ \n", chat, "https://ops.example:8443/celld/fleet?namespace=prod&fleet=chat"},
		{"http://[::1]:10810/a b/", fleet.ID{Name: "R&D #1 <é>"}, "http://[::1]:10810/a%20b/fleet?fleet=R%26D+%231+%3C%C3%A9%3E"},
	} {
		if got := external(t, c.typed).FleetPage(c.id); got != c.want {
			t.Errorf("%q: got %q, want %q", c.typed, got, c.want)
		}
	}
}

func TestAnExternalURLThatWouldMakeDeadLinksIsRefused(t *testing.T) {
	for typed, want := range map[string]string{
		"ops.example": "whole address", "ops.example:10810": "whole address", "/celld": "whole address", "http://:10810": "whole address",
		"ftp://ops.example": "whole address", `"https://ops.example"`: "whole address",
		"https://me:secret@ops.example": "password", "https://ops.example/?token=secret": "?", "https://ops.example/#": "#",
	} {
		err := new(ExternalURL).UnmarshalText([]byte(typed))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want an error about %q", typed, err, want)
		}
	}
}

func TestRoutesAnswerWithThePrefixAndWithout(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RequestURI()) })
	for _, c := range []struct{ prefix, request, want string }{
		{"/ops/celld", "/ops/celld/fleet?fleet=a", "/fleet?fleet=a"},
		{"/ops/celld", "/fleet?fleet=a", "/fleet?fleet=a"},
		{"/ops/celld", "/ops/celld?tz=UTC", "/?tz=UTC"},
		{"/ops/celld", "/ops/celldfleet", "404 page not found\n"},
		{"/a b", "/a%20b/metrics", "/metrics"},
		{"/metrics", "/metrics", "/metrics"},
		{"/metrics", "/metrics/fleet", "/fleet"},
	} {
		server := httptest.NewServer(Handler(Options{
			Logger: slog.New(slog.DiscardHandler), Routes: map[string]http.Handler{"GET /metrics": echo, "GET /{$}": echo, "GET /fleet": echo},
			External: external(t, "https://ops.example"+c.prefix),
		}))
		defer server.Close()
		response, err := server.Client().Get(server.URL + c.request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if got, _ := io.ReadAll(response.Body); string(got) != c.want {
			t.Errorf("%s under %s: got %q, want %q", c.request, c.prefix, got, c.want)
		}
	}
}
