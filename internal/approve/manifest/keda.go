package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// KEDA writes, for each fleet, a ScaledObject that follows the advised size. A fleet that is refused does not stop the others.
func KEDA(ctx context.Context, w io.Writer, r Request) error {
	subjects, err := r.subjects(ctx)
	if err != nil {
		return err
	}
	var documents []document
	var problems []error
	for _, s := range subjects {
		d, err := s.follower(ctx)
		if err != nil {
			problems = append(problems, fmt.Errorf("fleet %s cannot be handed to KEDA: %w", s.spec.ID, err))
			continue
		}
		documents = append(documents, d)
		if s.found != nil && s.found.Conflict != "" {
			r.Logger.Warn("a ScaledObject is printed paused", "namespace", s.spec.ID.Namespace, "fleet", s.spec.ID.Name, "why", s.found.Conflict)
		}
	}
	return errors.Join(append(problems, write(w, documents))...)
}

// follower returns a ScaledObject with no policy of its own. One trigger adds what is advised, and the guard lets one node go when that is.
func (s subject) follower(ctx context.Context) (document, error) {
	switch {
	case s.found == nil && len(validation.IsDNS1123Subdomain(s.spec.ID.Name)) > 0:
		return document{}, errors.New("it was not found on Kubernetes, and its name cannot be a workload's")
	case s.found != nil && s.found.OtherAutoscaler != "":
		return document{}, occupied(s.found.OtherAutoscaler)
	}
	o, err := s.scaledObject(ctx)
	if err != nil {
		return document{}, err
	}
	ceiling := s.spec.Settings.MaxReplicas
	if configured := s.spec.MaxBesidesCeiling; configured > 0 && configured != s.found.Most.Replicas {
		ceiling = configured // It outranks the ceiling of the object that this one replaces.
	}
	least, most, boundNotes := o.bounds(ceiling, o.present)
	d, err := o.document([]fields{
		o.prometheusTrigger(kube.AdviceTrigger+"add", autoscalingv2.AverageValueMetricType, s.additionQuery()),
		o.guard(kube.AdviceTrigger, "celld_recommended_replicas"),
	}, least, most, slices.Concat(o.followerNotes(), boundNotes))
	if s.found != nil && s.found.Conflict != "" {
		d.object.Metadata.Annotations = map[string]string{string(fleet.Paused): "true"}
	}
	return d, err
}

func (o *scaledObject) followerNotes() []string {
	notes := []string{fmt.Sprintf("KEDA will follow each advice for %s at once, with nobody's approval.", o.target.Resource)}
	strategy := "The fleet's strategy is " + string(o.spec.Settings.Strategy)
	if o.spec.Settings.Strategy == recommend.Scheduled && o.firstTrigger(func(t fields) bool { return kube.IsOurTrigger(t) && t["type"] == "cron" }) != nil {
		strategy = "This ends the fleet's schedule, so its strategy will be the configured one"
	}
	notes = append(notes, strategy+". Under standing it keeps one size, for the week's peak; under reactive it follows the load.")
	var dropped []string
	for _, trigger := range o.before {
		if !kube.IsOurTrigger(trigger) {
			dropped = append(dropped, fmt.Sprintf("%v %q", trigger["type"], trigger.Text("name")))
		}
	}
	if len(dropped) > 0 {
		notes = append(notes, "It drops the triggers "+words.List(dropped, "and")+".")
	}
	if o.found == nil {
		notes = append(notes, "This fleet was not found on Kubernetes, so check scaleTargetRef.")
	} else if o.found.Conflict != "" {
		notes = append(notes, "PAUSED, because "+o.found.Conflict+".")
	}
	return notes
}
