// Command celld-exporter exports the metrics of celld fleets, and recommends their size.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // The review names time zones, and an image may have none.

	"github.com/alecthomas/kong"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/common/version"

	"github.com/celld-exporter/celld-exporter/internal/app"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

const program = "celld-exporter"

type cli struct {
	Serve    app.Serve    `cmd:"" default:"withargs" help:"Poll the fleets, and serve metrics, advice and pages. This is the default."`
	Demo     app.Demo     `cmd:"" help:"Serve simulated fleets on loopback."`
	Status   app.Status   `cmd:"" help:"Poll once, or ask daemons, and say which fleets need a person."`
	Check    app.Check    `cmd:"" help:"Validate the configuration, and print each fleet's settings and where they came from."`
	Review   app.Review   `cmd:"" help:"Give the weekly review."`
	Replay   app.Replay   `cmd:"" help:"Run policies over recorded demand, and compare them."`
	Manifest app.Manifest `cmd:"" help:"Print Kubernetes objects for a person to apply."`

	LogLevel  string           `name:"log.level" enum:"debug,info,warn,error" default:"info" help:"The least severe messages to log: ${enum}."`
	LogFormat string           `name:"log.format" enum:"logfmt,json" default:"logfmt" help:"The format of the log: ${enum}."`
	Version   kong.VersionFlag `env:"-" help:"Print the version, and exit."`
}

func main() {
	// A release is stamped by the linker. Any other build has the version that Go derives from git, or "devel".
	if info, ok := debug.ReadBuildInfo(); ok && version.Version == "" {
		version.Version = strings.Trim(info.Main.Version, "v()")
	}
	// net/http writes a node's surplus bytes to the standard log, and they may name cells.
	log.SetOutput(io.Discard)
	err := run(os.Args[1:])
	if err == nil {
		return
	} else if errors.Is(err, app.ErrDecisionsPending) {
		os.Exit(3)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
	if errors.Is(err, app.ErrUsage) {
		os.Exit(2)
	}
	os.Exit(1)
}

func newParser(c *cli) *kong.Kong {
	return kong.Must(c,
		kong.Name(program),
		kong.Description("Exports the metrics of celld fleets, and recommends their size. It never acts: a person approves each change."),
		kong.DefaultEnvars("CELLD_EXPORTER"),
		kong.Vars{"version": version.Print(program)},
	)
}

// urlSecrets finds a URL's password, path and query, since kong's errors quote the argument at fault.
var urlSecrets = regexp.MustCompile(`(://)(?:\S*@)?([^\s/?"]*)[^\s"]*`)

// run runs a command, whose Run method may take a context.Context and a *slog.Logger.
func run(args []string) error {
	var c cli
	command, err := newParser(&c).Parse(args)
	if err != nil {
		return app.Usage(fmt.Errorf("%s (see --help)", urlSecrets.ReplaceAllString(err.Error(), "$1$2")))
	}
	level, format := promslog.NewLevel(), promslog.NewFormat()
	if err := errors.Join(level.Set(c.LogLevel), format.Set(c.LogFormat)); err != nil {
		return app.Usage(err)
	}
	logger := promslog.New(&promslog.Config{Level: level, Format: format})
	kube.RouteLogs(logger)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal then ends the process at once.
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(logger)
}
