package main

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/pages"
)

// historyFlags say where history is kept.
type historyFlags struct {
	DataDir   string          `default:"data" placeholder:"DIR" help:"The folder for history (default: ${default})."`
	Retention config.Duration `name:"history.retention" default:"90d" placeholder:"DURATION" help:"How long history is kept (default: ${default})."`
	Backfill  config.Duration `name:"history.backfill" placeholder:"DURATION" help:"Fill what history lacks of this long, such as 28d, from --prometheus-url."`
	Cluster   string          `placeholder:"NAME" help:"This exporter's cluster or site. It is kept in history, and keeps namesakes apart in a review."`
}

// attach sets w.daemon.History, and adds the routes that read it.
func (f *historyFlags) attach(w *wiring, prometheus *latencyFlags) error {
	store, err := history.Open(history.Options{
		Dir: f.DataDir, Retention: time.Duration(f.Retention), Cluster: strings.TrimSpace(f.Cluster), Logger: w.logger,
	})
	if err != nil {
		return err
	}
	w.useHistory(store)
	return f.attachBackfill(w, store, prometheus)
}

func (w *wiring) useHistory(store *history.Store) {
	w.onClose(func() {
		if err := store.Close(); err != nil {
			w.logger.Warn("some history was never written", "err", err)
		}
	})
	w.daemon.History = store
	w.registry.MustRegister(store)
	standings := new(review.Standings)
	w.daemon.Standing = standings.Of
	w.start(func(ctx context.Context) { standings.Run(ctx, store) })
	routes := pages.Routes(pages.Options{Views: func() []fleet.View { return w.views() }, Store: store, ExternalURL: w.external.String()})
	maps.Copy(w.routes, routes)
}

// attachBackfill fills history from the Prometheus that latency is read from.
func (f *historyFlags) attachBackfill(w *wiring, store *history.Store, from *latencyFlags) error {
	switch {
	case f.Backfill == 0:
		return nil
	case from.URL == "":
		return usageError{errors.New("--history.backfill needs --prometheus-url")}
	case f.Backfill > f.Retention:
		return usageError{errors.New("--history.backfill is longer than --history.retention, so what it filled would be deleted")}
	}
	api, err := from.prometheus()
	if err != nil {
		return usageError{err}
	}
	backfill := fromprom.Backfill{API: api, Store: store, Period: time.Duration(f.Backfill), Views: w.views, Logger: w.logger}
	w.start(backfill.Run)
	return nil
}
