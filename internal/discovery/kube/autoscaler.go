package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// autoscaler is a HorizontalPodAutoscaler or a KEDA ScaledObject.
type autoscaler struct {
	target reference
	// owner names the object, with its floor and ceiling.
	owner  fleet.Owner
	status recommend.Autoscaler
	// hold is the strongest annotation that keeps a ScaledObject from following its bounds.
	hold fleet.Hold
	// crons are a ScaledObject's cron triggers. Any of them is a floor, but only ours make it scheduled.
	crons     []calendar.Cron
	scheduled bool
	// guard is put together from a ScaledObject and its HPA. Its Target is set later.
	guard fleet.Guard
	// failure is why an HPA cannot resize its target.
	failure string
}

// stopped reports whether the autoscaler is paused in both directions, and so has no HPA.
func (a autoscaler) stopped() bool { return a.hold == fleet.PausedReplicas || a.hold == fleet.Paused }

func (a autoscaler) pause(target string) fleet.Pause {
	if a.hold == "" {
		return fleet.Pause{}
	}
	return fleet.Pause{Hold: a.hold, ScaledObject: a.owner.Resource, Target: target}
}

const (
	kedaFloor   = "spec.minReplicaCount"
	kedaCeiling = "spec.maxReplicaCount"
)

func trimHPA(h *autoscalingv2.HorizontalPodAutoscaler) *autoscaler {
	target := h.Spec.ScaleTargetRef
	a := &autoscaler{target: referenceTo(target.APIVersion, target.Kind, h.Namespace, target.Name), owner: objectOf(hpaKind, h).owner}
	floor, ceiling := "spec.minReplicas", "spec.maxReplicas"
	// KEDA would revert its own HPA. This stands in for a ScaledObject that we may not read.
	if controller := controllerOf(h); controller.GroupKind == scaledObjectKind.GroupKind() {
		standIn := h.ObjectMeta
		standIn.Name, standIn.UID = controller.name, metav1.GetControllerOf(h).UID
		a.owner, floor, ceiling = objectOf(scaledObjectKind, &standIn).owner, kedaFloor, kedaCeiling
	}
	a.owner.Floor = fleet.Bound{Path: floor, Value: int(ptr.Deref(h.Spec.MinReplicas, 1))}
	a.owner.Ceiling = fleet.Bound{Path: ceiling, Value: int(h.Spec.MaxReplicas)}
	for _, c := range h.Status.Conditions {
		if c.Type == autoscalingv2.AbleToScale && c.Status == corev1.ConditionFalse {
			a.failure = c.Message
		}
		if c.Type == autoscalingv2.ScalingActive && c.Reason == "FailedGetExternalMetric" {
			a.guard.NoMetrics = true
		}
	}
	// An API server drops the field where the feature is off, and so does an older KEDA.
	b := h.Spec.Behavior
	a.guard.Tolerant = b == nil || b.ScaleUp == nil || b.ScaleUp.Tolerance == nil
	return a
}

func trimScaledObject(u *unstructured.Unstructured) *autoscaler {
	f, annotations := Fields(u.Object), u.GetAnnotations()
	a := &autoscaler{
		target: referenceTo(cmp.Or(f.Text("spec.scaleTargetRef.apiVersion"), "apps/v1"),
			cmp.Or(f.Text("spec.scaleTargetRef.kind"), "Deployment"), u.GetNamespace(), f.Text("spec.scaleTargetRef.name")),
		owner: objectOf(scaledObjectKind, u).owner,
	}
	a.owner.Floor, a.owner.Ceiling = f.bound(kedaFloor, 0), f.bound(kedaCeiling, 100)
	for _, hold := range []fleet.Hold{fleet.PausedReplicas, fleet.Paused, fleet.PausedScaleOut, fleet.PausedScaleIn} {
		value := annotations[string(hold)]
		on, _ := strconv.ParseBool(value)
		on = on || hold == fleet.PausedReplicas && value != ""
		// An HPA obeys a higher floor even while its scaling out is paused.
		if on && hold != fleet.PausedScaleOut {
			a.hold = cmp.Or(a.hold, hold)
		}
		if on && hold != fleet.PausedScaleIn {
			a.status.Paused, a.status.PausedBy = true, append(a.status.PausedBy, string(hold))
		}
	}
	var unfiltered []string
	for _, trigger := range f.List("spec.triggers") {
		unfiltered = append(unfiltered, unfilteredMetrics(trigger.Text("metadata.query"))...)
		name := trigger.Text("name")
		if name == ScheduleTrigger+GuardSuffix || name == AdviceTrigger+GuardSuffix {
			a.guard.Trigger, a.guard.FollowsAdvice = name, name == AdviceTrigger+GuardSuffix
		}
		a.guard.Shared = a.guard.Shared || !IsOurTrigger(trigger)
		if trigger.Text("type") == "cron" {
			// A trigger with a bad zone or count gives no floor.
			zone, _ := calendar.LoadZone(trigger.Text("metadata.timezone"))
			nodes, _ := strconv.Atoi(trigger.Text("metadata.desiredReplicas"))
			a.crons = append(a.crons, calendar.Cron{Start: trigger.Text("metadata.start"), End: trigger.Text("metadata.end"), Zone: zone, Nodes: nodes})
			a.scheduled = a.scheduled || strings.HasPrefix(name, ScheduleTrigger)
		}
	}
	slices.Sort(unfiltered)
	a.status.UnfilteredMetrics = slices.Compact(unfiltered)
	return a
}

