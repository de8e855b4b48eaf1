// Package config reads and validates the configuration.
package config

import (
	"strconv"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Settings is one layer of a fleet's settings: its entry, what Kubernetes says,
// or the defaults. An unknown or nil field leaves the choice to the next layer.
type Settings struct {
	BearerTokenFile poller.Optional[string]
	WebSockets      poller.Optional[bool]
	Limits          poller.Limits

	MinReplicas, MaxReplicas             poller.Optional[int]
	CellsTarget, MemoryTarget, CPUTarget poller.Optional[recommend.Percent]
	PeakTarget, PeakMemoryTarget         poller.Optional[recommend.Percent]
	LatencyTarget                        poller.Optional[time.Duration]
	LatencyQuery                         poller.Optional[string]
	ScaleUpWindow, ScaleUpCooldown       poller.Optional[time.Duration]
	ScaleDownWindow, ScaleDownCooldown   poller.Optional[time.Duration]
	Strategy                             poller.Optional[recommend.Strategy]
	LeadTime                             poller.Optional[time.Duration]

	Timezone        poller.Optional[*time.Location]
	Calendar        []calendar.Entry
	CostPerNodeHour poller.Optional[float64]
	Currency        poller.Optional[string]
	Labels          map[string]string
	Owner           *fleet.Owner
	MutedFindings   []recommend.Code
}

// The keys that code outside the table names.
const (
	keyCellCap      = "resources.maxResidentCells"
	keyMemory       = "resources.memory"
	keyMaxRSS       = "resources.maxRSSMB"
	keyIdleEviction = "resources.idleEviction"
	keyMinReplicas  = "autoscaling.minReplicas"
	keyMaxReplicas  = "autoscaling.maxReplicas"
	keyCellsTarget  = "autoscaling.targets.residentCellUtilization"
	keyMemoryTarget = "autoscaling.targets.memoryUtilization"
	keyStrategy     = "autoscaling.strategy"
	keyOwner        = "owner"
)

// table has a row for each setting, in the order that people see them. A row
// gives the key, the kind of value, the field of s that holds it, and the field
// of spec that it ends in. Files, flags, layers, origins and specs all work from it.
func (s *Settings) table(spec *fleet.Spec) []row {
	policy, targets := &spec.Settings, &spec.Settings.Targets
	rows := append(make([]row, 0, 32), // A table is made many times for each fleet, so it is allocated once.
		one("bearerTokenFile", filePath(), &s.BearerTokenFile, nil), // It ends in each target, as the limits do.
		one("websockets", onOff(), &s.WebSockets, &policy.WebSockets).whenUnset("false"),
	)
	return append(appendLimitRows(rows, &s.Limits),
		one("autoscaling.enabled", onOff(), new(poller.Optional[bool]), nil), // A WorkerApp's block has it. Advice is given either way.
		one(keyMinReplicas, replicas(), &s.MinReplicas, &policy.MinReplicas).whenUnset(s.defaultMinimum()),
		one(keyMaxReplicas, replicas(), &s.MaxReplicas, &policy.MaxReplicas).whenUnset("none"),
		one(keyCellsTarget, percent(), &s.CellsTarget, &targets.Cells),
		one(keyMemoryTarget, percent(), &s.MemoryTarget, &targets.Memory),
		one("autoscaling.targets.p95LatencyMs", orOff(kindOf(parseLatency, showLatency)), &s.LatencyTarget, &targets.Latency).whenUnset("off"),
		one("autoscaling.targets.p95LatencyQuery", kindOf(parseText, showText), &s.LatencyQuery, &spec.LatencyQuery),
		one("autoscaling.targets.cpuPercent", orOff(percent()), &s.CPUTarget, &targets.CPU).whenUnset("off"),
		one("autoscaling.targets.peakUtilization", percent(), &s.PeakTarget, &targets.Peak),
		one("autoscaling.targets.peakMemoryUtilization", percent(), &s.PeakMemoryTarget, &targets.MemoryPeak),
		one("autoscaling.scaleUp.window", duration(), &s.ScaleUpWindow, &policy.ScaleUp.Window),
		one("autoscaling.scaleUp.cooldown", duration(), &s.ScaleUpCooldown, &policy.ScaleUp.Cooldown),
		one("autoscaling.scaleDown.window", duration(), &s.ScaleDownWindow, &policy.ScaleDown.Window),
		one("autoscaling.scaleDown.cooldown", duration(), &s.ScaleDownCooldown, &policy.ScaleDown.Cooldown),
		one(keyStrategy, kindOf(parseStrategy, showText), &s.Strategy, &policy.Strategy),
		one("autoscaling.leadTime", duration(), &s.LeadTime, &policy.LeadTime),

		one("timezone", kindOf(calendar.ParseZone, (*time.Location).String), &s.Timezone, &spec.Timezone).whenUnset("UTC"),
		row{key: "calendar", field: calendarField{&s.Calendar, &spec.Floors}},
		optional("costPerNodeHour", kindOf(parseCost, showDecimal), &s.CostPerNodeHour, &spec.CostPerNodeHour),
		one("currency", kindOf(parseCurrency, showText), &s.Currency, &spec.Currency),
		row{key: "labels", field: labelsField{&s.Labels, &spec.Labels}},
		row{key: keyOwner, parts: []string{"resource", "path", "command"}, field: ownerField{&s.Owner, &spec.Owner}},
		list("mutedFindings", eachItem(parseCode), showText, &s.MutedFindings, &policy.MutedFindings),
	)
}

// appendLimitRows adds the part of the table that ends in each node's limits.
func appendLimitRows(rows []row, l *poller.Limits) []row {
	return append(rows,
		one(keyCellCap, kindOf(parseCellCap, showCellCap), &l.MaxResidentCells, nil).whenUnset("unknown"),
		one(keyMemory, memorySize(), &l.MemoryBytes, nil).whenUnset("unknown"),
		one("resources.memoryGi", kindOf(parseMemoryGi, showMemory), &l.MemoryBytes, nil).aliasOf(keyMemory),
		one(keyMaxRSS, kindOf(parseMaxRSS, showMaxRSS), &l.MaxRSSBytes, nil).whenUnset(defaultThreshold(l)),
		one("resources.cpus", kindOf(parseCPUs, showCPUs), &l.MilliCPUs, nil),
		one(keyIdleEviction, onOff(), &l.IdleEviction, nil).whenUnset("unknown"),
		one("resources.readinessGate", onOff(), &l.ReadinessGate, nil).whenUnset("unknown"),
	)
}

// The kinds of value that several rows share.

func onOff() kind[bool]                { return kindOf(parseBool, strconv.FormatBool) }
func replicas() kind[int]              { return kindOf(parseReplicas, strconv.Itoa) }
func percent() kind[recommend.Percent] { return kindOf(parsePercent, showPercent) }
func duration() kind[time.Duration]    { return kindOf(parseDuration, showDuration) }

func (s *Settings) defaultMinimum() string {
	if s.MaxReplicas.Is(1) {
		return "1"
	}
	return "2 (1 for a one-node fleet)"
}

func defaultThreshold(l *poller.Limits) string {
	if threshold, ok := l.Threshold().Get(); ok {
		return showMaxRSS(threshold) + " (80% of memory)"
	}
	return "unknown"
}

// boundsCross reports whether the minimum is above the maximum.
func (s Settings) boundsCross() bool {
	maximum, ok := s.MaxReplicas.Get()
	return ok && s.MinReplicas.Or(0) > maximum
}
