// Package fleet holds the immutable values that pass between the steps of the
// daemon: a [Spec] says what to poll, and a [View] says what was found.
package fleet

import (
	"cmp"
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
	// Floors are the entries of the fleet's calendar.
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
