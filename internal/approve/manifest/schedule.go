package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Schedules writes what approves each fleet's weekly schedule: the one that the review offers, unless
// fromCalendar is true, or else the one in its calendar. It fails if no fleet has one.
func Schedules(ctx context.Context, w io.Writer, r Request, fromCalendar bool) error {
	subjects, err := r.subjects(ctx)
	if err != nil {
		return err
	}
	var documents []document
	var problems, without []error
	for _, s := range subjects {
		if week, err := s.schedule(ctx, r.History, fromCalendar); err != nil {
			without = append(without, fmt.Errorf("fleet %s: %w", s.spec.ID, err))
		} else if s.found == nil {
			documents = append(documents, week.configuration(s))
		} else if d, err := week.scaledObject(ctx, s); err != nil {
			problems = append(problems, fmt.Errorf("fleet %s cannot take a schedule: %w", s.spec.ID, err))
		} else {
			documents = append(documents, d)
		}
	}
	if len(documents) == 0 {
		return errors.Join(slices.Concat(problems, without)...)
	}
	for _, why := range without {
		r.Logger.Info("a fleet is left out", "why", why)
	}
	return errors.Join(append(problems, write(w, documents))...)
}

// schedule is a fleet's week, to be approved.
type schedule struct {
	week calendar.Week
	zone *time.Location
	// origin is a sentence that says where the week came from.
	origin string
}

func (s subject) schedule(ctx context.Context, sources history.Merged, fromCalendar bool) (schedule, error) {
	why := "There is no history of it to plan from: give the daemon's --data-dir, or its URL as --server."
	if fromCalendar {
		why = "Without --from-calendar, the review may offer one."
	} else if len(sources) > 0 {
		request := review.Request{To: time.Now(), Period: 7 * 24 * time.Hour, Only: []string{s.spec.ID.String()}, Plans: true}
		result, err := report.NewReview(ctx, sources, request, report.ReviewOptions{Decisions: true})
		if err != nil {
			return schedule{}, err
		}
		for _, f := range result.Fleets {
			if f.ID() != s.spec.ID || f.Schedule == nil || f.Cluster.Or(s.prometheus.Cluster) != s.prometheus.Cluster {
				continue
			}
			if why = f.Schedule.Summary; f.Schedule.Offered {
				zone, err := time.LoadLocation(f.Schedule.Timezone)
				return schedule{f.Schedule.Steps, zone, why}, err
			}
		}
	}
	// Entries that a person wrote replace those that were read back, which they are to become.
	steps := s.spec.Calendar().Only((*calendar.Entry).IsStep)
	if written := steps.Only(func(e *calendar.Entry) bool { return !e.Automatic }); len(written.Entries) > 0 {
		steps = written
	}
	if len(steps.Entries) == 0 {
		return schedule{}, fmt.Errorf("its calendar has no weekly entry with nodes. %s", why)
	}
	return schedule{steps.Week(), cmp.Or(steps.Entries[0].Zone.Location(), steps.Location()), "It has the weekly entries of the fleet's calendar."}, nil
}

// configuration returns the schedule of a fleet that is not on Kubernetes. It repeats no key that the fleet's entry may have.
func (s schedule) configuration(of subject) document {
	d := document{lines: calendar.YAML(s.week.Entries()), notes: []string{
		fmt.Sprintf("A schedule for fleet %s. %s", of.spec.ID, s.origin),
		"The exporter resizes nothing, so a scheduler of yours, such as cron or a systemd timer, must take the steps.",
		"It should remove one node at a time, and only while celld_safe_replicas is below celld_current_replicas.",
		"A step that does not happen becomes advice, with the reason calendar.", "",
	}}
	if of.spec.Settings.Strategy != recommend.Scheduled {
		d.notes = append(d.notes, "In the fleet's entry of the configuration, set strategy: scheduled under autoscaling.")
	}
	if s.zone.String() != of.spec.Zone().String() {
		d.notes = append(d.notes, "Set the fleet's timezone to "+s.zone.String()+".")
	}
	if len(of.spec.Floors) > 0 {
		d.notes = append(d.notes, "Put these lines in the fleet's calendar, in place of any weekly entries that have no note:")
		return d
	}
	d.notes, d.lines = append(d.notes, "Add these lines to the fleet's entry:"), append([]string{"calendar:"}, d.lines...)
	return d
}

// scaledObject returns the KEDA object that carries the schedule out. It keeps the triggers that are not ours.
func (s schedule) scaledObject(ctx context.Context, of subject) (document, error) {
	if of.found.Conflict != "" {
		return document{}, errors.New(of.found.Conflict)
	}
	o, err := of.scaledObject(ctx)
	if err != nil {
		return document{}, err
	}
	notes := []string{fmt.Sprintf("KEDA will resize %s on this schedule, in %s. %s", o.target.Resource, s.zone, s.origin)}
	for _, line := range calendar.YAML(s.week.Entries()) {
		notes = append(notes, "  "+line)
	}
	notes = append(notes, "The exporter reads the schedule back from this object, so it needs no configuration.")

	bySize := func(a, b calendar.Step) int { return a.Size - b.Size }
	trough, peak := slices.MinFunc(s.week, bySize).Size, slices.MaxFunc(s.week, bySize).Size
	least, most, boundNotes := o.bounds(of.spec.Settings.MaxReplicas, peak)
	notes = append(notes, boundNotes...)
	if peak > most {
		notes = append(notes, fmt.Sprintf("The schedule peaks at %d nodes, and will stop at the maximum of %d.", peak, most))
	}
	if trough > 0 && trough < least {
		notes = append(notes, fmt.Sprintf("minReplicaCount is %d, so no step goes below that until a person lowers it.", least))
	}
	triggers := slices.DeleteFunc(slices.Clone(o.before), kube.IsOurTrigger)
	if len(triggers) > 0 {
		notes = append(notes, "Its other triggers are kept, and add nodes with nobody's approval. Delete them to leave that to the schedule and to people.")
	}
	triggers = append(append(triggers, s.cronTriggers()...), o.guard(kube.ScheduleTrigger, "celld_safe_replicas"))
	return o.document(triggers, least, most, notes)
}

func (s schedule) cronTriggers() (triggers []fields) {
	for _, entry := range s.week.Entries() {
		for _, cron := range entry.Crons(s.zone, time.Now()) {
			triggers = append(triggers, fields{
				"name": kube.ScheduleTrigger + strconv.Itoa(len(triggers)+1), "type": "cron",
				"metadata": fields{"timezone": cron.Zone.String(), "start": cron.Start, "end": cron.End, "desiredReplicas": strconv.Itoa(cron.Nodes)},
			})
		}
	}
	return triggers
}
