package pages

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

func (s *site) historyAPI(w http.ResponseWriter, r *http.Request) {
	ctx, query := r.Context(), r.URL.Query()
	if !query.Has("fleet") {
		s.flush(ctx)
		catalog := api.Catalog{Format: api.HistoryFormat, ExternalURL: s.ExternalURL, Warnings: warnings(s.Store.Fault(), nil)}
		catalog.Outlooks = s.Outlooks.All()
		err := s.open(ctx, func(reader *history.Reader) (err error) {
			catalog.Fleets, err = reader.Fleets(ctx)
			return err
		})
		answer(w, catalog, err)
		return
	}
	from, errFrom := time.Parse(time.RFC3339, query.Get("from"))
	to, errTo := time.Parse(time.RFC3339, query.Get("to"))
	// A review reads its period and the one before.
	if errors.Join(errFrom, errTo, review.CheckPeriod(to.Sub(from)/2)) != nil {
		http.Error(w, "from and to must be RFC 3339 times, in order, and no further apart than two of a review's longest period", http.StatusBadRequest)
		return
	}
	var period history.Period
	err := s.open(ctx, func(reader *history.Reader) (err error) {
		period, err = reader.Period(ctx, fleet.ID{Namespace: query.Get("namespace"), Name: query.Get("fleet")}, from, to)
		return err
	})
	answer(w, period, err)
}

func answer[T any](w http.ResponseWriter, body T, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}

// flush brings the file up to date, but does not keep a reader waiting on a slow disk.
func (s *site) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if s.Store.Fault() == nil {
		_ = s.Store.Flush(ctx) // A failure becomes the store's fault.
	}
}

// open calls use with the history on the disk, if there is any.
func (s *site) open(ctx context.Context, use func(*history.Reader) error) error {
	r, err := s.Store.Read(ctx)
	if errors.Is(err, history.ErrNoHistory) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}

// read calls use with the latest history, and returns what a reader must be told is wrong with it.
func (s *site) read(ctx context.Context, use func(*history.Reader) error) []string {
	s.flush(ctx)
	return warnings(s.Store.Fault(), s.open(ctx, use))
}

func warnings(writing, reading error) []string {
	list := []string{}
	if writing != nil {
		list = append(list, "History is not being written: "+writing.Error()+".")
	}
	if reading != nil && (writing == nil || reading.Error() != writing.Error()) {
		list = append(list, "History cannot be read: "+reading.Error()+".")
	}
	return list
}
