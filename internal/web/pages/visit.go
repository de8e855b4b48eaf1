package pages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// visit is a request, with the choices that any page takes.
type visit struct {
	*http.Request
	// query has only the parameters that the pages know. Another may be a proxy's token, and must not reach a link.
	query url.Values
	// typedZone is the parameter tz, which query has only if it is a zone.
	typedZone string
	// now is in the reader's zone.
	now    time.Time
	period time.Duration
}

// newVisit returns a visit that can make links, even with an error.
func newVisit(r *http.Request, defaultPeriod string) (*visit, error) {
	v := &visit{Request: r, query: r.URL.Query(), now: time.Now().UTC()}
	v.typedZone = strings.TrimSpace(v.query.Get("tz"))
	known := []string{"namespace", "fleet", "cluster", "period", "label", "all", "decisions", "filter", "show", "scale", "memory", "max-resident-cells", "autoscale"}
	maps.DeleteFunc(v.query, func(name string, _ []string) bool { return !slices.Contains(known, name) })
	return v, errors.Join(v.readZone(), v.readPeriod(defaultPeriod))
}

func (v *visit) readZone() error {
	if v.typedZone == "" {
		return nil
	}
	location, err := calendar.ParseZone(v.typedZone)
	if err != nil {
		return fmt.Errorf("tz: %w", err)
	}
	v.typedZone, v.now = location.String(), v.now.In(location)
	v.query.Set("tz", v.typedZone)
	return nil
}

func (v *visit) readPeriod(fallback string) error {
	var period config.Duration
	err := period.UnmarshalText([]byte(cmp.Or(v.query.Get("period"), fallback)))
	if err == nil {
		err = review.CheckPeriod(time.Duration(period))
	}
	if err != nil {
		v.query.Del("period")
		return fmt.Errorf("period: %w", err)
	}
	v.period = time.Duration(period)
	return nil
}

// refusal is the page of a choice that is not valid. It keeps the form, and every choice that was valid.
func refusal(v *visit, err error) *document.Document {
	ways := []document.Phrase{{Text: "Leave that choice out", Link: v.with("tz", v.query.Get("tz"))}}
	if unknown, ok := errors.AsType[*calendar.UnknownZoneError](err); ok {
		ways = nil
		for _, name := range append(unknown.Suggestions, "UTC") {
			ways = append(ways, document.Phrase{Text: "Use " + name, Link: v.with("tz", name)})
		}
	}
	return &document.Document{Title: "That cannot be shown", Lead: err.Error(), Controls: v.controls(ways)}
}

func (v *visit) menu() []document.Phrase {
	menu := []document.Phrase{
		{Text: "Fleets", Link: v.link("", nil)}, {Text: "Review", Link: v.link("review", nil)},
		{Text: "Runbooks", Link: v.link("docs/runbooks", nil)}, {Text: "Manual", Link: v.link("docs", nil)}, {Text: "Metrics", Link: v.root() + "metrics"},
	}
	if current := slices.Index([]string{"/", "/review", "/docs/runbooks", "/docs"}, v.URL.Path); current >= 0 {
		menu[current].Tone = document.Notice
	}
	return menu
}

// root leads from this page to the top level. Links are relative, so that they work behind any path prefix.
func (v *visit) root() string {
	return cmp.Or(strings.Repeat("../", strings.Count(v.URL.Path, "/")-1), "./")
}

// fleetLink leads to a fleet's page.
func (v *visit) fleetLink(id fleet.ID) string {
	return v.link("fleet", url.Values{"namespace": {id.Namespace}, "fleet": {id.Name}})
}

// link leads to a page, in the reader's zone.
func (v *visit) link(page string, query url.Values) string {
	all := url.Values{"tz": v.query["tz"]}
	maps.Copy(all, query)
	maps.DeleteFunc(all, func(name string, _ []string) bool { return all.Get(name) == "" })
	return (&url.URL{Path: v.root() + page, RawQuery: all.Encode()}).String()
}

// with leads to the same page, with one parameter changed.
func (v *visit) with(name, value string) string {
	query := maps.Clone(v.query)
	query.Set(name, value)
	return v.link(v.URL.Path[1:], query)
}

// toggle offers a page without and with one parameter. The choice that is in force has no link.
func (v *visit) toggle(name, value, off, on string) []document.Phrase {
	if v.query.Get(name) == value {
		return []document.Phrase{{Text: off, Link: v.with(name, "")}, {Text: on}}
	}
	return []document.Phrase{{Text: off}, {Text: on, Link: v.with(name, value)}}
}

// form keeps the visit's other choices.
func (v *visit) form(button string, fields ...document.Field) document.Form {
	form := document.Form{Fields: fields, Hidden: maps.Clone(v.query), Button: button}
	for _, field := range fields {
		delete(form.Hidden, field.Name)
	}
	return form
}

// controls offers a row of links, and a form with the zone after any other fields.
func (v *visit) controls(links []document.Phrase, fields ...document.Field) *document.Controls {
	zone := document.Field{Label: "Time zone", Name: "tz", Value: v.typedZone, Placeholder: v.now.Location().String()}
	return &document.Controls{Groups: [][]document.Phrase{links}, Form: v.form("Show", append(fields, zone)...)}
}

// periods offers periods of so many days.
func (v *visit) periods(days ...int) (periods []document.Phrase) {
	for _, n := range days {
		choice := document.Phrase{Text: fmt.Sprintf("%dd", n)}
		if v.period != time.Duration(n)*24*time.Hour {
			choice.Link = v.with("period", choice.Text)
		}
		periods = append(periods, choice)
	}
	return periods
}
