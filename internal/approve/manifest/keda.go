package manifest

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Prometheus is where KEDA will read the exporter's metrics.
type Prometheus struct{ URL, Job string }

type scaledObjectSpec struct {
	ScaleTargetRef  autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	MinReplicaCount int                                       `json:"minReplicaCount"`
	MaxReplicaCount int                                       `json:"maxReplicaCount"`
	Advanced        struct {
		HPA struct {
			Behavior autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
		} `json:"horizontalPodAutoscalerConfig"`
	} `json:"advanced"`
	Triggers []trigger `json:"triggers"`
}

// ScaledObject returns a KEDA object that sizes a fleet by its settings. Found
// is nil for a fleet whose nodes the configuration lists.
func ScaledObject(spec fleet.Spec, found *kube.Fleet, prometheus Prometheus) (Document, error) {
	var d Document
	settings := spec.Settings
	target, current := kube.ScaleTarget{APIVersion: "apps/v1", Kind: "StatefulSet", Name: spec.ID.Name}, len(spec.Targets)
	switch {
	case found == nil && len(validation.IsDNS1123Subdomain(spec.ID.Name)) > 0:
		return d, fmt.Errorf("fleet %s was not found on Kubernetes, and its name cannot be a workload's", spec.ID)
	case found == nil:
		d.notes = append(d.notes, "This fleet was not found on Kubernetes, so check scaleTargetRef.")
	case spec.Stale != "" || spec.Workload.HiddenLimit != "":
		return d, fmt.Errorf("too little is known of fleet %s to hand it to KEDA: %s", spec.ID, cmp.Or(spec.Stale, spec.Workload.HiddenLimit))
	case found.ScaleTarget.Name == "":
		return d, fmt.Errorf("fleet %s has no StatefulSet or Deployment for KEDA to resize", spec.ID)
	case found.Occupant != "":
		return d, fmt.Errorf("fleet %s is already sized by %s, and KEDA refuses a second autoscaler, even a paused one; remove that one first", spec.ID, found.Occupant)
	default:
		target, current = found.ScaleTarget, found.Workload.Desired
		// The only ceiling left is that of the object which this one replaces.
		settings.MaxReplicas = cmp.Or(spec.MaxBesidesCeiling, settings.MaxReplicas)
	}
	scaled := scaledObjectSpec{
		ScaleTargetRef:  autoscalingv2.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
		MinReplicaCount: settings.Bound(0, current), MaxReplicaCount: settings.MaxReplicas,
		Triggers: triggers(spec, prometheus),
	}
	if scaled.MaxReplicaCount == 0 {
		scaled.MaxReplicaCount = max(10, 2*current, scaled.MinReplicaCount)
		d.notes = append(d.notes, "The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount.")
	} else if found != nil && scaled.MaxReplicaCount == found.Most.Replicas {
		d.notes = append(d.notes, "maxReplicaCount is the most that the operator accepts: choose your own.")
	}
	// An HPA takes no window over an hour, and no period over half an hour.
	scaled.Advanced.HPA.Behavior = autoscalingv2.HorizontalPodAutoscalerBehavior{
		ScaleUp: &autoscalingv2.HPAScalingRules{
			// Shedding must not wait, so the other triggers carry the window in their queries.
			StabilizationWindowSeconds: new(int32(0)),
			Policies: []autoscalingv2.HPAScalingPolicy{
				{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: seconds(settings.ScaleUp.Cooldown, 30*time.Minute)},
			},
		},
		ScaleDown: &autoscalingv2.HPAScalingRules{
			StabilizationWindowSeconds: new(seconds(settings.ScaleDown.Window, time.Hour)),
			Policies: []autoscalingv2.HPAScalingPolicy{
				{Type: autoscalingv2.PodsScalingPolicy, Value: 1, PeriodSeconds: seconds(settings.ScaleDown.Cooldown, 30*time.Minute)},
			},
		},
	}
	meta := metadata{Name: kube.ScaledObjectName(target.Name), Namespace: spec.ID.Namespace}
	if found != nil && found.Rival != "" {
		meta.Annotations = map[string]string{"autoscaling.keda.sh/paused": "true"}
		d.notes = append(d.notes, "PAUSED, because "+found.Rival+".")
	}
	if manager := spec.Owner.ManagedBy; manager != "" {
		d.notes = append(d.notes, "Take the replica count out of what "+manager+" applies, or the two will fight.")
	}
	d.notes = append([]string{fmt.Sprintf("KEDA will resize %s %s with nobody's approval.", strings.ToLower(target.Kind), target.Name)}, d.notes...)
	d.object = object{"keda.sh/v1alpha1", "ScaledObject", meta, scaled}
	return d, nil
}

func seconds(d, most time.Duration) int32 { return int32(max(min(d, most).Seconds(), 1)) }
