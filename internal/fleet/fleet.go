// Package fleet holds the immutable values that pass between the steps of the
// daemon: a [Spec] says what to poll, and a [View] says what was found.
package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// ID identifies a fleet. Both parts are any printable text, and Namespace may be empty.
type ID struct{ Namespace, Name string }

func (id ID) String() string {
	if id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

// Matches reports whether a name that a person typed, as NAME or NAMESPACE/NAME, means this fleet.
func (id ID) Matches(name string) bool { return name == id.Name || name == id.String() }

// Compare orders fleets by namespace, then name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Spec is a fleet as configuration and discovery describe it.
type Spec struct {
	ID      ID
	Targets []poller.Target
	// Settings has its defaults filled in.
	Settings recommend.Settings
	// Workload is nil outside Kubernetes.
	Workload *recommend.Workload
	// Stale, when not empty, says why Targets may be out of date.
	Stale string
	Owner Owner
	// MaxBesidesCeiling is the maximum that would be left if an autoscaler's ceiling were lifted.
	// It is 0 for none, and outside Kubernetes.
	MaxBesidesCeiling int
	// LatencyQuery is the fleet's own PromQL for its p95, in milliseconds.
	LatencyQuery string
	// WorkloadName is the name of the StatefulSet or Deployment, on Kubernetes.
	WorkloadName    string
	CostPerNodeHour poller.Optional[float64]
	// Currency is the symbol or code of costs. It may be empty.
	Currency string
	// Timezone is nil unless one was chosen. [Spec.Zone] is the one in force.
	Timezone *time.Location
	// Floors are the entries of the fleet's calendar, its ceilings included.
	Floors []calendar.Entry
	// Labels, such as team, are carried to the fleet's alerts.
	Labels map[string]string
	// Origins lists each setting in force, for people.
	Origins []Origin
}

// Zone returns the time zone of the fleet's days and weeks.
func (s Spec) Zone() *time.Location { return cmp.Or(s.Timezone, time.UTC) }

// Calendar returns the fleet's floors, in its zone.
func (s Spec) Calendar() calendar.Calendar {
	return calendar.Calendar{Zone: s.Zone(), Entries: s.Floors}
}

// Origin is one setting in force, and where it came from.
type Origin struct {
	// Key is the setting's path in a fleet's entry, as in "autoscaling.minReplicas".
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// View is a fleet after one poll.
type View struct {
	Spec        Spec
	Observation recommend.Observation
	Advice      Advice
	// State is the policy's state after this poll.
	State recommend.State
}

// Advice is a recommendation with the way to follow it.
type Advice struct {
	recommend.Recommendation
	// Steps are what a person does, in the order that works. They are empty when nothing is asked.
	Steps []Step `json:"steps"`
	// StandingSize would have carried the last week's peak.
	StandingSize poller.Optional[int] `json:"standingSize"`
	// SizeVaries is true when a schedule or a plan sets the size, so that the fleet is not meant to keep its standing size.
	SizeVaries bool    `json:"sizeVaries"`
	Apply      *Change `json:"apply"`
}

// Step is one thing for a person to do.
type Step struct {
	Text    string                  `json:"text"`
	Command poller.Optional[string] `json:"command"`
}

// Change is how a person makes one change of size.
type Change struct {
	Owner     poller.Optional[string] `json:"owner"`
	ManagedBy poller.Optional[string] `json:"managedBy"`
	Field     poller.Optional[string] `json:"field"`
	// From and To are values of Field. Under an autoscaler, From need not be the fleet's size.
	From    int                     `json:"from"`
	To      int                     `json:"to"`
	Command poller.Optional[string] `json:"command"`
	Undo    poller.Optional[string] `json:"undo"`
	// Patch is the whole change as YAML for Git. It is the way to make the change when ManagedBy is known.
	Patch poller.Optional[string] `json:"patch"`
	// Files are Patch in the parts that a folder of patches keeps apart.
	Files []PatchFile `json:"-"`
}

// PatchFile is a patch of one object. Where that has a HelmValue, it is values for its chart.
type PatchFile struct {
	Object Owner
	// Holds says what the patch sets, as in "the size".
	Holds string
	YAML  string
}

// Request is a fleet's change of size.
type Request struct {
	Namespace, Fleet string
	From, To         int
}

// Label chooses the fleets that have one label with exactly one value. An empty
// Value chooses those without the label, as it does in Prometheus.
type Label struct{ Name, Value string }

// UnmarshalText reads NAME=VALUE. The value may be in double quotes, as in PromQL.
func (l *Label) UnmarshalText(text []byte) error {
	name, value, found := strings.Cut(string(text), "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !found || name == "" || strings.HasSuffix(name, "!") || strings.HasPrefix(value, "~") {
		return fmt.Errorf("%q is not a label and its whole value, such as team=chat", text)
	}
	if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
		value = value[1 : len(value)-1]
	}
	*l = Label{name, value}
	return nil
}

func (l Label) String() string { return l.Name + "=" + l.Value }

// Matches reports whether a fleet with these labels has l.
func (l Label) Matches(labels map[string]string) bool { return labels[l.Name] == l.Value }

// Selector chooses fleets by label. An empty one chooses them all.
type Selector []Label

// Matches reports whether a fleet has, for every name in the selector, one of the values given for that name.
func (s Selector) Matches(labels map[string]string) bool {
	for _, wanted := range s {
		if !slices.ContainsFunc(s, func(l Label) bool { return l.Name == wanted.Name && l.Matches(labels) }) {
			return false
		}
	}
	return true
}
