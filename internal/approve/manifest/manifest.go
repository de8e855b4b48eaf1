// Package manifest writes Kubernetes objects for a person to read and apply.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
)

// Request says which fleets to print objects for, and where to learn of them.
type Request struct {
	Fleets config.Flags
	// Find looks for the fleets that flags describe. The cluster is nil outside Kubernetes.
	Find func(config.Flags) ([]fleet.Spec, *kube.Cluster, error)
	// History is a daemon's, and may be empty. It has the daemon's settings for each fleet.
	History    history.Merged
	Prometheus Prometheus
	Logger     *slog.Logger
}

// subject is one fleet, with all that is known of it.
type subject struct {
	spec       fleet.Spec
	prometheus Prometheus
	// found and client are nil outside Kubernetes.
	found  *kube.Fleet
	client *kube.Client
}

// subjects finds the fleets in the configuration and the cluster, and gives them the daemon's settings.
func (r Request) subjects(ctx context.Context) ([]subject, error) {
	recorded, err := r.recorded(ctx)
	if err != nil {
		return nil, err
	}
	specs, cluster, err := r.find(recorded)
	if err != nil {
		return nil, err
	}
	var subjects []subject
	for _, spec := range specs {
		if !r.wants(spec.ID) {
			continue
		}
		s := subject{spec: spec, prometheus: r.Prometheus}
		if cluster != nil {
			details := cluster.Details()
			if i := slices.IndexFunc(details, func(f kube.Fleet) bool { return f.ID == spec.ID }); i >= 0 {
				s.found, s.client = &details[i], cluster.Client()
			}
		}
		if daemons, ok := recorded[spec.ID]; ok {
			s.prometheus.Cluster, s.prometheus.daemonsURL = cmp.Or(r.Prometheus.Cluster, daemons.Cluster), daemons.Profile.PrometheusURL
			// Settings that were given here come before the daemon's.
			if r.Fleets.ConfigFile == "" && r.Fleets.Autoscale == "" {
				s.spec.Settings, s.spec.Timezone, s.spec.Floors = daemons.Settings(), daemons.Profile.Timezone.Location(), daemons.Profile.Floors
			}
		}
		subjects = append(subjects, s)
	}
	if len(subjects) == 0 {
		return nil, errors.New("no fleet matches; celld-exporter status lists those that there are")
	}
	return subjects, nil
}

func (r Request) wants(id fleet.ID) bool { return r.Fleets.Fleet == "" || id.Matches(r.Fleets.Fleet) }

// recorded returns the wanted fleets that a daemon still polls.
func (r Request) recorded(ctx context.Context) (map[fleet.ID]history.Fleet, error) {
	entries, err := history.List(ctx, r.History)
	if err != nil {
		return nil, err
	}
	recorded := map[fleet.ID]history.Fleet{}
	for _, e := range entries {
		elsewhere := r.Prometheus.Cluster != "" && e.Cluster != "" && e.Cluster != r.Prometheus.Cluster
		if e.Live.Removed || elsewhere || !r.wants(e.ID()) {
			continue
		}
		if namesake, taken := recorded[e.ID()]; taken {
			return nil, fmt.Errorf("the clusters %q and %q each have a fleet %s; give only one's daemon, or its name as --cluster", namesake.Cluster, e.Cluster, e.ID())
		}
		recorded[e.ID()] = e.Fleet
	}
	return recorded, nil
}

// find tries Kubernetes when no flag says where the fleets are, unless history shows that none is there.
func (r Request) find(recorded map[fleet.ID]history.Fleet) (specs []fleet.Spec, _ *kube.Cluster, _ error) {
	flags := r.Fleets
	if flags.Kubernetes != nil || flags.ConfigFile != "" || len(flags.Targets) > 0 {
		return r.Find(flags)
	}
	onKubernetes := len(recorded) == 0
	for id, f := range recorded {
		specs, onKubernetes = append(specs, fleet.Spec{ID: id}), onKubernetes || f.Profile.Owner.Resource != ""
	}
	if !onKubernetes {
		slices.SortFunc(specs, func(a, b fleet.Spec) int { return a.ID.Compare(b.ID) })
		return specs, nil, nil
	}
	flags.Kubernetes = new(config.Switch(true))
	specs, cluster, err := r.Find(flags)
	if err != nil && len(recorded) == 0 {
		err = fmt.Errorf("history has no such fleet; check --fleet, and give the daemon's --data-dir, --server or --config.file. Kubernetes was tried too: %w", err)
	}
	return specs, cluster, err
}

// document is one object, with what its reader should know first.
type document struct {
	notes  []string
	object object
	// lines, if set, are YAML that takes the place of the object.
	lines []string
}

type object struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       any               `json:"spec"`
}

// oneLine keeps a note inside its comment, whatever names it holds.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ", "\u0085", " ", "\u2028", " ", "\u2029", " ")

// write writes the documents as one YAML stream, with their notes as comments.
func write(w io.Writer, documents []document) error {
	var text strings.Builder
	for i, d := range documents {
		body := []byte(strings.Join(d.lines, "\n") + "\n")
		if d.lines == nil {
			var err error
			if body, err = yaml.Marshal(d.object); err != nil {
				return err
			}
		}
		if d.lines == nil || i > 0 { // Lines are pasted into a file, which a separator would split.
			text.WriteString("---\n")
		}
		for _, note := range d.notes {
			text.WriteString(strings.TrimSpace("# "+oneLine.Replace(note)) + "\n")
		}
		text.Write(body)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