var (
	// seriesSelector matches any name, so that it swallows the label values of other metrics too.
	seriesSelector = regexp.MustCompile(`([\w:]+)\s*(\{(?:"[^"]*"|[^}])*\})?`)
	jobMatcher     = regexp.MustCompile(`[{,]\s*job\s*(=|!=|=~|!~)`)
	ourMetric      = regexp.MustCompile(`^celld_\w+$`)
	// othersMetric covers the names that operators and forks export, and we never do.
	othersMetric = regexp.MustCompile(`^celld_(fleet_|node_|memory_|build_info$)`)
)

// unfilteredMetrics returns our metric names that a query selects with no job matcher.
func unfilteredMetrics(query string) []string {
	var names []string
	for _, match := range seriesSelector.FindAllStringSubmatch(query, -1) {
		if name := match[1]; ourMetric.MatchString(name) && !othersMetric.MatchString(name) && !jobMatcher.MatchString(match[2]) {
			names = append(names, name)
		}
	}
	return names
}

// autoscalersByTarget lets a ScaledObject stand for its HPA, which a paused one lacks.
func (s *snapshot) autoscalersByTarget() map[reference]autoscaler {
	index := map[reference]autoscaler{}
	hpasFirst := func(a, b reference) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.name, b.name)) }
	for _, key := range slices.SortedFunc(maps.Keys(s.autoscalers), hpasFirst) {
		a := *s.autoscalers[key]
		other, taken := index[a.target]
		if taken && a.stopped() && !other.stopped() && a.owner.Resource != other.owner.Resource {
			continue // The one that runs is the one that would revert a change.
		}
		a.status.Name, a.failure = a.owner.Resource, cmp.Or(a.failure, other.failure)
		if taken {
			a.guard.NoMetrics, a.guard.Tolerant = other.guard.NoMetrics, other.guard.Tolerant
		}
		a.guard.NoHPA = !taken && s.health(hpaKind.GroupKind(), key.namespace).state == live
		index[a.target] = a
	}
	return index
}

// Each trigger that we print has a name that starts with ScheduleTrigger or AdviceTrigger. A guard's goes on with GuardSuffix.
const (
	ScheduleTrigger = "celld-schedule-"
	AdviceTrigger   = "celld-advice-"
	GuardSuffix     = "guard"
)

// IsOurTrigger reports whether a trigger is one that we print.
func IsOurTrigger(trigger Fields) bool {
	return strings.HasPrefix(trigger.Text("name"), ScheduleTrigger) || strings.HasPrefix(trigger.Text("name"), AdviceTrigger)
}

// schedule returns the floors of the cron triggers, and the strategy that they imply.
func (a autoscaler) schedule() config.Layer {
	layer := config.Layer{Source: a.owner.Resource}
	for _, cron := range a.crons {
		layer.Settings.Calendar = append(layer.Settings.Calendar, cron.Floors(time.Now())...)
	}
	if a.scheduled && len(layer.Settings.Calendar) > 0 {
		layer.Settings.Autoscaling.Strategy.Set(recommend.Scheduled)
	}
	return layer
}

// scaledObjects starts the name of each, as an owner.
const scaledObjects = "scaledobjects.keda.sh/"

// ScaledObject reads the ScaledObject that sizes a fleet, whole. It returns nil if there is none.
func (c *Client) ScaledObject(ctx context.Context, f *Fleet) (*unstructured.Unstructured, error) {
	name, isScaledObject := strings.CutPrefix(f.Workload.Autoscaler.Name, scaledObjects)
	if !isScaledObject {
		return nil, nil
	}
	// The exporter's role may list these, and may not get one.
	list, err := c.List(ctx, scaledObjectKind, f.ID.Namespace, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return nil, fmt.Errorf("reading the ScaledObject of fleet %s: %w", f.ID, err)
	}
	if len(list) == 0 {
		return nil, fmt.Errorf("the ScaledObject %s of fleet %s is gone; try again", name, f.ID)
	}
	return &list[0], nil
}
