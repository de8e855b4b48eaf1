package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Planner follows one fleet from poll to poll, and gives the policy what looks ahead.
// Call [Planner.Prepare] before each evaluation, and [Planner.Learn] after it. The zero Planner starts with no past.
type Planner struct {
	// Recall, if set, returns the fleet's recorded samples from one time to another. After an error it is asked again.
	Recall func(from, to time.Time) ([]fleet.Sample, error)

	calendar calendar.Calendar
	model    *model
	week     *lastWeek
	// modelRetry and weekRetry pace the reads of history for each, while those fail.
	modelRetry, weekRetry backoff
	last                  lastPoll
	// These are costly to work out. outlook is kept for a slot, and plan and floors until their cache keys change.
	outlook   outlook
	plan      recommend.Plan
	planKey   planKey
	floors    []Floor
	floorsKey floorsKey
}

type floorsKey struct {
	part     time.Time
	targets  recommend.Targets
	leadTime time.Duration
	model    *model
}

// lastPoll is what the policy made of the poll before.
type lastPoll struct {
	// capacity is the last that was assessed while some node was listed.
	capacity        poller.Optional[recommend.Capacity]
	size            poller.Optional[int]
	action          recommend.Action
	evictsIdleCells bool
}

type outlook struct {
	slot    time.Time
	outline []float64
	risk    risk
	doubt   string
}

type planKey struct {
	part                   time.Time
	size, minimum, maximum int
	targets                recommend.Targets
	asking                 recommend.Action
}

// Prepare adds to an observation what the calendar calls for, and what its strategy does: a plan, or the week's peak.
func (p *Planner) Prepare(settings recommend.Settings, c calendar.Calendar, obs *recommend.Observation) {
	settings = settings.WithDefaults()
	now, size := obs.Snapshot.Time.Round(0), p.size(obs)
	changed := !c.Equal(p.calendar)
	p.calendar = c
	forecasts := settings.Strategy == recommend.Planned || settings.Strategy == recommend.Scheduled
	if forecasts || slices.ContainsFunc(c.Entries, func(e calendar.Entry) bool { return e.Load > 0 }) {
		p.keepModel(settings, changed, obs, now)
	} else {
		p.model = nil
	}
	if settings.Strategy == recommend.Planned {
		obs.Plan = p.planFor(settings, size, now)
	}
	if len(c.Entries) > 0 {
		unsized := slices.ContainsFunc(p.floors, func(f Floor) bool { return f.Size == 0 })
		if o := (floorsKey{now.Truncate(part), settings.Targets, settings.LeadTime, p.model}); changed || unsized || o != p.floorsKey {
			floors := p.model.floors(c, settings.Targets, o.part, o.part.Add(part+max(settings.LeadTime, Slot)))
			if !changed && o.targets == p.floorsKey.targets && o.model == p.floorsKey.model {
				floors = withFirstSizes(floors, p.floors, !p.last.evictsIdleCells)
			}
			p.floorsKey, p.floors = o, floors
		}
		obs.Calendar = calendarFor(p.floors, c, settings, size, now)
	}
	// Whoever gave an autoscaler a schedule has chosen a size that changes.
	if settings.Strategy == recommend.Standing && !obs.Calendar.Automatic {
		obs.Peak = p.peak(settings.Targets, now)
	}
}

// Schedule plans the week that starts at an observation, from what came before it. The strategy must be scheduled.
func (p *Planner) Schedule(settings recommend.Settings, c calendar.Calendar, obs *recommend.Observation) Schedule {
	p.Prepare(settings, c, obs)
	return p.model.schedule(settings.WithDefaults(), c, p.size(obs))
}

// size is the last that was known, while the list of nodes is in doubt.
func (p *Planner) size(obs *recommend.Observation) int {
	if obs.Stale != "" {
		return p.last.size.Or(obs.Size())
	}
	return obs.Size()
}

