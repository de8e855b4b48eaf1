package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// recorder turns one fleet's polls into rows.
type recorder struct {
	// id and nodes are as of the last poll, by this process or an earlier one. nodes is from [nodesKey].
	id    fleet.ID
	nodes string
	// state is what Resume hands back.
	state recommend.State
	// openAtStart is the advice that an earlier process left open, until a node first answers this one.
	openAtStart Advice
	// covered is the end of the time that the polls so far stand for.
	covered time.Time
	// open is the advice that stands. Its ID is empty on a hold.
	open Advice
	// unwritten is nil when the file is up to date.
	unwritten *batch
}

// briefAbsence is the longest restart that advice is taken to have stood through. A longer
// one shows as a gap in the samples, which another replica may fill with what became of it.
const briefAbsence = 3 * fleet.SampleWidth

// record takes in a poll, and reports whether it brought something that must be written at once.
func (r *recorder) record(view *fleet.View) (urgent bool) {
	now := pollTime(view)
	if r.unwritten == nil {
		r.unwritten = &batch{}
	}
	b := r.unwritten
	urgent = r.covered.IsZero()
	if r.id != view.Spec.ID {
		b.renamedFrom, urgent = cmp.Or(b.renamedFrom, r.id), true
	}
	span, resized := r.recordLoad(view, now), view.Advice.Resized
	if resized != nil {
		b.Resizes, urgent = append(b.Resizes, Resize{At: now, From: resized.From, To: resized.To}), true
	}
	// While no node answers, open advice waits, and resumes when one does.
	if resized != nil || view.Advice.Reason != recommend.ReasonNoData {
		urgent = r.recordAdvice(view, now, span) || urgent
	}

	for _, f := range view.Advice.Findings {
		b.AddFinding(Finding{Code: f.Code, Severity: f.Severity, Detail: f.Detail, Remedy: f.Remedy, Command: f.Command, Since: now, Until: now})
	}
	for _, f := range view.Advice.Muted {
		b.AddFinding(Finding{Code: f.Code, Severity: f.Severity, Muted: true, Since: now, Until: now})
	}
	r.id, r.nodes, r.state = view.Spec.ID, nodesKey(&view.Spec), view.State
	b.lastPoll = lastPoll{fleetOf(view), r.state, cmp.Or(r.open.ID, r.openAtStart.ID), r.nodes}
	return urgent
}

// recordLoad spreads the poll over the time that it stands for, and returns how long that is.
func (r *recorder) recordLoad(view *fleet.View, now time.Time) time.Duration {
	interval := cmp.Or(view.Spec.Settings.PollInterval, 15*time.Second)
	from, until := now, now.Add(interval)
	// A poll a little early or late carries on from the last, so that jitter is neither a gap nor counted twice.
	if late := now.Sub(r.covered); late >= -interval && late < interval/2 {
		from = r.covered
	}
	r.covered = until
	for at := from; ; {
		start := at.Truncate(fleet.SampleWidth)
		span := min(until.Sub(at), start.Add(fleet.SampleWidth).Sub(at))
		r.unwritten.Samples = fold(r.unwritten.Samples, (*fleet.Sample).Extend, sampleOf(view, start, span))
		if at = at.Add(span); !at.Before(until) {
			return until.Sub(from)
		}
	}
}

func (r *recorder) recordAdvice(view *fleet.View, now time.Time, span time.Duration) (changed bool) {
	advice := &view.Advice
	// What closes advice may have come during a brief restart: a change of size, or a new entry of the calendar.
	if left := &r.openAtStart; now.Sub(left.Until) <= briefAbsence && (advice.Resized != nil || left.ID != advice.ID && declinedBy(view, left) != "") {
		r.open = *left
	}
	r.openAtStart = Advice{}
	before := r.open
	if before.ID != "" && (before.ID != advice.ID || !asks(advice.Action)) {
		r.open.Until, r.open.DeclinedBy = now, declinedBy(view, &before)
		r.unwritten.addAdvice(r.open)
		r.open = Advice{}
	}
	if asks(advice.Action) {
		r.open = Advice{
			ID: advice.ID, Action: advice.Action, Reason: advice.Reason, Urgent: advice.Urgent, Summary: advice.Summary,
			From: advice.Current, To: advice.Recommended.Or(advice.Current), Since: asStored(advice.Since), Until: now,
		}
		poll := r.open
		poll.Shedding, poll.Queueing = during(span, advice.Assessment.Harm.Shedding > 0), during(span, advice.Assessment.Harm.Queueing > 0)
		r.unwritten.addAdvice(poll)
	}
	return r.open.ID != before.ID || r.open.To != before.To || r.open.Urgent != before.Urgent
}

