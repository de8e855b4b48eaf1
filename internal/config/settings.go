// Package config reads and validates the flags and the configuration file.
// [Settings] lists every setting, and [Config.Layers] says which source wins. The types of
// the settings are in fields.go, and the parsers of their values in values.go.
package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Settings is what one source says of a fleet: its entry, Kubernetes, the flags or the defaults.
// A field that is unknown or nil leaves the choice to the next source.
//
// It has the shape of the file. An "unset" tag is what people are shown where nothing gives a value.
type Settings struct {
	BearerTokenFile Setting[string, filePath] `key:"bearerTokenFile"`
	WebSockets      Setting[bool, onOff]      `key:"websockets" unset:"false"`

	Resources struct {
		MaxResidentCells Setting[uint64, cellCap]    `key:"maxResidentCells" unset:"unknown"`
		Memory           Setting[uint64, memorySize] `key:"memory" unset:"unknown"`
		MemoryGi         Setting[uint64, gibibytes]  `key:"memoryGi"` // Moved to Memory as the file is read.
		MaxRSS           Setting[uint64, mebibytes]  `key:"maxRSSMB" unset:"unknown"`
		MilliCPUs        Setting[uint64, cpus]       `key:"cpus"`
		IdleEviction     Setting[bool, onOff]        `key:"idleEviction" unset:"unknown"`
		ReadinessGate    Setting[bool, onOff]        `key:"readinessGate" unset:"unknown"`
	} `key:"resources"`

	Autoscaling struct {
		Enabled     Setting[bool, onOff]   `key:"enabled"` // Dropped as the file is read. A WorkerApp's block has it.
		MinReplicas Setting[int, replicas] `key:"minReplicas" unset:"2 (1 for a one-node fleet)"`
		MaxReplicas Setting[int, replicas] `key:"maxReplicas" unset:"none"`
		Targets     struct {
			Cells        Setting[recommend.Percent, percent]                           `key:"residentCellUtilization"`
			Memory       Setting[recommend.Percent, percent]                           `key:"memoryUtilization"`
			Latency      Setting[time.Duration, orOff[time.Duration, latency]]         `key:"p95LatencyMs" unset:"off"`
			LatencyQuery Setting[string, anyText]                                      `key:"p95LatencyQuery"`
			CPU          Setting[recommend.Percent, orOff[recommend.Percent, percent]] `key:"cpuPercent" unset:"off"`
			Peak         Setting[recommend.Percent, percent]                           `key:"peakUtilization"`
			MemoryPeak   Setting[recommend.Percent, percent]                           `key:"peakMemoryUtilization"`
		} `key:"targets"`
		ScaleUp   pace                                  `key:"scaleUp"`
		ScaleDown pace                                  `key:"scaleDown"`
		Strategy  Setting[recommend.Strategy, strategy] `key:"strategy"`
		LeadTime  Setting[time.Duration, Duration]      `key:"leadTime"`
	} `key:"autoscaling"`

	Timezone        Setting[*time.Location, zone] `key:"timezone" unset:"UTC"`
	CostPerNodeHour Setting[float64, cost]        `key:"costPerNodeHour"`
	Currency        Setting[string, currency]     `key:"currency"`

	Calendar      calendarEntries                     `key:"calendar"`
	Labels        labels                              `key:"labels"`
	Owner         Owner                               `key:"owner"`
	MutedFindings values[recommend.Code, findingCode] `key:"mutedFindings"`
}

type pace struct {
	Window   Setting[time.Duration, Duration] `key:"window"`
	Cooldown Setting[time.Duration, Duration] `key:"cooldown"`
}

// The keys that the code names more than once.
const (
	keyMemory      = "resources.memory"
	keyMemoryGi    = "resources.memoryGi"
	keyMaxRSS      = "resources.maxRSSMB"
	keyMinReplicas = "autoscaling.minReplicas"
	keyMaxReplicas = "autoscaling.maxReplicas"
)

// Spec returns a fleet of the given nodes under these settings, with the policy's
// defaults filled in. A limit that a node already has stands. The fleet's name and
// the poll interval are left to the caller.
func (s Settings) Spec(nodes []poller.Target) fleet.Spec {
	return fleet.Spec{
		Targets: s.applyTo(nodes), Settings: s.Policy(), LatencyQuery: s.Autoscaling.Targets.LatencyQuery.Or(""),
		Timezone: s.Timezone.Or(nil), Floors: s.Calendar, CostPerNodeHour: s.CostPerNodeHour.Optional, Currency: s.Currency.Or(""),
		Labels: s.Labels.inForce(), Owner: s.Owner.Or(fleet.Owner{}),
	}
}

func (s *Settings) applyTo(nodes []poller.Target) []poller.Target {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Limits, nodes[i].BearerTokenFile = s.limitsUnder(nodes[i].Limits), s.BearerTokenFile.Or(nodes[i].BearerTokenFile)
	}
	return nodes
}

// Limits returns what these settings say of each node.
func (s Settings) Limits() poller.Limits { return s.limitsUnder(poller.Limits{}) }

