package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/input"
	"github.com/celld-exporter/celld-exporter/internal/retry"
	"github.com/celld-exporter/celld-exporter/internal/review"
)

// Client asks a running daemon, and asks again if it is busy.
type Client struct {
	base *url.URL
	http *http.Client
}

// NewClient takes a daemon's URL, or its HOST:PORT. The URL may have a path
// prefix, and a user and password for basic auth, which no error repeats.
// Its query and fragment, which may hold a token, are dropped.
func NewClient(server string) (*Client, error) {
	base, err := input.ParseURL(server)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	base.RawQuery, base.Fragment = "", ""
	// A daemon answers 500 for a fault that lasts, such as a damaged file.
	final := func(resp *http.Response) bool { return resp.StatusCode == http.StatusInternalServerError }
	return &Client{base, &http.Client{Transport: retry.Transport(http.DefaultTransport, final)}}, nil
}

// NewClients is [NewClient] of each server. It skips an empty one, as from a variable that is set to nothing.
func NewClients(servers []string) (clients []*Client, _ error) {
	for _, server := range servers {
		if server == "" {
			continue
		}
		client, err := NewClient(server)
		if err != nil {
			return nil, err
		}
		clients = append(clients, client)
	}
	return clients, nil
}

// String returns the daemon's URL, without a user or password.
func (c *Client) String() string { return input.ShowURL(c.base) }

// Get decodes the body at one of the API's paths.
func Get[T any](ctx context.Context, c *Client, path string, query url.Values) (body T, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	location := c.base.JoinPath(path)
	location.RawQuery = query.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return body, fmt.Errorf("asking %s: the URL is not valid", c)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return body, fmt.Errorf("asking %s: %w", c, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		err := fmt.Errorf("%s answered %d %s", input.ShowURL(location), resp.StatusCode, http.StatusText(resp.StatusCode))
		if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden {
			// A proxy's refusal may quote what it was given.
			return body, fmt.Errorf("%w; check the user:password@ in --server", err)
		}
		said, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
		return body, fmt.Errorf("%w: %q", err, strings.TrimSpace(string(said)))
	}
	if err := json.NewDecoder(resp.Body).Decode(&body); err != nil {
		return body, fmt.Errorf("%s is not celld-exporter's API: %w", input.ShowURL(location), err)
	}
	return body, nil
}

// HistoryPath gives one exporter's history to another. Finished reviews could
// not be merged: one replica may have seen the peak that another missed.
const HistoryPath = "/api/v1/history"

// HistoryFormat is the format of the bodies at [HistoryPath]. A client refuses
// any other, so it stays as it is while the bodies only gain keys and columns.
const HistoryFormat = 2

// Catalog is the body at [HistoryPath] with no fleet named. With one, the body is a [history.Period].
type Catalog struct {
	Format int `json:"format"`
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
		return nil, r.fail(fmt.Errorf("%s is another release, whose history this one cannot read; use the daemon's release", r.Client))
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
