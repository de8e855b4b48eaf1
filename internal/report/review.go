package report

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Format is a way to write a review.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	JSON     Format = "json"
	CSV      Format = "csv"
	HTML     Format = "html"
)

// ReviewOptions say how a review is to be read.
type ReviewOptions struct {
	Format Format
	// All gives every fleet in full, and Decisions nothing but the decisions and their total.
	All, Decisions bool
	// FlagOf returns the flag with which a printed command reads a source, or "" if none can. It may be nil.
	FlagOf func(history.Source) string
	// FleetLink is nil unless the review is a page of the daemon. It returns the link to a fleet's live page, or "".
	FleetLink func(fleet.ID) string
}

// Review is a review in words.
type Review struct {
	*review.Review
	options ReviewOptions
	// whole is true when each fleet is to be shown in full, with nothing folded away.
	whole  bool
	charts map[string][]document.Block
}

// NewReview reviews a source's fleets, in as much detail as the options will show.
func NewReview(ctx context.Context, source history.Source, request review.Request, options ReviewOptions) (r *Review, err error) {
	r = &Review{options: options, whole: options.All || len(request.Only) > 0, charts: map[string][]document.Block{}}
	switch {
	case options.Format == JSON, options.Format == CSV:
	case options.Decisions, request.WhatIf != nil, !r.whole && options.Format != HTML:
		request.MostDetailed = poller.Known(0)
	case options.Format == HTML:
		request.Inspect = func(f *review.Fleet, samples []fleet.Sample) {
			r.charts[fleetTitle(f)] = Charts(&f.Recorded.Profile, samples, plan.StandingTargets(f.Recorded.Settings()), request.To.Add(-request.Period), request.To)
		}
	}
	if r.Review, err = review.Build(ctx, source, request); err != nil {
		return nil, err
	}
	// A page of very many fleets links to each one's figures, even if all were asked for.
	r.whole = r.whole && len(r.Fleets) > 0 && r.Fleets[0].Detailed()
	for i := range r.Fleets {
		r.explain(&r.Fleets[i])
	}
	return r, nil
}

// Missing returns an error that names what was asked for and has no history, or nil.
func (r *Review) Missing() error {
	var missing []string
	check := func(kind string, names []string, has func(f *review.Fleet, name string) bool) {
		for _, name := range names {
			if !slices.ContainsFunc(r.Fleets, func(f review.Fleet) bool { return has(&f, name) }) {
				missing = append(missing, kind+name)
			}
		}
	}
	check("", r.Request.Only, func(f *review.Fleet, name string) bool { return f.ID().Matches(name) })
	check("the namespace ", r.Request.Namespaces, func(f *review.Fleet, name string) bool { return f.Namespace == name })
	check("the cluster ", r.Request.Clusters, func(f *review.Fleet, name string) bool { return f.Cluster.Or("") == name })
	for _, label := range r.Request.Labels {
		check("a fleet labelled ", []string{label.String()}, func(f *review.Fleet, _ string) bool { return label.Matches(f.Recorded.Profile.Labels) })
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("there is no history of %s for this period; review all fleets to see their names", words.List(missing, "or"))
}

// Write writes the review in its format.
func (r *Review) Write(w io.Writer, terminal document.Terminal) error {
	switch r.options.Format {
	case Markdown:
		return r.Document().WriteMarkdown(w)
	case HTML:
		return r.Document().WriteHTML(w)
	case CSV:
		return r.writeCSV(w)
	case JSON:
		encoder, listed := json.NewEncoder(w), *r.Review
		encoder.SetIndent("", "  ")
		listed.Fleets = r.Listed()
		return encoder.Encode(listed)
	}
	return r.Document().WriteText(w, terminal)
}

// Listed returns the fleets that the JSON and the CSV have. A what-if keeps them all, since each has an answer.
func (r *Review) Listed() []review.Fleet {
	if r.options.Decisions && r.WhatIf == nil {
		return r.Decisions()
	}
	return r.Fleets
}

// WithDetails returns a fleet with any details that the review left out. The source must still be open.
func (r *Review) WithDetails(ctx context.Context, f review.Fleet) (_ review.Fleet, err error) {
	if !f.Detailed() {
		f.Details, err = r.Details(ctx, &f)
		explainHindsight(f.Recommendations)
	}
	return f, err
}

// page is where, among a daemon's pages, the same review is of one fleet.
func (r *Review) page(f *review.Fleet) string {
	query := url.Values{"fleet": {f.ID().String()}}
	if r.Request.Period != week {
		query.Set("period", model.Duration(r.Request.Period).String())
	}
	if zone := r.To.Location().String(); zone != "UTC" && zone != "Local" {
		query.Set("tz", zone)
	}
	return "review?" + query.Encode()
}
