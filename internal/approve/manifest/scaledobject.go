package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

// fields is part of a KEDA or Istio object. Their own types are not linked, and a user's other fields must pass through.
type fields = kube.Fields

// scaledObject is a ScaledObject being written: a new one, or the one that already sizes the fleet.
type scaledObject struct {
	subject
	target  kube.ScaleTarget
	present int
	// existing is nil for a new object.
	existing *unstructured.Unstructured
	// before are the existing object's triggers.
	before []fields
	// server is the Prometheus to ask, and model the existing trigger whose way in to it is copied, if any.
	server string
	model  fields
}

// scaledObject reads the fleet's ScaledObject, if it has one, and refuses where the result would not be safe.
func (s subject) scaledObject(ctx context.Context) (*scaledObject, error) {
	o := &scaledObject{subject: s, target: kube.ScaleTarget{APIVersion: "apps/v1", Kind: "StatefulSet", Name: s.spec.ID.Name, Resource: "statefulsets.apps/" + s.spec.ID.Name}, present: len(s.spec.Targets)}
	if s.found != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		existing, err := s.client.ScaledObject(ctx, s.found)
		if err != nil {
			return nil, err
		}
		o.target, o.present, o.existing = s.found.ScaleTarget, s.found.Workload.Desired, existing
		if err := o.refusal(); err != nil {
			return nil, err
		}
	}
	if o.existing != nil {
		o.before = fields(o.existing.Object).List("spec.triggers")
	}
	const serverPath = "metadata.serverAddress"
	guard := o.firstTrigger(func(t fields) bool { return kube.IsOurTrigger(t) && t["type"] == "prometheus" })
	o.server, o.model = cmp.Or(string(s.prometheus.URL), guard.Text(serverPath), s.prometheus.daemonsURL), guard
	if guard == nil {
		o.model = o.firstTrigger(func(t fields) bool { return t["type"] == "prometheus" && t.Text(serverPath) == o.server })
	}
	return o, nil
}

func (o *scaledObject) refusal() error {
	switch {
	case o.spec.Stale != "":
		return errors.New("too little is known of it: " + o.spec.Stale)
	case o.target.Name == "":
		return errors.New("it has no StatefulSet or Deployment for KEDA to resize")
	case o.existing == nil && o.found.OtherAutoscaler != "":
		return occupied(o.found.OtherAutoscaler)
	case o.existing == nil:
		return nil
	}
	if owner := metav1.GetControllerOf(o.existing); owner != nil {
		return fmt.Errorf("%s %s owns its ScaledObject, and would revert any change to that", owner.Kind, owner.Name)
	}
	for _, field := range []struct{ path, harm string }{
		{"advanced.scalingModifiers.formula", "would override our triggers"},
		{"fallback", "could resize the fleet while Prometheus cannot be reached"},
		{"idleReplicaCount", "would take every node away at once, whenever no trigger is active"},
	} {
		if fields(o.existing.Object).Get("spec."+field.path) != nil {
			return fmt.Errorf("its ScaledObject has spec.%s, which %s; remove that first", field.path, field.harm)
		}
	}
	return nil
}

func occupied(autoscaler string) error {
	return fmt.Errorf("%s already sizes it, and KEDA refuses a second autoscaler, even a paused one; remove that one first", autoscaler)
}

func (o *scaledObject) firstTrigger(matches func(fields) bool) fields {
	if i := slices.IndexFunc(o.before, matches); i >= 0 {
		return o.before[i]
	}
	return nil
}

// prometheusTrigger keeps what the user added to reach Prometheus, such as authenticationRef or a tenant's header.
func (o *scaledObject) prometheusTrigger(name string, metricType autoscalingv2.MetricTargetType, query string) fields {
	trigger, settings := fields{}, fields{}
	maps.Copy(trigger, o.model)
	theirs, _ := o.model["metadata"].(map[string]any)
	maps.Copy(settings, theirs)
	delete(trigger, "useCachedMetrics") // A cached answer need not be fresh.
	maps.Copy(settings, fields{"serverAddress": o.server, "query": query, "threshold": "1", "ignoreNullValues": "false"})
	maps.Copy(trigger, fields{"name": name, "type": "prometheus", "metricType": string(metricType), "metadata": settings})
	return trigger
}

