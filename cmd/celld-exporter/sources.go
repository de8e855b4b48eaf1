package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/celld-exporter/celld-exporter/internal/app"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// sourceFlags say where a command reads history.
type sourceFlags struct {
	DataDir string   `default:"data" placeholder:"DIR" help:"The daemon's data folder, which may be in use (default: ${default})."`
	Server  []string `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL instead. Repeat it for replicas, shards and clusters."`
	// The variable of that name is the daemon's, and would keep a command that runs beside it from reading its history.
	PrometheusURL        string `name:"prometheus-url" env:"-" placeholder:"URL" help:"Read history from this Prometheus instead, with no daemon or folder."`
	PrometheusConfigFile string `name:"prometheus.config.file" placeholder:"FILE" help:"Prometheus HTTP client settings for that URL: credentials, TLS and headers."`
}

// openSources is the history that the flags name.
type openSources struct {
	history.Merged
	remotes []*api.RemoteHistory
	close   func()
}

// open opens the history. search says which fleets to look for in Prometheus, and over what period.
func (f *sourceFlags) open(ctx context.Context, search fromprom.Options) (*openSources, error) {
	switch {
	case f.PrometheusURL != "" && len(f.Server) > 0:
		return nil, app.Usage(errors.New("give --prometheus-url or --server (or CELLD_EXPORTER_SERVER), not both; a daemon with --history.backfill has the history of both"))
	case f.PrometheusURL != "":
		return f.openPrometheus(ctx, search)
	case len(f.Server) > 0:
		return f.openServers()
	}
	reader, err := history.Read(ctx, f.DataDir)
	if errors.Is(err, history.ErrNoHistory) {
		return nil, fmt.Errorf("%w; give the daemon's --data-dir, its URL as --server, or --prometheus-url", err)
	} else if err != nil {
		return nil, err
	}
	return &openSources{Merged: history.Merged{reader}, close: func() { reader.Close() }}, nil
}

func (f *sourceFlags) openServers() (*openSources, error) {
	opened := &openSources{close: func() {}}
	for _, server := range f.Server {
		client, err := api.NewClient(server)
		if err != nil {
			return nil, app.Usage(err)
		}
		remote := &api.RemoteHistory{Client: client}
		opened.Merged, opened.remotes = append(opened.Merged, remote), append(opened.remotes, remote)
	}
	return opened, nil
}

func (f *sourceFlags) openPrometheus(ctx context.Context, search fromprom.Options) (*openSources, error) {
	var err error
	if search.API, err = app.Prometheus(f.PrometheusURL, f.PrometheusConfigFile); err != nil {
		return nil, err
	}
	opened := &openSources{close: func() {}}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		const clearLine = "\r\x1b[K"
		search.Progress = func(done, total int) {
			fmt.Fprintf(os.Stderr, "%sReading fleet %d of %d from Prometheus", clearLine, done+1, total)
		}
		opened.close = func() { fmt.Fprint(os.Stderr, clearLine) }
	}
	clusters, err := fromprom.Open(ctx, search)
	if err != nil {
		return nil, err
	}
	if len(clusters) == 0 {
		return nil, errors.New("this Prometheus has no series of celld_state_up with a workerapp label for the period; " +
			"check that it scrapes the celld operator or this exporter, and any tenant header in --prometheus.config.file")
	}
	for _, cluster := range clusters {
		opened.Merged = append(opened.Merged, cluster)
	}
	return opened, nil
}

// flagOf returns the flag with which another command reads an open source. Only the review and replay can read Prometheus, so it has none.
func (f *sourceFlags) flagOf(source history.Source) string {
	switch source := source.(type) {
	case *history.Reader:
		return "--data-dir=" + f.DataDir
	case *api.RemoteHistory:
		return "--server=" + source.Client.String()
	}
	return ""
}

// warnings are those of the daemons that were asked.
func (s *openSources) warnings() (all []string) {
	for _, remote := range s.remotes {
		all = append(all, remote.Warnings...)
	}
	return all
}
