package config

import (
	"strconv"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// The keys that code outside the table names.
const (
	keyTokenFile    = "bearerTokenFile"
	keyCellCap      = "resources.maxResidentCells"
	keyMemory       = "resources.memory"
	keyMemoryGi     = "resources.memoryGi"
	keyMaxRSS       = "resources.maxRSSMB"
	keyIdleEviction = "resources.idleEviction"
	keyEnabled      = "autoscaling.enabled"
	keyMinReplicas  = "autoscaling.minReplicas"
	keyMaxReplicas  = "autoscaling.maxReplicas"
	keyCellsTarget  = "autoscaling.targets.residentCellUtilization"
	keyMemoryTarget = "autoscaling.targets.memoryUtilization"
	keyStrategy     = "autoscaling.strategy"
	keyOwner        = "owner"
	keyMuted        = "mutedFindings"
)

type (
	optionalText     = poller.Optional[string]
	optionalBool     = poller.Optional[bool]
	optionalInt      = poller.Optional[int]
	optionalUint     = poller.Optional[uint64]
	optionalPercent  = poller.Optional[recommend.Percent]
	optionalDuration = poller.Optional[time.Duration]
)

// scalars has a row for each setting that is one value, in the order that people see them.
var scalars = []scalar{
	row(keyTokenFile, parseName, showText, func(s *Settings) *optionalText { return &s.BearerTokenFile }),
	row("websockets", parseBool, strconv.FormatBool, func(s *Settings) *optionalBool { return &s.WebSockets }),

	row(keyCellCap, parseCellCap, showCellCap, func(s *Settings) *optionalUint { return &s.Limits.MaxResidentCells }),
	row(keyMemory, parseMemory, showMemory, func(s *Settings) *optionalUint { return &s.Limits.MemoryBytes }),
	row(keyMaxRSS, parseMaxRSS, showMaxRSS, func(s *Settings) *optionalUint { return &s.Limits.MaxRSSBytes }),
	row("resources.cpus", parseCPUs, showCPUs, func(s *Settings) *optionalUint { return &s.Limits.MilliCPUs }),
	row(keyIdleEviction, parseBool, strconv.FormatBool, func(s *Settings) *optionalBool { return &s.Limits.IdleEviction }),

	row(keyMinReplicas, parseReplicas, strconv.Itoa, func(s *Settings) *optionalInt { return &s.MinReplicas }),
	row(keyMaxReplicas, parseReplicas, strconv.Itoa, func(s *Settings) *optionalInt { return &s.MaxReplicas }),
	row(keyCellsTarget, parsePercent, showPercent, func(s *Settings) *optionalPercent { return &s.CellsTarget }),
	row(keyMemoryTarget, parsePercent, showPercent, func(s *Settings) *optionalPercent { return &s.MemoryTarget }),
	signalRow("autoscaling.targets.p95LatencyMs", parseLatency, showLatency, func(s *Settings) *optionalDuration { return &s.LatencyTarget }),
	row("autoscaling.targets.p95LatencyQuery", parseText, showText, func(s *Settings) *optionalText { return &s.LatencyQuery }),
	signalRow("autoscaling.targets.cpuPercent", parsePercent, showPercent, func(s *Settings) *optionalPercent { return &s.CPUTarget }),
	row("autoscaling.targets.peakUtilization", parsePercent, showPercent, func(s *Settings) *optionalPercent { return &s.PeakTarget }),
	row("autoscaling.scaleUp.window", parseDuration, showDuration, func(s *Settings) *optionalDuration { return &s.ScaleUpWindow }),
	row("autoscaling.scaleUp.cooldown", parseDuration, showDuration, func(s *Settings) *optionalDuration { return &s.ScaleUpCooldown }),
	row("autoscaling.scaleDown.window", parseDuration, showDuration, func(s *Settings) *optionalDuration { return &s.ScaleDownWindow }),
	row("autoscaling.scaleDown.cooldown", parseDuration, showDuration, func(s *Settings) *optionalDuration { return &s.ScaleDownCooldown }),
	row(keyStrategy, parseStrategy, showText, func(s *Settings) *poller.Optional[recommend.Strategy] { return &s.Strategy }),
	row("autoscaling.leadTime", parseDuration, showDuration, func(s *Settings) *optionalDuration { return &s.LeadTime }),

	row("costPerNodeHour", parseCost, showDecimal, func(s *Settings) *poller.Optional[float64] { return &s.CostPerNodeHour }),
}

// scalar is how one key is read, merged and shown.
type scalar struct {
	key     string
	set     func(s *Settings, text string) error
	inherit func(s, lower *Settings)
	show    func(s *Settings) (text string, known bool)
}

func row[T comparable](key string, parse func(string) (T, error), show func(T) string, field func(*Settings) *poller.Optional[T]) scalar {
	return scalar{
		key: key,
		set: func(s *Settings, text string) error {
			value, err := parse(strings.TrimSpace(text))
			if err == nil {
				*field(s) = poller.Known(value)
			}
			return err
		},
		inherit: func(s, lower *Settings) { *field(s) = field(s).Else(*field(lower)) },
		show: func(s *Settings) (string, bool) {
			if value, ok := field(s).Get(); ok {
				return show(value), true
			}
			return "", false
		},
	}
}

// signalRow is the row of an optional signal's target. It also takes "off", so
// that one fleet can turn off what a lower layer turns on. Helm rewrites
// an unquoted off as false.
func signalRow[T comparable](key string, parse func(string) (T, error), show func(T) string, field func(*Settings) *poller.Optional[T]) scalar {
	var off T
	return row(key, func(text string) (T, error) {
		if strings.EqualFold(text, "off") || strings.EqualFold(text, "false") {
			return off, nil
		}
		return parse(text)
	}, func(target T) string {
		if target == off {
			return "off"
		}
		return show(target)
	}, field)
}

// set reads text into the setting that a key of the table names.
func (s *Settings) set(key, text string) error {
	for _, row := range scalars {
		if row.key == key {
			return row.set(s, text)
		}
	}
	panic("config: no row for " + key)
}

// settingKeys returns the path of every key that both "defaults" and a fleet's entry take.
func settingKeys() []string {
	var keys []string
	for _, row := range scalars {
		keys = append(keys, row.key)
	}
	return append(keys, keyMemoryGi, keyEnabled, "owner.resource", "owner.path", "owner.command", keyMuted)
}

// entryKeys returns the keys that only a fleet's entry takes.
func entryKeys() []string { return []string{"name", "namespace", "targets", "dns", "targetFiles"} }

// Keys returns the dotted path of every key of a fleet's entry.
func Keys() []string { return append(entryKeys(), settingKeys()...) }