// guard returns the trigger that lets a node go only while a metric of the exporter's is below the present size.
//
// With the metric type Value, an HPA multiplies the present size by the query's result. So 1 keeps whatever
// size the fleet has, and 0 leaves it to the other triggers and the floor. A count of nodes would not
// do: read a scrape late, or beside a pod that is still leaving, it would put back a node that had just gone.
func (o *scaledObject) guard(prefix, metric string) fields {
	// An HPA counts "one pod in a period" from the size at the period's start, so it would take back
	// at once all that it had added since. The guard stays shut until no addition is in the period.
	settledFor := max(o.spec.Settings.ScaleDown.Cooldown, o.removalPeriod()+freshFor)
	return o.prometheusTrigger(prefix+kube.GuardSuffix, autoscalingv2.ValueMetricType, o.guardQuery(metric, settledFor))
}

// removalPeriod outlasts every sample from before a removal, so that no sample approves two. An HPA takes at most half an hour.
func (o *scaledObject) removalPeriod() time.Duration {
	return min(freshFor+2*o.spec.Settings.PollInterval, 30*time.Minute).Round(time.Second)
}

// behavior has an HPA take each step at once and exactly, but remove only one pod at a time.
func (o *scaledObject) behavior() *autoscalingv2.HorizontalPodAutoscalerBehavior {
	rules := func(choice autoscalingv2.ScalingPolicySelect, policies ...autoscalingv2.HPAScalingPolicy) *autoscalingv2.HPAScalingRules {
		return &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(0)), Tolerance: new(resource.MustParse("0")), SelectPolicy: &choice, Policies: policies}
	}
	pods := func(count int32, period time.Duration) autoscalingv2.HPAScalingPolicy {
		return autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: count, PeriodSeconds: int32(period.Seconds())}
	}
	const unlimited = 10_000
	return &autoscalingv2.HorizontalPodAutoscalerBehavior{
		ScaleUp: rules(autoscalingv2.MaxChangePolicySelect, pods(unlimited, time.Second)),
		// The short period holds no addition, so it keeps a removal to one pod even before the guard has seen that addition.
		ScaleDown: rules(autoscalingv2.MinChangePolicySelect, pods(1, o.removalPeriod()), pods(1, time.Second)),
	}
}

// bounds returns minReplicaCount and maxReplicaCount. A ceiling of 0 is none, and is chosen to leave room above peak.
func (o *scaledObject) bounds(ceiling, peak int) (least, most int, notes []string) {
	// With no floor, KEDA takes a fleet to zero whenever no trigger is active.
	least = o.spec.Settings.Bound(0, o.present)
	if o.existing != nil {
		least = max(least, fields(o.existing.Object).Number("spec.minReplicaCount").Or(0))
	}
	if ceiling == 0 {
		notes = []string{"The fleet has no maxReplicas, and an autoscaler needs one: choose maxReplicaCount."}
	} else if o.found != nil && ceiling == o.found.Most.Replicas {
		notes = []string{"maxReplicaCount is the most that the operator accepts: choose your own."}
	}
	// An HPA cuts a fleet to its ceiling at once, whatever its triggers say.
	return least, max(cmp.Or(ceiling, max(10, 2*peak)), least, o.present), notes
}