// Learn takes in what the policy made of an observation.
func (p *Planner) Learn(obs *recommend.Observation, r *recommend.Recommendation) {
	p.last.size, p.last.action, p.last.evictsIdleCells = r.Assessment.Size, r.Action, r.Assessment.IdleEviction.Is(true)
	if r.Load.Nodes > 0 {
		p.last.capacity = poller.Known(r.Assessment.Capacity)
	}
	p.observe(obs, r)
	if p.week != nil && r.Load.Answered > 0 {
		p.week.observe(obs.Snapshot.Time.Round(0), r)
	}
}

// peak returns the last week's peak, as of the poll before.
func (p *Planner) peak(targets recommend.Targets, now time.Time) recommend.Peak {
	if p.week == nil || p.weekRetry.due(now) {
		p.week = cmp.Or(p.week, &lastWeek{})
		p.week.recall(p.recall(&p.weekRetry, standingPeriod, now))
	}
	if p.weekRetry.failing() {
		return recommend.Peak{Unreadable: true}
	}
	return p.week.peak(targets, now, p.calendar.Location())
}

func (p *Planner) observe(obs *recommend.Observation, r *recommend.Recommendation) {
	a, answered := &r.Assessment, r.Load.Answered
	if p.model != nil && answered > 0 {
		complete := answered == r.Load.Nodes && obs.Stale == ""
		p.model.observe(obs.Snapshot.Time.Round(0), observed{a.Movable, complete, 2*max(a.Harm.Shedding, a.Harm.Queueing) > answered})
	}
}

// backoff paces the reads of a history that fails. A read can hold up a poll, so the waits grow.
type backoff struct {
	next time.Time
	wait time.Duration
}

func (b *backoff) failing() bool          { return b.wait > 0 }
func (b *backoff) due(now time.Time) bool { return b.failing() && !now.Before(b.next) }

// recall returns the samples of the last span of time, or none if they cannot be read.
func (p *Planner) recall(retry *backoff, span time.Duration, now time.Time) []fleet.Sample {
	const firstWait, longestWait = 30 * time.Second, 15 * time.Minute
	if p.Recall == nil {
		return nil
	}
	samples, err := p.Recall(now.Add(-span), now)
	if err != nil {
		wait := min(max(2*retry.wait, firstWait), longestWait)
		*retry = backoff{now.Add(wait), wait}
		return nil
	}
	*retry = backoff{}
	return samples
}

// keepModel makes the model fit the fleet's limits and calendar, and brings it up to now.
func (p *Planner) keepModel(settings recommend.Settings, calendarChanged bool, obs *recommend.Observation, now time.Time) {
	capacity, assessed := p.last.capacity.Get()
	if !assessed || p.model == nil {
		// No poll has been learnt from yet, so this one is assessed alone.
		alone := recommend.EvaluateOnce(settings, *obs, now)
		capacity = p.last.capacity.Or(alone.Assessment.Capacity)
		defer func() {
			if p.model.busiest.at.IsZero() {
				p.observe(obs, &alone)
			}
		}()
	}
	reread := p.modelRetry.due(now)
	if p.model == nil || !p.model.fits(capacity, settings.LeadTime) {
		p.model, reread = newModel(capacity, shapingDemand(p.calendar), settings.LeadTime), true
	} else if calendarChanged && !p.model.calendar.Equal(shapingDemand(p.calendar)) {
		p.model.calendar, reread = shapingDemand(p.calendar), true
	}
	if reread && capacity.Known() {
		p.outlook, p.planKey = outlook{}, planKey{}
		// If history cannot be read, the model goes on with what it has.
		if samples := p.recall(&p.modelRetry, Memory, now); len(samples) > 0 {
			p.model = newModel(capacity, p.model.calendar, settings.LeadTime)
			p.model.learn(samples, nil)
		}
	}
	p.model.capacity = capacity
	p.model.advance(now)
}

// shapingDemand leaves out the steps of a schedule, which say nothing of demand.
func shapingDemand(c calendar.Calendar) calendar.Calendar {
	return c.Only(func(e *calendar.Entry) bool { return !e.IsStep() })
}
