package review

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// A schedule is offered if a back-test saved leastSaving of the standing size's
// node-hours, with at most mostOverloaded minutes of overload a week.
const leastSaving, mostOverloaded = 0.1, 5

// Schedule is what the review makes of a weekly schedule for a fleet.
type Schedule struct {
	// Offered is true when there is a new schedule to approve, and Kept when the one in force still serves.
	Offered bool `json:"offered"`
	Kept    bool `json:"kept"`
	// Summary gives the grounds, in whole sentences.
	Summary string `json:"summary"`
	// Steps are those of the schedule that is offered or kept, by the clocks of Timezone. With neither, they are null.
	Steps    calendar.Week `json:"steps"`
	Timezone string        `json:"timezone"`
	// BackTest scores the last BackTestWeeks, each under a schedule that was planned from the weeks before it.
	BackTest      *replay.Score `json:"backTest"`
	BackTestWeeks int           `json:"backTestWeeks"`
	// Saving is the share of the standing size's node-hours that the back-test saved.
	Saving poller.Optional[float64] `json:"saving"`
}

// onSchedule reports whether a scheduler sets the fleet's size, so that no one size is the right one for the week.
func onSchedule(f *history.Fleet) bool {
	return f.Profile.Settings.Strategy == recommend.Scheduled && slices.ContainsFunc(f.Profile.Floors, func(e calendar.Entry) bool { return e.IsStep() })
}

// study returns the fleet's forecast, which is worked out once.
func (e *evidence) study() *plan.Study {
	if e.studied == nil {
		e.studied = new(plan.NewStudy(e.fleet.Sizing(), e.remembered.Samples, e.to))
	}
	return e.studied
}

// weighSchedule says whether the schedule in force still serves and, if not, whether there is one to offer.
func (e *evidence) weighSchedule(ctx context.Context, s standing) *Schedule {
	offer := &Schedule{Timezone: e.fleet.Profile.Calendar().Location().String()}
	refuse := func(why string) *Schedule {
		offer.Summary = "No new schedule is offered, because " + why + "."
		return offer
	}
	standingSize, known := s.size.Get()
	if !known || e.fleet.Live.Removed {
		return refuse("the fleet has no standing size to compare one with")
	}
	if cramped := e.cramped(e.samples); cramped != "" {
		return refuse(cramped)
	}
	next := e.study().Schedule()
	switch {
	case next.Week == nil:
		return refuse(next.Doubt)
	case next.Kept:
		offer.Kept, offer.Steps = true, next.Week
		offer.Summary = fmt.Sprintf("The schedule in force still serves, so there is nothing to approve. It runs %.1f nodes on average, against a standing size of %d.",
			next.Week.MeanSize(), standingSize)
		return offer
	case s.doubted || e.nodesWillNotHelp() || !onSchedule(&e.fleet) && e.doubtNow() != "":
		return refuse("a schedule removes nodes, and a removal is in doubt")
	case e.openAdvice(recommend.ScaleUp) != nil:
		return refuse("live advice asks for more nodes, which comes first")
	}
	score, weeks, err := e.backTest(ctx)
	if err != nil {
		return refuse("it could not be tested: " + err.Error())
	}
	saving := 1 - score.MeanNodes/float64(standingSize)
	offer.BackTest, offer.BackTestWeeks, offer.Saving = &score, weeks, poller.Known(math.Round(1000*saving)/1000)
	tested := fmt.Sprintf("In a test on the last %s, with each week planned from earlier weeks alone, a schedule %s.",
		span(time.Duration(weeks)*week), scored(&score))
	switch {
	case score.OverloadedMinutes > mostOverloaded:
		testedOn := history.Between(e.remembered.Samples, e.to.Add(-time.Duration(weeks)*week), e.to)
		refuse(cmp.Or(e.cramped(testedOn), "the load is too irregular")).Summary += " " + tested
	case saving < leastSaving:
		refuse(fmt.Sprintf("it would save less than %s against a fixed %s", percent(leastSaving), nodes(standingSize))).Summary += " " + tested
	default:
		offer.Offered, offer.Steps = true, next.Week
		offer.Summary = fmt.Sprintf("%s That saves %s of the node-hours of a fixed %s.", tested, percent(saving), nodes(standingSize))
	}
	return offer
}

