package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Schedule is a fleet's week, to be approved.
type Schedule struct {
	Fleet fleet.ID
	Week  calendar.Week
	Zone  *time.Location
	// Origin is a sentence that says where the week came from.
	Origin string
}

// Config returns the schedule as the keys of a fleet's entry in the configuration.
func (s Schedule) Config() []string {
	lines := []string{"timezone: " + s.Zone.String(), "autoscaling: {strategy: scheduled}", "calendar:"}
	for _, line := range calendar.YAML(s.Week.Entries()) {
		lines = append(lines, "  "+line)
	}
	return lines
}

// ConfigDocument returns the schedule for a fleet that is not on Kubernetes.
func (s Schedule) ConfigDocument() Document {
	return Document{lines: s.Config(), notes: []string{
		fmt.Sprintf("A schedule for fleet %s. %s", s.Fleet, s.Origin),
		"Put these keys in the fleet's entry of the configuration, in place of any weekly entries that have no note.",
		"Have your own scheduler take the steps. It should remove one node at a time, and only while celld_safe_replicas is below celld_current_replicas.",
		"A step that does not happen becomes advice, with the reason calendar.",
	}}
}

// ScaledObject returns the KEDA object that carries the schedule out. If one already
// sizes the fleet, the result is that object with the schedule in it, to apply or to use as a merge patch.
func (s Schedule) ScaledObject(spec fleet.Spec, found *kube.Fleet, existing *unstructured.Unstructured, prometheus Prometheus, now time.Time) (Document, error) {
	var d Document
	if err := refuseSchedule(spec, found, existing); err != nil {
		return d, fmt.Errorf("fleet %s cannot take a schedule: %w", spec.ID, err)
	}
	target, current := found.ScaleTarget, found.Workload.Desired
	peak := slices.MaxFunc(s.Week, func(a, b calendar.Step) int { return a.Size - b.Size }).Size
	d.notes = []string{fmt.Sprintf("KEDA will resize %s %s on this schedule. %s", strings.ToLower(target.Kind), target.Name, s.Origin)}
	meta := metadata{Name: kube.ScaledObjectName(target.Name), Namespace: spec.ID.Namespace}
	// KEDA's own types are not linked, and an existing object's other fields must pass through, so the spec is untyped.
	scaled := map[string]any{
		"scaleTargetRef":  autoscalingv2.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
		"minReplicaCount": spec.Settings.Bound(0, current),
		// An autoscaler cuts a fleet to its maximum at once, whatever its triggers say.
		"maxReplicaCount": max(cmp.Or(spec.Settings.MaxReplicas, max(10, 2*peak)), current),
	}
	var triggers []any
	if existing != nil {
		meta.Name, meta.Labels, meta.Annotations = existing.GetName(), existing.GetLabels(), existing.GetAnnotations()
		delete(meta.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
		scaled, _, _ = unstructured.NestedMap(existing.Object, "spec")
		triggers, _, _ = unstructured.NestedSlice(scaled, "triggers")
		triggers = slices.DeleteFunc(triggers, isScheduleTrigger)
		d.notes = append(d.notes, existingNotes(found, meta.Name, len(triggers), s.Week)...)
	} else if spec.Settings.MaxReplicas == 0 {
		d.notes = append(d.notes, "The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount.")
	}
	scaled["triggers"] = append(append(triggers, s.cronTriggers(now)...), removalGuard(spec.ID, prometheus))
	if err := limitRemovals(scaled, spec.Settings.ScaleDown.Cooldown); err != nil {
		return d, fmt.Errorf("the ScaledObject of fleet %s: %w", spec.ID, err)
	}
	if maximum := spec.Settings.MaxReplicas; maximum > 0 && peak > maximum {
		d.notes = append(d.notes, fmt.Sprintf("The schedule peaks at %d nodes, and will stop at the maximum of %d.", peak, maximum))
	}
	if manager := spec.Owner.ManagedBy; manager != "" {
		d.notes = append(d.notes, "Make this change in what "+manager+" applies, and take any replica count out of that.")
	}
	d.notes = append(append(d.notes, "The exporter reads the schedule back from this object, so it needs no configuration. As configuration, it is:"), s.Config()...)
	d.object = object{"keda.sh/v1alpha1", "ScaledObject", meta, scaled}
	return d, nil
}

func refuseSchedule(spec fleet.Spec, found *kube.Fleet, existing *unstructured.Unstructured) error {
	switch {
	case spec.Stale != "":
		return errors.New("too little is known of it: " + spec.Stale)
	case found.ScaleTarget.Name == "":
		return errors.New("it has no StatefulSet or Deployment for KEDA to resize")
	case found.Rival != "":
		return errors.New(found.Rival)
	case existing == nil && found.Occupant != "":
		return fmt.Errorf("%s already sizes it, and KEDA refuses a second autoscaler; remove that one first", found.Occupant)
	case existing != nil && metav1.GetControllerOf(existing) != nil:
		owner := metav1.GetControllerOf(existing)
		return fmt.Errorf("%s %s owns its ScaledObject, and would revert any change to that", owner.Kind, owner.Name)
	case existing != nil && hasField(existing, "spec", "advanced", "scalingModifiers"):
		return errors.New("its ScaledObject has scalingModifiers, whose formula would override the schedule's triggers")
	case existing != nil && hasField(existing, "spec", "fallback"):
		return errors.New("its ScaledObject has a fallback, which could resize it while Prometheus cannot be reached; remove that first")
	}
	return nil
}

func hasField(object *unstructured.Unstructured, path ...string) bool {
	fields, _, _ := unstructured.NestedMap(object.Object, path...)
	return len(fields) > 0
}

func isScheduleTrigger(trigger any) bool {
	fields, _ := trigger.(map[string]any)
	name, _ := fields["name"].(string)
	return strings.HasPrefix(name, kube.ScheduleTrigger)
}

func existingNotes(found *kube.Fleet, name string, otherTriggers int, week calendar.Week) []string {
	notes := []string{fmt.Sprintf("This changes the ScaledObject that exists. Use: kubectl patch scaledobjects.keda.sh %s --namespace %s --type merge --patch-file FILE", name, found.ID.Namespace)}
	if otherTriggers > 0 {
		notes = append(notes, "Its other triggers are kept, and still add nodes with nobody's approval. Delete them to leave that to the schedule and to people.")
	}
	if floor := found.Owner.Floor.Value; slices.ContainsFunc(week, func(s calendar.Step) bool { return s.Size < floor }) {
		notes = append(notes, fmt.Sprintf("minReplicaCount stays at %d, so no step goes below that until a person lowers it.", floor))
	}
	if found.Workload.Autoscaler.Paused {
		notes = append(notes, "It is paused, and takes no step until its annotation is removed.")
	}
	return notes
}

type cronTrigger struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Metadata struct {
		Timezone        string `json:"timezone"`
		Start           string `json:"start"`
		End             string `json:"end"`
		DesiredReplicas string `json:"desiredReplicas"`
	} `json:"metadata"`
}

