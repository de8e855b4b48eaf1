package kube

import (
	"cmp"
	"context"
	"fmt"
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
	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// autoscaler is a HorizontalPodAutoscaler or a KEDA ScaledObject.
type autoscaler struct {
	target reference
	// owner names the object, with its floor and ceiling.
	owner fleet.Owner
	// pauses are the annotations that hold a ScaledObject back, the strongest first.
	pauses     []fleet.Hold
	unfiltered []string
	schedule   schedule
	// guard is put together from a ScaledObject and its HPA. Its Target is set later.
	guard fleet.Guard
	// failure is why an HPA cannot resize its target.
	failure string
}

// stopped reports whether the autoscaler is paused in both directions, and so has no HPA.
func (a autoscaler) stopped() bool {
	return slices.Contains(a.pauses, fleet.PausedReplicas) || slices.Contains(a.pauses, fleet.Paused)
}

const (
	kedaFloor   = "spec.minReplicaCount"
	kedaCeiling = "spec.maxReplicaCount"
)

func trimHPA(h *autoscalingv2.HorizontalPodAutoscaler) *autoscaler {
	target := h.Spec.ScaleTargetRef
	a := &autoscaler{target: referenceTo(target.APIVersion, target.Kind, target.Name), owner: hpaKind.owner(h.Namespace, h.Name, h.UID, managerOf(h))}
	floor, ceiling := "spec.minReplicas", "spec.maxReplicas"
	// KEDA would revert its own HPA. This stands in for a ScaledObject that we may not read.
	if controller := controllerOf(h); controller.GroupKind == scaledObjectKind.groupKind() {
		a.owner, floor, ceiling = scaledObjectKind.owner(h.Namespace, controller.name, metav1.GetControllerOf(h).UID, managerOf(h)), kedaFloor, kedaCeiling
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

func trimScaledObject(object *unstructured.Unstructured) *autoscaler {
	f, annotations := fields(object.Object), object.GetAnnotations()
	a := &autoscaler{
		target: referenceTo(cmp.Or(f.text("spec.scaleTargetRef.apiVersion"), "apps/v1"),
			cmp.Or(f.text("spec.scaleTargetRef.kind"), "Deployment"), f.text("spec.scaleTargetRef.name")),
		owner: scaledObjectKind.owner(object.GetNamespace(), object.GetName(), object.GetUID(), managerOf(object)),
	}
	for _, hold := range []fleet.Hold{fleet.PausedReplicas, fleet.Paused, fleet.PausedScaleOut, fleet.PausedScaleIn} {
		value := annotations[string(hold)]
		if on, _ := strconv.ParseBool(value); on || hold == fleet.PausedReplicas && value != "" {
			a.pauses = append(a.pauses, hold)
		}
	}
	a.owner.Floor, a.owner.Ceiling = f.bound(kedaFloor, 0), f.bound(kedaCeiling, 100)
	for _, trigger := range f.list("spec.triggers") {
		a.unfiltered = append(a.unfiltered, unfilteredMetrics(trigger.text("metadata.query"))...)
	}
	a.schedule, a.guard = scheduleOf(f.list("spec.triggers")), guardOf(f.list("spec.triggers"))
	slices.Sort(a.unfiltered)
	a.unfiltered = slices.Compact(a.unfiltered)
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

// autoscalers indexes autoscalers by target. A ScaledObject stands for its HPA, which a paused one lacks.
func (s *snapshot) autoscalers() map[namespaced]autoscaler {
	index := map[namespaced]autoscaler{}
	for _, each := range []view[autoscaler]{s.hpas, s.scaledObjects} {
		for _, key := range each.keys() {
			a := *each.items[key]
			target := namespaced{key.Namespace, a.target}
			other, taken := index[target]
			if taken && a.stopped() && !other.stopped() && a.owner.Resource != other.owner.Resource {
				continue // The one that runs is the one that would revert a change.
			}
			a.failure = cmp.Or(a.failure, other.failure)
			if taken {
				a.guard.NoMetrics, a.guard.Tolerant = other.guard.NoMetrics, other.guard.Tolerant
			}
			a.guard.NoHPA = !taken && s.hpas.in(key.Namespace).state == live
			index[target] = a
		}
	}
	return index
}

// Each trigger that we print has a name that starts with ScheduleTrigger or AdviceTrigger. A guard's goes on with GuardSuffix.
const (
	ScheduleTrigger = "celld-schedule-"
	AdviceTrigger   = "celld-advice-"
	GuardSuffix     = "guard"
)

// IsOurTrigger reports whether a trigger's name is one that we print.
func IsOurTrigger(name string) bool {
	return strings.HasPrefix(name, ScheduleTrigger) || strings.HasPrefix(name, AdviceTrigger)
}

func guardOf(triggers []fields) (g fleet.Guard) {
	for _, trigger := range triggers {
		switch name := trigger.text("name"); {
		case name == ScheduleTrigger+GuardSuffix, name == AdviceTrigger+GuardSuffix:
			g.Trigger, g.FollowsAdvice = name, name == AdviceTrigger+GuardSuffix
		case !IsOurTrigger(name):
			g.Shared = true
		}
	}
	return g
}

// schedule is a ScaledObject's cron triggers.
type schedule struct {
	crons []calendar.Cron
	// approved is true if we printed the triggers. Any cron trigger is a floor, but only ours make the strategy scheduled.
	approved bool
}

func scheduleOf(triggers []fields) (s schedule) {
	for _, trigger := range triggers {
		if trigger.text("type") != "cron" {
			continue
		}
		// A trigger with a bad zone or count gives no floor.
		zone, _ := calendar.LoadZone(trigger.text("metadata.timezone"))
		nodes, _ := strconv.Atoi(trigger.text("metadata.desiredReplicas"))
		s.crons = append(s.crons, calendar.Cron{Start: trigger.text("metadata.start"), End: trigger.text("metadata.end"), Zone: zone, Nodes: nodes})
		s.approved = s.approved || strings.HasPrefix(trigger.text("name"), ScheduleTrigger)
	}
	return s
}

// addTo gives a fleet the schedule's floors, and the strategy and zone that they imply.
func (s schedule) addTo(found *discovery.Found, source string) {
	var floors []calendar.Entry
	for _, cron := range s.crons {
		floors = append(floors, cron.Floors(time.Now())...)
	}
	if len(floors) == 0 {
		return
	}
	found.Schedule.Source, found.Schedule.Settings.Calendar = source, floors
	found.ScheduleZone = floors[0].Zone.Location()
	if s.approved {
		found.Schedule.Settings.Autoscaling.Strategy.Set(recommend.Scheduled)
	}
}

// ScaledObject reads the ScaledObject that sizes a fleet, whole. It returns nil if there is none.
func (c *Client) ScaledObject(ctx context.Context, f *Fleet) (*unstructured.Unstructured, error) {
	name, isScaledObject := strings.CutPrefix(f.Workload.Autoscaler.Name, scaledObjectKind.resource()+"/")
	if !isScaledObject {
		return nil, nil
	}
	resource := c.Dynamic.Resource(scaledObjectKind.groupVersionResource())
	// The exporter's role may list these, and may not get one.
	list, err := resource.Namespace(f.ID.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return nil, fmt.Errorf("reading the ScaledObject of fleet %s: %w", f.ID, err)
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("the ScaledObject %s of fleet %s is gone; try again", name, f.ID)
	}
	return &list.Items[0], nil
}
