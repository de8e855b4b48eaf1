package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
)

// Config is the flags and the file, validated. It is never changed once loaded.
type Config struct {
	PollInterval time.Duration
	// PollTimeout is never longer than PollInterval.
	PollTimeout time.Duration
	// Entries are the file's fleets, and that of --target.
	Entries []Entry
	// FlagFleet is the fleet that --fleet names.
	FlagFleet fleet.ID
	// EmptyFile is true when there is a file, and it holds only comments and space.
	EmptyFile bool
	// Warnings are about values that are valid, but easily misread.
	Warnings []string

	// namespaces are those that --namespace names.
	namespaces []string
	// defaults are the sizing flags, and then the file's defaults.
	defaults Layers
	// text is the file as it was read.
	text string
}

// Entry is one fleet's part of the configuration. One that lists no nodes sets
// options for a fleet that is discovered.
type Entry struct {
	ID      fleet.ID
	Targets []Address
	DNS     []Address
	// TargetFiles are paths or patterns of Prometheus file_sd files.
	TargetFiles []string
	Layer       Layer
}

// ListsNodes reports whether the entry says where its nodes are.
func (e Entry) ListsNodes() bool { return len(e.Targets)+len(e.DNS)+len(e.TargetFiles) > 0 }

// ListsNodes reports whether a flag or the file says where any nodes are.
func (c *Config) ListsNodes() bool { return slices.ContainsFunc(c.Entries, Entry.ListsNodes) }

// NamesNamespace reports whether --namespace names a namespace.
func (c *Config) NamesNamespace(namespace string) bool {
	return slices.ContainsFunc(c.namespaces, func(named string) bool { return strings.TrimSpace(named) == namespace })
}

// Load reads and validates the configuration. Its error has a line for each fault.
func Load(flags Flags) (*Config, error) {
	if flags.ConfigFile == "" {
		return load(flags, "")
	}
	text, err := input.ReadFile(flags.ConfigFile, MaxFileSize)
	if err != nil {
		return nil, flagError("config.file", err)
	}
	return load(flags, text)
}

func load(flags Flags, text string) (*Config, error) {
	sizing, sizingErr := flags.layer()
	interval := cmp.Or(time.Duration(flags.PollInterval), 15*time.Second)
	c := &Config{
		PollInterval: interval,
		PollTimeout:  min(interval, cmp.Or(time.Duration(flags.PollTimeout), 5*time.Second)),
		Warnings:     flags.Warnings(),
		namespaces:   flags.Namespaces,
		defaults:     Layers{sizing},
		text:         text,
	}
	var fileErr error
	if flags.ConfigFile != "" {
		fileErr = c.readFile(flags.ConfigFile, text)
	}
	if err := errors.Join(sizingErr, c.addFlagFleet(flags), fileErr); err != nil {
		return nil, err
	}
	if err := c.checkBounds(); err != nil {
		return nil, err
	}
	return c, nil
}

// addFlagFleet adds the nodes of --target to the entry that --fleet names, or to a new one.
func (c *Config) addFlagFleet(flags Flags) error {
	name, err := name{}.parse(cmp.Or(strings.TrimSpace(flags.Fleet), "default"))
	if err != nil {
		return flagError("fleet", err)
	}
	c.FlagFleet = fleet.ID{Name: name}
	targets := make([]Address, len(flags.Targets))
	for i, text := range flags.Targets {
		if targets[i], err = ParseTarget(strings.TrimSpace(text)); err != nil {
			return flagError("target", err)
		}
	}
	if len(targets) == 0 {
		return nil
	}

	var named []*Entry
	for i := range c.Entries {
		if c.Entries[i].ID.Matches(name) {
			named = append(named, &c.Entries[i])
		}
	}
	switch len(named) {
	case 0:
		c.Entries = append(c.Entries, Entry{ID: c.FlagFleet, Targets: targets, Layer: Layer{Source: "--target"}})
	case 1:
		named[0].Targets = append(named[0].Targets, targets...)
	default:
		return flagError("fleet", fmt.Errorf("%s could be %s or %s; list the targets in the file", quote(name), named[0].ID, named[1].ID))
	}
	return nil
}

// checkBounds refuses a minimum and a maximum that cross only once layers are merged.
func (c *Config) checkBounds() error {
	if _, conflict := c.defaults.Merge(); conflict != nil {
		return conflict
	}
	var problems []error
	for _, entry := range c.Entries {
		if _, conflict := c.Layers(entry).Merge(); conflict != nil && len(problems) < maxFaults {
			problems = append(problems, fmt.Errorf("fleet %s: %w", entry.ID, conflict))
		}
	}
	return errors.Join(problems...)
}
