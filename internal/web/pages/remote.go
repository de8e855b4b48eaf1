package pages

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web"
)

// historyPath gives one exporter's history to another. Finished reviews could
// not be merged: one replica may have seen the peak that another missed.
const historyPath = "/api/v1/history"

// catalog is the body at historyPath with no fleet named.
type catalog struct {
	Format   int             `json:"format"`
	Fleets   []history.Fleet `json:"fleets"`
	Warnings []string        `json:"warnings"`
}

func (s *site) historyAPI(w http.ResponseWriter, r *http.Request) {
	ctx, query := r.Context(), r.URL.Query()
	if !query.Has("fleet") {
		s.flush(ctx)
		answer(ctx, s, w, catalog{Format: history.Format, Warnings: warnings(s.Store.Fault(), nil)}, func(reader *history.Reader, body *catalog) (err error) {
			body.Fleets, err = reader.Fleets(ctx)
			return err
		})
		return
	}
	from, errFrom := time.Parse(time.RFC3339, query.Get("from"))
	to, errTo := time.Parse(time.RFC3339, query.Get("to"))
	// A review reads its period and the one before.
	if errors.Join(errFrom, errTo, review.CheckPeriod(to.Sub(from)/2)) != nil {
		http.Error(w, "from and to must be RFC 3339 times, in order, and no further apart than two of a review's longest period", http.StatusBadRequest)
		return
	}
	answer(ctx, s, w, history.Period{}, func(reader *history.Reader, body *history.Period) (err error) {
		*body, err = reader.Period(ctx, fleet.ID{Namespace: query.Get("namespace"), Name: query.Get("fleet")}, from, to)
		return err
	})
}

func answer[T any](ctx context.Context, s *site, w http.ResponseWriter, body T, fill func(*history.Reader, *T) error) {
	if err := s.open(ctx, func(r *history.Reader) error { return fill(r, &body) }); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	web.WriteJSON(w, body)
}

// Remote is the history of a running daemon.
type Remote struct {
	Client *web.Client
	// Warnings are the daemon's own, as of the last call of Fleets.
	Warnings []string
}

// Fleets implements [history.Source].
func (r *Remote) Fleets(ctx context.Context) ([]history.Fleet, error) {
	body, err := web.Get[catalog](ctx, r.Client, historyPath, nil)
	switch {
	case err != nil:
		return nil, err
	case body.Format == 0:
		return nil, fmt.Errorf("%s is not celld-exporter: its answer has no history", r.Client)
	case body.Format != history.Format:
		return nil, fmt.Errorf("%s keeps history in format %d, and this release reads %d; use the daemon's release", r.Client, body.Format, history.Format)
	}
	r.Warnings = nil
	for _, warning := range body.Warnings {
		r.Warnings = append(r.Warnings, r.Client.String()+": "+warning)
	}
	return body.Fleets, nil
}

// Period implements [history.Source].
func (r *Remote) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	return web.Get[history.Period](ctx, r.Client, historyPath, url.Values{
		"namespace": {id.Namespace}, "fleet": {id.Name}, "from": {from.UTC().Format(time.RFC3339Nano)}, "to": {to.UTC().Format(time.RFC3339Nano)},
	})
}
