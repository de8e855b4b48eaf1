package fleet

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Inventory is a fleet's nodes and settings at its last poll, as the API gives them.
type Inventory struct {
	Namespace string            `json:"namespace"`
	Fleet     string            `json:"fleet"`
	Labels    map[string]string `json:"labels"`
	PolledAt  time.Time         `json:"polledAt"`
	// Overdue is true when that poll is too old to advise from.
	Overdue bool `json:"overdue"`
	// Stale says why the list of nodes may be out of date.
	Stale    poller.Optional[string] `json:"stale"`
	Settings []Origin                `json:"settings"`
	Nodes    []Node                  `json:"nodes"`
}

// ID returns the fleet's identity.
func (i *Inventory) ID() ID { return ID{i.Namespace, i.Fleet} }

// Node is a node at its last poll.
type Node struct {
	Name        string                     `json:"name"`
	Address     string                     `json:"address"`
	Up          bool                       `json:"up"`
	Ready       poller.Optional[bool]      `json:"ready"`
	LastSuccess poller.Optional[time.Time] `json:"lastSuccess"`
	Failure     *poller.Failure            `json:"failure"`
	Limits      poller.Limits              `json:"limits"`
	State       *poller.State              `json:"state"`
}

// Inventory returns the view's nodes and settings.
func (v *View) Inventory(now time.Time) Inventory {
	spec, snapshot := &v.Spec, v.Observation.Snapshot
	inventory := Inventory{
		Namespace: spec.ID.Namespace, Fleet: spec.ID.Name, Labels: map[string]string{}, PolledAt: snapshot.Time.UTC(),
		Overdue:  now.Sub(snapshot.Time) > 3*spec.Settings.PollInterval+time.Minute,
		Settings: WithLearned(spec.Origins, v.Advice.Learned), Nodes: make([]Node, len(snapshot.Nodes)),
	}
	maps.Copy(inventory.Labels, spec.Labels)
	if spec.Stale != "" {
		inventory.Stale = poller.Known(spec.Stale)
	}
	for i, n := range snapshot.Nodes {
		node := Node{Name: n.Name, Address: n.Address, Up: n.State != nil, Failure: n.Failure, Limits: n.Limits, State: n.State}
		if n.Pod != nil {
			node.Ready = poller.Known(n.Pod.Ready)
		}
		if !n.LastSuccess.IsZero() {
			node.LastSuccess = poller.Known(n.LastSuccess.UTC())
		}
		inventory.Nodes[i] = node
	}
	return inventory
}

// WithLearned puts what the nodes' behaviour has proved in place of each setting that nobody declared.
func WithLearned(origins []Origin, learned recommend.Learned) []Origin {
	values := map[string]string{}
	if cells, ok := learned.CellCap.Get(); ok {
		values["resources.maxResidentCells"] = strconv.FormatUint(cells, 10)
	}
	if threshold, ok := learned.Threshold.Get(); ok {
		values["resources.maxRSSMB"] = strconv.FormatUint(threshold>>20, 10)
	}
	if evicts, ok := learned.IdleEviction.Get(); ok {
		values["resources.idleEviction"] = strconv.FormatBool(evicts)
	}
	origins = slices.Clone(origins)
	for i, origin := range origins {
		if value, ok := values[origin.Key]; ok && origin.Value == "unknown" {
			origins[i] = Origin{origin.Key, value, "learned"}
		}
	}
	return origins
}
