package kube

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/discovery"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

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
	// approved is true if we printed the triggers. Anyone's are floors, but only ours are the fleet's whole plan.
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
	resource := schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}
	// The exporter's role may list these, and may not get one.
	list, err := c.Dynamic.Resource(resource).Namespace(f.ID.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return nil, fmt.Errorf("reading the ScaledObject of fleet %s: %w", f.ID, err)
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("the ScaledObject %s of fleet %s is gone; try again", name, f.ID)
	}
	return &list.Items[0], nil
}