// declinedBy describes the calendar's floor or ceiling that forbids what some advice asked for. It is empty if none does.
func declinedBy(view *fleet.View, a *Advice) string {
	size, floor, ceiling := view.Advice.Current, view.Observation.Calendar.Kept, view.Observation.Calendar.Ceiling
	switch {
	case a.To < size && a.Action != recommend.ScaleUp && floor.Size >= size:
		return floor.Detail
	case a.To > size && a.Action != recommend.ScaleDown && ceiling.Size <= size:
		return ceiling.Detail
	}
	return ""
}

// nodesKey is the same for two fleets that have the same addresses. It is
// empty on Kubernetes, where a pod's address soon goes to another fleet's.
func nodesKey(spec *fleet.Spec) string {
	var addresses []string
	for i := range spec.Targets {
		if spec.Targets[i].Pod == nil {
			addresses = append(addresses, spec.Targets[i].Address)
		}
	}
	slices.Sort(addresses)
	return strings.TrimSpace(strings.Join(addresses, " "))
}

// sampleOf returns one poll as a sample in which it stands for span.
func sampleOf(view *fleet.View, start time.Time, span time.Duration) fleet.Sample {
	advice, load, assessment := &view.Advice, &view.Advice.Load, &view.Advice.Assessment
	s := fleet.Sample{
		Start: start, Size: assessment.Size.Or(advice.Current), SizeUnknown: !assessment.Size.IsKnown(),
		Assessed: true, Peak: assessment.Movable, Limits: assessment.Capacity, Harm: assessment.Harm,
		InDoubt: during(span, len(assessment.Doubts) > 0), Doubts: fleet.DoubtsFor(assessment.Doubts, span),
	}
	if asks(advice.Action) {
		s.Advised = advice.Recommended
	}
	if load.Answered == 0 {
		return s
	}
	s.Observed = span
	s.Complete = during(span, load.Answered == load.Nodes && view.Observation.Stale == "")
	s.Unread = min(s.Complete, s.Doubts.For(recommend.DoubtIncompleteData))
	s.Shedding, s.Queueing, s.Slow = during(span, s.Harm.Shedding > 0), during(span, s.Harm.Queueing > 0), during(span, s.Harm.Slow)
	if s.Harm != (recommend.Harm{}) {
		s.StrainedSize = s.Size
	}
	s.PeakCells, s.PeakAt, s.PeakMemory = assessment.Carried.Cells, pollTime(view), assessment.Carried.MemoryBytes
	s.MeanCells, s.MeanSize = float64(s.PeakCells.Or(0)), float64(s.Size)
	return s
}

// during returns how long a condition held, in a poll that stands for span.
func during(span time.Duration, condition bool) time.Duration {
	if condition {
		return span
	}
	return 0
}

// fold adds samples to a list in order of time, joining each to any of the same span.
func fold(samples []fleet.Sample, join func(into, from *fleet.Sample), added ...fleet.Sample) []fleet.Sample {
	for _, s := range added {
		if n := len(samples); n == 0 || samples[n-1].Start.Before(s.Start) {
			samples = append(samples, s)
		} else if i, found := fleet.FindSample(samples, s.Start); found {
			join(&samples[i], new(s)) // With a copy, the other cases allocate nothing.
		} else {
			samples = slices.Insert(samples, i, s)
		}
	}
	return samples
}

// fleetOf returns the fleet as one poll shows it.
func fleetOf(view *fleet.View) Fleet {
	spec, advice, assessment := &view.Spec, &view.Advice, &view.Advice.Assessment
	f := Fleet{
		Namespace: spec.ID.Namespace, Name: spec.ID.Name, Seen: pollTime(view), Size: assessment.Size.Or(advice.Current),
		Live: Live{
			Action: advice.Action, Reason: advice.Reason, Urgent: advice.Urgent, Recommended: advice.Recommended, Required: advice.Required,
			SafeSize: advice.SafeSize, Doubts: advice.Doubts, Steps: advice.Steps, Learned: advice.Learned, SizeUnknown: !assessment.Size.IsKnown(),
		},
		Profile: Profile{Capacity: assessment.Capacity, IdleEviction: assessment.IdleEviction, GateOff: len(spec.Targets) > 0},
	}
	f.Profile.Choose(spec)
	for i := range spec.Targets {
		limits := &spec.Targets[i].Limits
		f.Profile.GateOff = f.Profile.GateOff && limits.ReadinessGate.Is(false)
		isRouter := limits.MaxResidentCells.Is(0)
		if bytes, ok := limits.MemoryBytes.Get(); ok && !isRouter {
			f.Profile.NodeMemoryBytes = poller.Known(min(bytes, f.Profile.NodeMemoryBytes.Or(bytes)))
		}
	}
	return f
}

func asks(action recommend.Action) bool {
	return action == recommend.ScaleUp || action == recommend.ScaleDown
}

func pollTime(view *fleet.View) time.Time { return asStored(view.Observation.Snapshot.Time) }

// asStored returns a time on the wall clock, and as precise as the file.
func asStored(t time.Time) time.Time { return t.Truncate(time.Millisecond).UTC() }
