package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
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

// Sources is the history that the flags name. It must be closed.
type Sources struct {
	history.Merged
	reader   *history.Reader
	daemons  []*remoteDaemon
	progress progress
}

// Open opens the history. search says which fleets to look for in Prometheus, and over what period.
func (f *SourceFlags) Open(ctx context.Context, search fromprom.Options) (_ *Sources, err error) {
	s := &Sources{progress: progress{last: time.Now()}}
	switch {
	case f.PrometheusURL != "" && len(f.Server) > 0:
		err = Usage(errors.New("give --prometheus-url or --server (or CELLD_EXPORTER_SERVER), not both; a daemon with --history.backfill has the history of both"))
	case f.PrometheusURL != "":
		err = s.addPrometheus(ctx, f, search)
	case len(f.Server) > 0:
		err = s.addDaemons(f.Server)
	default:
		if s.reader, err = history.Read(ctx, f.DataDir); errors.Is(err, history.ErrNoHistory) {
			err = fmt.Errorf("%w; give the daemon's --data-dir, its URL as --server, or --prometheus-url", err)
		}
		s.Merged = history.Merged{s.reader}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close releases the history, and clears any line of progress.
func (s *Sources) Close() {
	if s.progress.clear(); s.reader != nil {
		s.reader.Close()
	}
}

func (s *Sources) addDaemons(urls []string) error {
	for _, url := range urls {
		client, err := api.NewClient(url)
		if err != nil {
			return Usage(err)
		}
		daemon := &remoteDaemon{RemoteHistory: api.RemoteHistory{Client: client}}
		s.Merged, s.daemons = append(s.Merged, daemon), append(s.daemons, daemon)
	}
	return nil
}

func (s *Sources) addPrometheus(ctx context.Context, f *SourceFlags, search fromprom.Options) (err error) {
	if search.API, err = Prometheus(f.PrometheusURL, f.PrometheusConfigFile); err != nil {
		return err
	}
	search.ClusterLabel, search.Progress = f.ClusterLabel, s.progress.of("Read %d of %d fleets from Prometheus")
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
	case *remoteDaemon:
		return "--server=" + source.Client.String()
	}
	return ""
}

// remoteDaemon is a daemon's history. If it is optional, its first failure is kept in place of being returned, and it is not asked again.
type remoteDaemon struct {
	api.RemoteHistory
	optional bool
	failure  error
}

// tolerateFailures lets the rest be read when a daemon is down.
func (s *Sources) tolerateFailures() {
	for _, daemon := range s.daemons {
		daemon.optional = true
	}
}

// Fleets implements [history.Source].
func (d *remoteDaemon) Fleets(ctx context.Context) ([]history.Fleet, error) {
	return ask(d, func() ([]history.Fleet, error) { return d.RemoteHistory.Fleets(ctx) })
}

// Period implements [history.Source].
func (d *remoteDaemon) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	return ask(d, func() (history.Period, error) { return d.RemoteHistory.Period(ctx, id, from, to) })
}

func ask[T any](d *remoteDaemon, request func() (T, error)) (nothing T, _ error) {
	if d.failure != nil {
		return nothing, nil
	}
	answer, err := request()
	if err != nil && d.optional {
		d.failure = err
		return nothing, nil
	}
	return answer, err
}

// progress tells stderr how far a slow command is: on one line of a terminal, and otherwise in a line now and then.
type progress struct {
	last  time.Time
	drawn bool
}

const clearLine = "\r\x1b[K"

// of returns a function that reports with a format, which takes how many are done and how many there are.
func (p *progress) of(format string) func(done, total int) {
	const pause = 2 * time.Second
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	return func(done, total int) {
		if onTerminal {
			fmt.Fprintf(os.Stderr, clearLine+format, done, total)
			p.drawn = true
		} else if time.Since(p.last) >= pause && done < total {
			fmt.Fprintf(os.Stderr, format+"\n", done, total)
			p.last = time.Now()
		}
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(os.Stderr, clearLine)
	}
}
