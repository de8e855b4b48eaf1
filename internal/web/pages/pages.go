// Package pages serves what people read in a browser, and the parts of the API
// that come from history. Every link is relative and every page is at the top
// level, so that they work behind any path prefix.
package pages

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// Options say what the pages show.
type Options struct {
	Views func() []fleet.View
	Store *history.Store
	Now   func() time.Time
}

type site struct {
	Options
	// reviewing admits one review at a time, which bounds the memory that readers can take from the daemon.
	reviewing chan struct{}
}

// Routes returns the handlers, by their [http.ServeMux] patterns.
func Routes(options Options) map[string]http.Handler {
	s := &site{options, make(chan struct{}, 1)}
	return map[string]http.Handler{
		"GET /{$}":           s.page("24h", s.overview),
		"GET /fleet":         s.page("24h", s.fleet),
		"GET /review":        s.page("7d", s.reviewPage),
		"GET /api/v1/review": http.HandlerFunc(s.reviewAPI),
		"GET " + historyPath: http.HandlerFunc(s.historyAPI),
	}
}

// visit is a request, with the choices that any page takes.
type visit struct {
	*http.Request
	query url.Values
	// now is in the reader's zone.
	now    time.Time
	period time.Duration
}

func (s *site) visit(r *http.Request, defaultPeriod string) (*visit, error) {
	v := &visit{Request: r, query: r.URL.Query()}
	zone, err := review.Zone(cmp.Or(v.query.Get("tz"), "UTC"))
	if err != nil {
		v.query.Del("tz")
		return v, fmt.Errorf("tz: %w", err)
	}
	var period config.Duration
	if err = period.UnmarshalText([]byte(cmp.Or(v.query.Get("period"), defaultPeriod))); err == nil {
		err = review.CheckPeriod(time.Duration(period))
	}
	if err != nil {
		return v, fmt.Errorf("period: %w", err)
	}
	v.now, v.period = s.Now().In(zone), time.Duration(period)
	return v, nil
}

// link leads to a page, in the reader's zone.
func (v *visit) link(page string, query url.Values) string {
	all := url.Values{}
	if zone := v.query.Get("tz"); zone != "" {
		all.Set("tz", zone)
	}
	for name := range query {
		if query.Get(name) != "" {
			all[name] = query[name]
		}
	}
	return (&url.URL{Path: "./" + page, RawQuery: all.Encode()}).String()
}

// with leads to the same page, with one parameter changed.
func (v *visit) with(name, value string) string {
	query := v.URL.Query()
	query.Set(name, value)
	return v.link(v.URL.Path[1:], query)
}

// controls offers a choice of zone, and of the given periods in days.
func (v *visit) controls(days ...int) *document.Controls {
	controls := &document.Controls{Zone: v.query.Get("tz"), Kept: map[string]string{}}
	for _, name := range []string{"namespace", "fleet", "period", "all"} {
		if v.query.Has(name) {
			controls.Kept[name] = v.query.Get(name)
		}
	}
	var periods []document.Phrase
	for _, n := range days {
		choice := document.Words(fmt.Sprintf("%dd", n))
		if v.period != time.Duration(n)*24*time.Hour {
			choice.Link = v.with("period", choice.Text)
		}
		periods = append(periods, choice)
	}
	if len(periods) > 0 {
		controls.Groups = append(controls.Groups, periods)
	}
	return controls
}

func (s *site) page(defaultPeriod string, build func(*visit) (*document.Document, int)) http.Handler {
	policy := document.Policy() + "; frame-ancestors 'none'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var page *document.Document
		status := http.StatusBadRequest
		v, err := s.visit(r, defaultPeriod)
		if err == nil {
			page, status = build(v)
		} else {
			page = &document.Document{Title: "That cannot be shown", Lead: err.Error()}
		}
		for _, entry := range [][2]string{{"Fleets", ""}, {"Review", "review"}, {"Metrics", "metrics"}} {
			item := document.Phrase{Text: entry[0], Link: v.link(entry[1], nil)}
			if r.URL.Path == "/"+entry[1] {
				item.Tone = document.Notice
			}
			page.Menu = append(page.Menu, item)
		}
		var body bytes.Buffer
		if err := page.WriteHTML(&body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = body.WriteTo(w) // It fails only when the client has gone.
	})
}
