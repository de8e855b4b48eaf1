package pages

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// visit is a request, with the choices that any page takes.
type visit struct {
	*http.Request
	// query has only the parameters that the pages know. Another may be a proxy's token, and must not reach a link.
	query url.Values
	// now is in the reader's zone.
	now    time.Time
	period time.Duration
}

// newVisit returns a visit that can make links, even with an error.
func newVisit(r *http.Request, defaultPeriod string) (*visit, error) {
	v := &visit{Request: r, query: r.URL.Query()}
	maps.DeleteFunc(v.query, func(name string, _ []string) bool {
		return !slices.Contains([]string{"namespace", "fleet", "period", "all", "tz", "cluster", "decisions", "scale", "memory", "max-resident-cells", "autoscale"}, name)
	})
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
	v.now, v.period = time.Now().In(zone), time.Duration(period)
	return v, nil
}

// link leads to a page, in the reader's zone.
func (v *visit) link(page string, query url.Values) string {
	all := url.Values{"tz": v.query["tz"]}
	maps.Copy(all, query)
	maps.DeleteFunc(all, func(name string, _ []string) bool { return all.Get(name) == "" })
	return (&url.URL{Path: "./" + page, RawQuery: all.Encode()}).String()
}

// with leads to the same page, with one parameter changed.
func (v *visit) with(name, value string) string {
	query := maps.Clone(v.query)
	query.Set(name, value)
	return v.link(v.URL.Path[1:], query)
}

// controls offers a choice of zone, and of the given periods in days.
func (v *visit) controls(days ...int) *document.Controls {
	controls := &document.Controls{Zone: v.query.Get("tz"), Kept: maps.Clone(v.query)}
	controls.Kept.Del("tz")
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
