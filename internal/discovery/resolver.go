package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Resolver keeps the list of fleets up to date. Its methods are safe for concurrent use.
type Resolver struct {
	cluster Cluster
	logger  *slog.Logger
	dns     *net.Resolver

	changed, reconfigured, hostsWanted chan struct{}

	mu      sync.Mutex
	config  *config.Config
	sources map[sourceID]*source
	hosts   hosts
	// lastListed has each fleet's nodes from the last time that it had any.
	lastListed map[fleet.ID][]config.Address
	// warnings are those that have been logged, and still apply.
	warnings []string
}

// New returns a Resolver that has looked nothing up yet. The cluster may be nil.
func New(cfg *config.Config, cluster Cluster, logger *slog.Logger) *Resolver {
	r := &Resolver{
		cluster: cluster, logger: logger, dns: net.DefaultResolver,
		changed: make(chan struct{}, 1), reconfigured: make(chan struct{}, 1), hostsWanted: make(chan struct{}, 1),
		config: &config.Config{},
	}
	r.configure(cfg)
	return r
}

// Fleets returns every fleet, in order, without waiting for the network or the
// disk. What the specs refer to is shared, and must not be changed.
func (r *Resolver) Fleets() []fleet.Spec {
	r.mu.Lock()
	defer r.mu.Unlock()
	merged := r.resolve()
	for _, warning := range merged.Warnings {
		if !slices.Contains(r.warnings, warning) {
			r.logger.Warn(warning)
		}
	}
	r.warnings = merged.Warnings
	return merged.Fleets
}

// Inspection is the configuration as it takes effect.
type Inspection struct {
	Fleets []fleet.Spec
	// Unmatched are the entries that set options for no fleet.
	Unmatched []fleet.Spec
	// Warnings name each part of the configuration that cannot take effect.
	Warnings []string
}

// Inspect describes the fleets as last looked up, and logs nothing. Its error has the faults of broken target files.
func (r *Resolver) Inspect() (Inspection, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var invalid []string
	for _, s := range r.sources {
		if s.latest.invalid {
			invalid = append(invalid, s.latest.failure)
		}
	}
	if slices.Sort(invalid); len(invalid) > 0 {
		return Inspection{}, errors.New(strings.Join(slices.Compact(invalid), "\n"))
	}
	merged := r.resolve()
	for _, spec := range merged.Fleets {
		if warning := fmt.Sprintf("fleet %s: %s", spec.ID, spec.Stale); spec.Stale != "" && !slices.Contains(merged.Warnings, warning) {
			merged.Warnings = append(merged.Warnings, warning)
		}
	}
	return merged, nil
}

// Changed receives a value when Fleets may have changed.
func (r *Resolver) Changed() <-chan struct{} { return r.changed }

// SetConfig replaces the configuration. A name or file that is in both keeps its nodes.
func (r *Resolver) SetConfig(cfg *config.Config) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.configure(cfg)
	Notify(r.reconfigured)
	Notify(r.changed)
}

// Refresh looks up every name and file once, all at the same time, and waits a
// few seconds at most. A failure shows in the fleet's Stale, and is not logged.
func (r *Resolver) Refresh(ctx context.Context) {
	var lookups sync.WaitGroup
	for _, s := range r.currentSources() {
		lookups.Go(func() { r.record(s, s.look(ctx, refreshTimeout)) })
	}
	lookups.Wait()
	r.lookUpHosts(ctx, refreshTimeout)
	Notify(r.changed)
}

func (r *Resolver) record(s *source, answer answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answer.equal(s.latest) {
		return
	}
	if answer.failure == "" {
		s.lastGood = answer.nodes
	}
	s.latest = answer
	Notify(r.changed)
}

// currentSources returns a map that is replaced, and never changed.
func (r *Resolver) currentSources() map[sourceID]*source {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sources
}

func (r *Resolver) configure(cfg *config.Config) {
	lastListed := map[fleet.ID][]config.Address{}
	for _, entry := range r.config.Entries {
		lastListed[entry.ID], _, _ = r.members(entry)
	}
	r.config, r.lastListed = cfg, lastListed
	sources := map[sourceID]*source{}
	for _, entry := range cfg.Entries {
		for _, id := range sourcesOf(entry) {
			sources[id] = cmp.Or(r.sources[id], r.newSource(id))
		}
	}
	r.sources = sources
}

// newSource takes the nodes that the fleet had before a reload. They stand in until the source first answers.
func (r *Resolver) newSource(id sourceID) *source {
	s := &source{id: id, busy: make(chan struct{}, 1), lastGood: r.lastListed[id.fleet]}
	s.latest.failure = id.String() + " has not been looked up yet"
	if id.isFile() {
		s.interval, s.find = fileInterval, (&targetFiles{pattern: id.pattern}).read
	} else {
		s.interval = min(max(r.config.PollInterval, minDNSInterval), maxDNSInterval)
		s.find = func(ctx context.Context) ([]config.Address, error) { return lookUpName(ctx, r.dns, id.name) }
	}
	return s
}

// Notify leaves a value in a channel with room for one, unless one is waiting there.
func Notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Run follows the cluster, and each name and file on its own, until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var clusterChanged <-chan struct{}
	if r.cluster != nil {
		clusterChanged = r.cluster.Changed()
	}
	var followers sync.WaitGroup
	defer followers.Wait()
	followers.Go(func() { r.followHosts(ctx) })
	var followed map[sourceID]*source
	Notify(r.reconfigured)
	for {
		select {
		case <-ctx.Done():
			return
		case <-clusterChanged:
			Notify(r.changed)
		case <-r.reconfigured:
			sources := r.currentSources()
			for id, s := range sources {
				if followed[id] != s {
					followers.Go(func() { r.follow(ctx, s) })
				}
			}
			followed = sources
		}
	}
}

// follow looks a source up at intervals, until ctx ends or a reload drops the source.
func (r *Resolver) follow(ctx context.Context, s *source) {
	r.mu.Lock()
	last := s.latest
	r.mu.Unlock()
	for logged := ""; r.currentSources()[s.id] == s; {
		answer := s.look(ctx, lookupTimeout)
		settled := !s.id.isFile() || answer.equal(last) || Sleep(ctx, settleTime) && answer.equal(s.look(ctx, lookupTimeout))
		if settled && ctx.Err() == nil {
			r.record(s, answer)
			if answer.failure == "" && logged != "" {
				r.logger.Info("lookup works again", "source", s.id.String(), "nodes", len(answer.nodes))
			} else if answer.failure != logged {
				r.logger.Warn("lookup failed; keeping the last nodes found", "source", s.id.String(), "err", answer.failure)
			}
			last, logged = answer, answer.failure
		}
		if !Sleep(ctx, s.interval) {
			return
		}
	}
}

// Sleep reports whether ctx outlasted d.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