func (e *evidence) backTest(ctx context.Context) (score replay.Score, weeks int, err error) {
	profile := &e.fleet.Profile
	in := replay.Recorded(e.remembered.Samples, e.fleet.Settings(), profile.Capacity.Cells, profile.Capacity.MemoryBytes)
	demand, err := replay.NewDemand(in.Points, 1)
	if err != nil {
		return score, 0, err
	}
	options := replay.Options{Settings: in.Settings, Calendar: profile.Calendar(), CellCap: in.CellCap, ApprovalDelay: in.Settings.LeadTime}
	score, weeks, err = replay.BackTest(ctx, demand, options)
	if err != nil {
		return score, 0, err
	}
	// A replay bridges a gap with a straight line, which no schedule could fail on.
	length, seen := time.Duration(weeks)*week, time.Duration(0)
	for _, s := range history.Between(e.remembered.Samples, e.to.Add(-length), e.to) {
		seen += s.Complete
	}
	if coverage := float64(seen) / float64(length); coverage < leastCoverage {
		return score, 0, fmt.Errorf("history shows the whole fleet for only %s of the last %s", percent(coverage), span(length))
	}
	score.MeanNodes += float64(profile.Capacity.Routers)
	return score, weeks, nil
}

// scheduleNeed returns the fewest nodes on which a schedule carries the samples' peak with nobody asked.
func (e *evidence) scheduleNeed(samples []history.Sample) (need int) {
	z := e.sizer
	z.targets = e.fleet.Settings().Targets.UnderSchedule()
	for i := range samples {
		need = max(need, z.size(&samples[i], recommend.ToAdd).Nodes().Or(0))
	}
	return need
}

// cramped says why no schedule within the fleet's maximum carries the samples' peak. It is empty if one can.
func (e *evidence) cramped(samples []history.Sample) string {
	if maximum := e.settings.MaxReplicas; maximum > 0 && !e.idleEvictionOff() {
		if need := e.scheduleNeed(samples); need > maximum {
			return fmt.Sprintf("the peak needs %s under a schedule, and the fleet's maximum is %d", nodes(need), maximum)
		}
	}
	return ""
}

// sizeForSchedule puts what the peak needs under the fleet's schedule in place of what it needs at a fixed size.
func (e *evidence) sizeForSchedule(s *standing) {
	s.why.add("The fleet follows a schedule, so its size changes through the week.")
	if need := e.scheduleNeed(e.samples); need < s.needed {
		if s.size.IsKnown() || s.needed > e.fleet.Size {
			s.why.add("Nodes may run fuller under a schedule, so the peak needs only %d.", need)
		}
		s.needed = need
	}
}

// scheduleVerdict is the decision for a fleet on a schedule that needs no nodes now.
func (e *evidence) scheduleVerdict(s *standing) verdict {
	switch offer := e.schedule; {
	case offer == nil:
		return e.keep("Stay on the schedule, which this review has not checked")
	case offer.Kept:
		return e.keep("Keep the schedule")
	case offer.Offered:
		s.why.add("The schedule in force no longer fits the load.")
		return verdict{decision: ApproveSchedule, size: e.fleet.Size, headline: "Approve a new schedule"}
	}
	s.why.add("The review cannot confirm that the schedule fits the load. It stays in force, and live advice asks for nodes if it falls short.")
	return e.undecided("the schedule may not fit, and no new one is offered")
}

// isStep reports whether a change of size was a step of the fleet's schedule, and so no answer to advice.
func (e *evidence) isStep(r history.Resize) bool {
	if !onSchedule(&e.fleet) {
		return false
	}
	size := 0
	for _, span := range e.fleet.Profile.Calendar().Only((*calendar.Entry).IsStep).Spans(r.At, r.At) {
		size = max(size, span.Entry.Nodes)
	}
	return r.From < r.To && r.To <= size || r.To < r.From && r.To >= size
}
