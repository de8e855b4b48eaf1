package api

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// HistoryPath gives one exporter's history to another. Finished reviews could
// not be merged: one replica may have seen the peak that another missed.
const HistoryPath = "/api/v1/history"

// HistoryFormat is the format of the bodies at [HistoryPath]. A client refuses
// any other, so it stays as it is while the bodies only gain keys and columns.
const HistoryFormat = 2

// Catalog is the body at [HistoryPath] with no fleet named. With one, the body is a [history.Period].
type Catalog struct {
	Format int `json:"format"`
	// Cluster is the daemon's --cluster.
	Cluster string `json:"cluster"`
	// ExternalURL is the daemon's --web.external-url.
	ExternalURL string          `json:"externalUrl"`
	Fleets      []history.Fleet `json:"fleets"`
	Warnings    []string        `json:"warnings"`
	// Outlooks are those that the daemon has worked out so far.
	Outlooks []*review.Outlook `json:"outlooks"`
}

// RemoteHistory is the history of a running daemon.
type RemoteHistory struct {
	Client *Client
	// Warnings are the daemon's own, as of the last call of Fleets.
	Warnings []string
	// Optional lets a review go on without the daemon. Its first failure is then kept in
	// Failure, in place of being returned, and it is not asked again.
	Optional bool
	Failure  error

	externalURL string
	outlooks    []*review.Outlook
}

// PagesURL returns where people reach the daemon's pages, as of the last call of Fleets.
func (r *RemoteHistory) PagesURL() string { return cmp.Or(r.externalURL, r.Client.String()) }

// Outlook implements [review.OutlookSource], as of the last call of Fleets.
func (r *RemoteHistory) Outlook(id fleet.ID) *review.Outlook {
	for _, o := range r.outlooks {
		if o != nil && o.Namespace == id.Namespace && o.Name == id.Name {
			return o
		}
	}
	return nil
}

// Fleets implements [history.Source].
func (r *RemoteHistory) Fleets(ctx context.Context) ([]history.Fleet, error) {
	if r.Failure != nil {
		return nil, nil
	}
	body, err := Get[Catalog](ctx, r.Client, HistoryPath, nil)
	switch {
	case err != nil:
		return nil, r.fail(err)
	case body.Format == 0:
		return nil, r.fail(fmt.Errorf("%s is not celld-exporter: its answer has no history", r.Client))
	case body.Format != HistoryFormat:
		return nil, r.fail(fmt.Errorf("%s keeps history in format %d, and this release reads %d; use the daemon's release", r.Client, body.Format, HistoryFormat))
	}
	r.Warnings, r.externalURL, r.outlooks = nil, body.ExternalURL, body.Outlooks
	for _, warning := range body.Warnings {
		r.Warnings = append(r.Warnings, r.Client.String()+": "+warning)
	}
	return body.Fleets, nil
}

// Period implements [history.Source].
func (r *RemoteHistory) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	if r.Failure != nil {
		return history.Period{}, nil
	}
	period, err := Get[history.Period](ctx, r.Client, HistoryPath, url.Values{
		"namespace": {id.Namespace}, "fleet": {id.Name},
		"from": {from.UTC().Format(time.RFC3339Nano)}, "to": {to.UTC().Format(time.RFC3339Nano)},
	})
	if err != nil {
		return history.Period{}, r.fail(err)
	}
	return period, nil
}

func (r *RemoteHistory) fail(err error) error {
	if !r.Optional {
		return err
	}
	r.Failure = err
	return nil
}
