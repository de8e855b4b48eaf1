package report

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report/chart"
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
	charts map[string][]*chart.Chart
}

// NewReview reviews a source's fleets, in as much detail as the options will show.
func NewReview(ctx context.Context, source history.Source, request review.Request, options ReviewOptions) (*Review, error) {
	r := EmptyReview(request, options)
	switch data := options.Format == JSON || options.Format == CSV; {
	case data:
	case options.Decisions, request.WhatIf != nil, !r.whole && options.Format != HTML:
		request.MostDetailed = poller.Known(0)
	case options.Format == HTML:
		request.Inspect = func(f *review.Fleet, samples []fleet.Sample) {
			r.charts[fleetTitle(f)] = Charts(&f.Recorded.Profile, samples, f.Grounds.Targets, r.From, r.To)
		}
	}
	built, err := review.Build(ctx, source, request)
	if err != nil {
		return nil, err
	}
	r.Review = built
	for i := range r.Fleets {
		r.explain(&r.Fleets[i])
	}
	return r, nil
}

// EmptyReview returns a review of no fleet.
func EmptyReview(request review.Request, options ReviewOptions) *Review {
	return &Review{review.Empty(request), options, options.All || len(request.Only) > 0, map[string][]*chart.Chart{}}
}

// Missing returns an error that names what was asked for and has no history, or nil.
func (r *Review) Missing() error {
	names := slices.Clone(r.Unmatched.Fleets)
	for _, name := range r.Unmatched.Namespaces {
		names = append(names, "the namespace "+name)
	}
	for _, name := range r.Unmatched.Clusters {
		names = append(names, "the cluster "+name)
	}
	for _, label := range r.Unmatched.Labels {
		names = append(names, "a fleet labelled "+label.String())
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("there is no history of %s for this period; review all fleets to see their names", words.List(names, "or"))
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
		listed.Fleets = r.listed()
		return encoder.Encode(listed)
	}
	return r.Document().WriteText(w, terminal)
}

// listed returns the fleets that the JSON and the CSV have. A what-if keeps them all, since each has an answer.
func (r *Review) listed() []review.Fleet {
	if r.options.Decisions && r.WhatIf == nil {
		return r.Decisions()
	}
	return r.Fleets
}

// StreamJSON writes the review with the details of every fleet. Those that it lacks are
// worked out and written one fleet at a time, so its source must still be open.
// If the source fails, the fleets that are left go without details, and a warning says why.
func (r *Review) StreamJSON(ctx context.Context, w io.Writer) error {
	out, rest := bufio.NewWriter(w), *r.Review
	var unread error

	_, _ = out.WriteString(`{"fleets":[`) // A later write reports a failure.
	for i, f := range r.listed() {
		if !f.Detailed() && unread == nil {
			f.Details, unread = r.Details(ctx, &f)
			explainHindsight(f.Recommendations)
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		if err := cmp.Or(json.NewEncoder(out).Encode(f), ctx.Err()); err != nil {
			return err
		}
	}
	if unread != nil {
		rest.Warnings = append(slices.Clip(r.Warnings), "Some fleets lack their details, because history cannot be read: "+unread.Error()+".")
	}
	// The other keys follow the fleets, in the same object.
	others, err := json.Marshal(struct {
		*review.Review
		Fleets []review.Fleet `json:"fleets,omitempty"`
	}{Review: &rest})
	if err != nil {
		return err
	}
	_, _ = out.WriteString("]," + string(others[1:]) + "\n")
	return out.Flush()
}

const (
	reviewDay  = 24 * time.Hour
	reviewWeek = 7 * reviewDay
)

func (r *Review) period() string {
	const withYear = "Mon 2 Jan 2006 15:04 MST"
	return fmt.Sprintf("%s to %s (%s)", r.From.Format(withYear), r.To.Format(withYear), words.Duration(r.To.Sub(r.From)))
}

// query asks a daemon for the same review, of one fleet.
func (r *Review) query(f *review.Fleet) string {
	query := url.Values{"fleet": {f.ID().String()}}
	if period := r.To.Sub(r.From); period%reviewDay != 0 {
		query.Set("period", period.String())
	} else if period != reviewWeek {
		query.Set("period", fmt.Sprintf("%dd", period/reviewDay))
	}
	if zone := r.To.Location().String(); zone != "UTC" && zone != "Local" {
		query.Set("tz", zone)
	}
	return query.Encode()
}

// fleetTitle tells a fleet from any namesake in another cluster.
func fleetTitle(f *review.Fleet) string {
	return f.ID().String() + ifKnown(f.Cluster, func(cluster string) string { return " (" + cluster + ")" })
}

// ifKnown is empty for an unknown value.
func ifKnown[T comparable](o poller.Optional[T], say func(T) string) string {
	if value, ok := o.Get(); ok {
		return say(value)
	}
	return ""
}