func (s *Settings) limitsUnder(own poller.Limits) poller.Limits {
	r := &s.Resources
	return poller.Limits{
		MaxResidentCells: own.MaxResidentCells.Else(r.MaxResidentCells.Optional),
		MemoryBytes:      own.MemoryBytes.Else(r.Memory.Optional),
		MaxRSSBytes:      own.MaxRSSBytes.Else(r.MaxRSS.Optional),
		MilliCPUs:        own.MilliCPUs.Else(r.MilliCPUs.Optional),
		IdleEviction:     own.IdleEviction.Else(r.IdleEviction.Optional),
		ReadinessGate:    own.ReadinessGate.Else(r.ReadinessGate.Optional),
	}
}

// FromLimits is the reverse of [Settings.Limits].
func FromLimits(l poller.Limits) (s Settings) {
	r := &s.Resources
	r.MaxResidentCells.Optional, r.Memory.Optional, r.MaxRSS.Optional = l.MaxResidentCells, l.MemoryBytes, l.MaxRSSBytes
	r.MilliCPUs.Optional, r.IdleEviction.Optional, r.ReadinessGate.Optional = l.MilliCPUs, l.IdleEviction, l.ReadinessGate
	return s
}

// Policy returns the part of [Settings.Spec] that the policy takes.
func (s Settings) Policy() recommend.Settings { return s.chosenPolicy().WithDefaults() }

func (s *Settings) chosenPolicy() recommend.Settings {
	a, t := &s.Autoscaling, &s.Autoscaling.Targets
	return recommend.Settings{
		WebSockets: s.WebSockets.Or(false), MinReplicas: a.MinReplicas.Or(0), MaxReplicas: a.MaxReplicas.Or(0),
		Targets: recommend.Targets{
			Cells: t.Cells.Or(0), Memory: t.Memory.Or(0), Latency: t.Latency.Or(0), CPU: t.CPU.Or(0), Peak: t.Peak.Or(0), MemoryPeak: t.MemoryPeak.Or(0),
		},
		ScaleUp:   recommend.Pace{Window: a.ScaleUp.Window.Or(0), Cooldown: a.ScaleUp.Cooldown.Or(0)},
		ScaleDown: recommend.Pace{Window: a.ScaleDown.Window.Or(0), Cooldown: a.ScaleDown.Cooldown.Or(0)},
		Strategy:  a.Strategy.Or(""), LeadTime: a.LeadTime.Or(0), MutedFindings: s.MutedFindings,
	}
}

// FromPolicy is the reverse of [Settings.Policy]. It returns settings that others can be put over.
func FromPolicy(p recommend.Settings) Settings {
	s := Settings{MutedFindings: p.MutedFindings}
	a, t := &s.Autoscaling, &s.Autoscaling.Targets
	s.WebSockets.setUnlessZero(p.WebSockets)
	a.MinReplicas.setUnlessZero(p.MinReplicas)
	a.MaxReplicas.setUnlessZero(p.MaxReplicas)
	t.Cells.setUnlessZero(p.Targets.Cells)
	t.Memory.setUnlessZero(p.Targets.Memory)
	t.Latency.setUnlessZero(p.Targets.Latency)
	t.CPU.setUnlessZero(p.Targets.CPU)
	t.Peak.setUnlessZero(p.Targets.Peak)
	t.MemoryPeak.setUnlessZero(p.Targets.MemoryPeak)
	a.ScaleUp.Window.setUnlessZero(p.ScaleUp.Window)
	a.ScaleUp.Cooldown.setUnlessZero(p.ScaleUp.Cooldown)
	a.ScaleDown.Window.setUnlessZero(p.ScaleDown.Window)
	a.ScaleDown.Cooldown.setUnlessZero(p.ScaleDown.Cooldown)
	a.Strategy.setUnlessZero(p.Strategy)
	a.LeadTime.setUnlessZero(p.LeadTime)
	return s
}

// PodDefaults returns the layer that goes under all others on Kubernetes: the
// defaults of [recommend.Settings.ForPods], for pods under these settings.
func (s Settings) PodDefaults(pods []poller.Target) Layer {
	return Layer{Settings: FromPolicy(s.chosenPolicy().ForPods(s.applyTo(pods))), Source: "default for the readiness gate"}
}

// field is one setting's place in [Settings], with its tags. Its key is the whole path, as in "autoscaling.minReplicas".
type field struct {
	key, unset string
	index      []int
}

// showable is the type of every setting. Any other field of [Settings] is a section.
type showable interface{ show() string }

// fields lists every setting, in the order that people see them.
var fields = sync.OnceValue(func() []field { return fieldsOf(reflect.TypeFor[Settings](), field{}) })

func fieldsOf(section reflect.Type, at field) (found []field) {
	for f := range section.Fields() {
		inner := field{strings.TrimPrefix(at.key+"."+f.Tag.Get("key"), "."), f.Tag.Get("unset"), slices.Concat(at.index, f.Index)}
		if f.Type.Implements(reflect.TypeFor[showable]()) {
			found = append(found, inner)
		} else {
			found = append(found, fieldsOf(f.Type, inner)...)
		}
	}
	return found
}

// in returns the setting, which is zero if it is not set.
func (f field) in(s *Settings) reflect.Value { return reflect.ValueOf(s).Elem().FieldByIndex(f.index) }
