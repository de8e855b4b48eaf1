package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/history/fromprom"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
)

// SourceFlags say where a command reads history.
type SourceFlags struct {
	DataDir string   `default:"data" placeholder:"DIR" help:"The daemon's data folder, which may be in use (default: ${default})."`
	Server  []string `sep:"none" placeholder:"URL" help:"Ask the daemon at this URL instead. Repeat it for replicas, shards and clusters."`
	// The variable of that name is the daemon's, and would keep a command that runs beside it from reading its history.
	PrometheusURL        string            `name:"prometheus-url" env:"-" placeholder:"URL" help:"Read history from this Prometheus instead, with no daemon or folder."`
	PrometheusConfigFile string            `name:"prometheus.config.file" placeholder:"FILE" help:"Prometheus HTTP client settings for that URL: credentials, TLS and headers."`
	ClusterLabel         promapi.LabelName `default:"cluster" placeholder:"LABEL" help:"The label that tells clusters apart in that Prometheus (default: ${default})."`
}

// sources is the history that the flags name. It must be closed.
type sources struct {
	history.Merged
	reader   *history.Reader
	daemons  []*api.RemoteHistory
	progress progress
}

// open opens the history. search says which fleets to look for in Prometheus, and over what period.
func (f *SourceFlags) open(ctx context.Context, search fromprom.Options) (*sources, error) {
	servers, err := api.NewClients(f.Server)
	s := &sources{progress: progress{last: time.Now()}}
	switch {
	case err != nil:
		err = Usage(err)
	case f.PrometheusURL != "" && len(servers) > 0:
		err = Usage(errors.New("give --prometheus-url or --server (or CELLD_EXPORTER_SERVER), not both; a daemon with --history.backfill has the history of both"))
	case f.PrometheusURL != "":
		err = s.addPrometheus(ctx, f, search)
	case len(servers) > 0:
		for _, server := range servers {
			daemon := &api.RemoteHistory{Client: server}
			s.Merged, s.daemons = append(s.Merged, daemon), append(s.daemons, daemon)
		}
	default:
		if s.reader, err = history.Read(ctx, f.DataDir); errors.Is(err, history.ErrNoHistory) {
			err = fmt.Errorf("%w; give the daemon's --data-dir, its URL as --server, or --prometheus-url", err)
		}
		s.Merged = history.Merged{s.reader}
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *sources) close() {
	s.progress.clear()
	if s.reader != nil {
		s.reader.Close()
	}
}

func (s *sources) addPrometheus(ctx context.Context, f *SourceFlags, search fromprom.Options) (err error) {
	if search.API, err = newPrometheus(f.PrometheusURL, f.PrometheusConfigFile); err != nil {
		return Usage(err)
	}
	search.ClusterLabel = f.ClusterLabel
	clusters, err := fromprom.Open(ctx, search)
	if err == nil && len(clusters) == 0 {
		err = errors.New("this Prometheus has no series of celld_state_up with a workerapp label for the period; " +
			"check that it scrapes the celld operator or this exporter, and any tenant header in --prometheus.config.file")
	}
	for _, cluster := range clusters {
		s.Merged = append(s.Merged, cluster)
	}
	return err
}

// flagOf returns the flag with which another command reads an open source. Only the review and replay can read Prometheus, so it has none.
func (f *SourceFlags) flagOf(source history.Source) string {
	switch source := source.(type) {
	case *history.Reader:
		return "--data-dir=" + f.DataDir
	case *api.RemoteHistory:
		return "--server=" + source.Client.String()
	}
	return ""
}
