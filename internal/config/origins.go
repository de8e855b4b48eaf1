package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

const builtInSource = "built-in default"

// Origins lists each setting in force, built-in defaults included, with where it came from.
func (layers Layers) Origins() []fleet.Origin {
	merged, conflict := layers.Merge()
	all := append(slices.Clip(layers), Layer{Settings: builtIn(merged), Source: builtInSource})
	origins := make([]fleet.Origin, 0, len(scalars)+2)
	add := func(key string, show func(*Settings) (string, bool)) {
		for i := range all {
			value, ok := show(&all[i].Settings)
			if !ok {
				continue
			}
			origin := fleet.Origin{Key: key, Value: value, Source: all[i].source(key)}
			if conflict != nil {
				if inForce, ok := show(&merged); ok && inForce != value {
					origin.Value, origin.Source = inForce, fmt.Sprintf("the other bound, in place of %s from %s", value, origin.Source)
				}
			}
			origins = append(origins, origin)
			return
		}
		if value := whenUnset(key, merged); value != "" {
			// The first layer may say why it could not tell, as of a limit that a pod keeps in a Secret.
			origins = append(origins, fleet.Origin{Key: key, Value: value, Source: cmp.Or(all[0].Sources[key], builtInSource)})
		}
	}
	for _, row := range scalars {
		add(row.key, row.show)
	}
	add(keyOwner, showOwner)
	add(keyMuted, showMuted)
	return origins
}

// builtIn returns the policy's own defaults, some of which depend on what is set.
func builtIn(merged Settings) Settings {
	policy := merged.Policy()
	return Settings{
		WebSockets:        poller.Known(policy.WebSockets),
		CellsTarget:       poller.Known(policy.Targets.Cells),
		MemoryTarget:      poller.Known(policy.Targets.Memory),
		CPUTarget:         poller.Known(policy.Targets.CPU),
		PeakTarget:        poller.Known(policy.Targets.Peak),
		LatencyTarget:     poller.Known(policy.Targets.Latency),
		ScaleUpWindow:     poller.Known(policy.ScaleUp.Window),
		ScaleUpCooldown:   poller.Known(policy.ScaleUp.Cooldown),
		ScaleDownWindow:   poller.Known(policy.ScaleDown.Window),
		ScaleDownCooldown: poller.Known(policy.ScaleDown.Cooldown),
		Strategy:          poller.Known(policy.Strategy),
		LeadTime:          poller.Known(policy.LeadTime),
	}
}

// whenUnset describes a default that is not one value. It is empty for a key that is not worth a line.
func whenUnset(key string, merged Settings) string {
	switch key {
	case keyMaxRSS:
		if threshold, ok := merged.Limits.Threshold().Get(); ok {
			return showMaxRSS(threshold) + " (80% of memory)"
		}
		return "unknown"
	case keyCellCap, keyMemory, keyIdleEviction:
		return "unknown"
	case keyMinReplicas:
		if merged.MaxReplicas.Is(1) {
			return "1"
		}
		return "2 (1 for a one-node fleet)"
	case keyMaxReplicas:
		return "none"
	}
	return ""
}

func showOwner(s *Settings) (string, bool) {
	if s.Owner == nil {
		return "", false
	}
	return cmp.Or(s.Owner.Command, strings.TrimSpace(s.Owner.Resource+" "+s.Owner.Path)), true
}

func showMuted(s *Settings) (string, bool) {
	codes := make([]string, len(s.MutedFindings))
	for i, code := range s.MutedFindings {
		codes[i] = string(code)
	}
	return cmp.Or(strings.Join(codes, ", "), "none"), s.MutedFindings != nil
}