func (s Schedule) cronTriggers(now time.Time) (triggers []any) {
	for _, entry := range s.Week.Entries() {
		for _, cron := range entry.Crons(s.Zone, now) {
			t := cronTrigger{Name: kube.ScheduleTrigger + strconv.Itoa(len(triggers)+1), Type: "cron"}
			t.Metadata.Timezone, t.Metadata.Start, t.Metadata.End, t.Metadata.DesiredReplicas = cron.Zone.String(), cron.Start, cron.End, strconv.Itoa(cron.Nodes)
			triggers = append(triggers, t)
		}
	}
	return triggers
}

// removalGuard returns the trigger that lets a node go only when every exporter has proved that safe.
//
// With the metric type Value, an autoscaler multiplies the present size by the query's result. So 1
// keeps whatever size the fleet has, and 0 leaves it to the schedule. A count of nodes would
// not do: read a scrape late, it would put back a node that had just gone.
func removalGuard(id fleet.ID, prometheus Prometheus) trigger {
	matchers := fmt.Sprintf("{job=%q,namespace=%q,workerapp=%q}", prometheus.Job, id.Namespace, id.Name)
	t := trigger{Name: kube.ScheduleTrigger + "guard", Type: "prometheus", MetricType: "Value"}
	t.Metadata.ServerAddress, t.Metadata.Threshold, t.Metadata.IgnoreNullValues = prometheus.URL, "1", "false"
	t.Metadata.Query = fmt.Sprintf("max(celld_safe_replicas%[1]s >= bool celld_current_replicas%[1]s) or vector(1)", matchers)
	return t
}

// guardDelay is time enough for a removal to be polled and scraped, and so to close the guard again.
const guardDelay = 3 * time.Minute

// limitRemovals lets one pod go in each cooldown. The guard has its own window, so the autoscaler's is left short.
func limitRemovals(scaled map[string]any, cooldown time.Duration) error {
	rules, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&autoscalingv2.HPAScalingRules{
		StabilizationWindowSeconds: new(int32(0)),
		SelectPolicy:               new(autoscalingv2.MaxChangePolicySelect),
		Policies: []autoscalingv2.HPAScalingPolicy{
			{Type: autoscalingv2.PodsScalingPolicy, Value: 1, PeriodSeconds: seconds(max(cooldown, guardDelay), 30*time.Minute)},
		},
	})
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(scaled, rules, "advanced", "horizontalPodAutoscalerConfig", "behavior", "scaleDown")
}