// document returns the whole object. Where one exists, the result can be applied, or used as a merge patch.
func (o *scaledObject) document(triggers []fields, least, most int, notes []string) (document, error) {
	if o.server == "" {
		return document{}, ErrNoPrometheus
	}
	meta := metav1.ObjectMeta{Name: kube.ScaledObjectName(o.target.Name), Namespace: o.spec.ID.Namespace}
	spec := fields{"scaleTargetRef": autoscalingv2.CrossVersionObjectReference{APIVersion: o.target.APIVersion, Kind: o.target.Kind, Name: o.target.Name}}
	if o.existing != nil {
		meta.Name, meta.Labels, meta.Annotations = o.existing.GetName(), o.existing.GetLabels(), o.existing.GetAnnotations()
		delete(meta.Annotations, lastApplied)
		spec, _, _ = unstructured.NestedMap(o.existing.Object, "spec")
	}
	spec["minReplicaCount"], spec["maxReplicaCount"], spec["triggers"] = least, most, triggers
	behavior, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o.behavior())
	if err == nil {
		err = unstructured.SetNestedField(spec, behavior, "advanced", "horizontalPodAutoscalerConfig", "behavior")
	}
	notes = append(notes,
		fmt.Sprintf("It reads the series with %s. Unless those are fresh, and of one cluster, it follows no advice and removes no node.", o.prometheus.scope()),
		"KEDA before 2.18 refuses the two tolerance lines: delete them there.", "")
	return document{notes: append(notes, o.howToApply(meta.Name)...), object: object{"keda.sh/v1alpha1", "ScaledObject", meta, spec}}, err
}

func (o *scaledObject) howToApply(name string) []string {
	if o.existing == nil {
		return o.handOver()
	}
	notes := []string{
		"This changes the ScaledObject that exists, and replaces its scaleUp and scaleDown rules. Save it as FILE, and run:",
		"  " + approve.Kubectl(o.spec.ID.Namespace, "patch", "scaledobjects.keda.sh/"+name, "--type=merge", "--patch-file=FILE"),
	}
	if manager := o.found.Owner.ManagedBy; manager != "" {
		notes = append(notes, "Make the same change in the source of "+manager+", or it lasts only until the next sync.")
	}
	if o.found.Workload.Autoscaler.Paused || o.found.Owner.Pause.Hold != "" {
		notes = append(notes, "It is paused, and misses steps until its autoscaling.keda.sh/paused annotations are removed.")
	}
	return notes
}

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// handOverManager is the field manager that keeps the replica count while it leaves a manifest.
	handOverManager = "celld-hand-over"
)

// handOver says how the replica count leaves the workload's manifest. The autoscaler comes last, so that the two never fight.
//
// An apply resets a field that it used to set to its default, which is 1. A server-side apply
// spares one that has a second manager, and a client-side apply one that is not in its annotation.
func (o *scaledObject) handOver() []string {
	const order = "Left in, the count undoes KEDA's work at each sync. Deleted too early, it takes the fleet to one pod. So go in this order:"
	kubectl := func(verb string, args ...string) string {
		return "     " + approve.Kubectl(o.spec.ID.Namespace, append([]string{verb, o.target.Resource}, args...)...)
	}
	if manager := o.spec.Owner.ManagedBy; strings.Contains(manager, "Helm") {
		return []string{
			fmt.Sprintf("The chart of %s sets the replica count.", manager), order,
			"1. Have the template keep the count that it finds:",
			fmt.Sprintf(`     replicas: {{ lookup %q %q .Release.Namespace %q | dig "spec" "replicas" %d }}`, o.target.APIVersion, o.target.Kind, o.target.Name, o.present),
			"2. Upgrade, once helm upgrade --dry-run=server shows the present size.",
			"3. Apply this object.",
		}
	}
	claim := fmt.Sprintf(`[{"op":"add","path":"/metadata/managedFields/-","value":{"manager":%q,"operation":"Apply","apiVersion":%q,`+
		`"fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:replicas":{}}}}}]`, handOverManager, o.target.APIVersion)
	check := fmt.Sprintf(`jsonpath={.metadata.managedFields[?(@.manager==%q)].manager}{.metadata.annotations.%s}`, handOverManager, strings.ReplaceAll(lastApplied, ".", `\.`))
	return []string{
		fmt.Sprintf("If a manifest sets the replica count of %s, that count must go.", o.target.Resource), order,
		"1. Keep the next apply from resetting the count. These change no pod:",
		kubectl("patch", "--type=json", "-p", claim),
		kubectl("annotate", lastApplied+"-"),
		"2. The count may go while this prints " + handOverManager + " and nothing else. Otherwise, do step 1 again:",
		kubectl("get", "--show-managed-fields", "-o", check),
		"3. Delete the count from the manifest, change nothing else, and apply that.",
		"4. Apply this object.",
	}
}
