package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/pages"
)

// historyFlags say where history is kept.
type historyFlags struct {
	DataDir   string          `default:"data" placeholder:"DIR" help:"The folder for history (default: ${default})."`
	Retention config.Duration `name:"history.retention" default:"90d" placeholder:"DURATION" help:"How long history is kept (default: ${default})."`
	Cluster   string          `placeholder:"NAME" help:"This exporter's cluster or site. It is kept in history, and keeps namesakes apart in a review."`
}

// attach sets w.daemon.History, and adds the routes that read it.
func (f *historyFlags) attach(w *wiring) error {
	store, err := history.Open(history.Options{
		Dir: f.DataDir, Retention: time.Duration(f.Retention), Cluster: strings.TrimSpace(f.Cluster), Logger: w.logger,
	})
	if err != nil {
		return err
	}
	w.useHistory(store)
	return nil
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
	maps.Copy(w.routes, pages.Routes(pages.Options{Views: func() []fleet.View { return w.views() }, Store: store, ExternalURL: w.external.String()}))
}

// readHistory opens a command's --data-dir. other is what the command takes in its place.
func readHistory(ctx context.Context, dir, other string) (*history.Reader, error) {
	reader, err := history.Read(ctx, dir)
	if errors.Is(err, history.ErrNoHistory) {
		err = fmt.Errorf("%w; give the daemon's --data-dir, or %s", err, other)
	}
	return reader, err
}
