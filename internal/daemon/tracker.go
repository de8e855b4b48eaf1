package daemon

import (
	"time"

	"github.com/celld-exporter/celld-exporter/internal/approve"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Tracker takes one fleet's snapshots through the policy, the log and history.
// Its only clock is the snapshots' times, so it runs in virtual time too.
type Tracker struct {
	opts    Options
	state   recommend.State
	log     adviceLog
	planner plan.Planner
	// filled is true once the planner has been restarted on history that was filled from Prometheus.
	filled bool
	// once is true when there will be no second poll, so advice waits for no window and is not logged.
	once bool
}

// NewTracker returns a Tracker that goes on from where the fleet's history ends.
func NewTracker(opts Options, id fleet.ID) *Tracker {
	t := &Tracker{opts: opts, log: adviceLog{logger: opts.Logger}}
	if opts.History != nil {
		t.state = opts.History.Resume(id)
		t.planner.Recall = func(from, to time.Time) ([]fleet.Sample, error) { return opts.History.Recall(id, from, to) }
	}
	return t
}

// Step evaluates the fleet's next snapshot.
func (t *Tracker) Step(spec fleet.Spec, snapshot poller.Snapshot) fleet.View {
	if !t.filled && t.opts.History != nil && t.opts.History.Filled(spec.ID) {
		t.filled, t.planner = true, plan.Planner{Recall: t.planner.Recall}
	}
	obs := recommend.Observation{Snapshot: snapshot, Workload: spec.Workload, Stale: spec.Stale}
	if spec.Settings.Targets.Latency > 0 {
		obs.Latency.Problem = "--prometheus-url is not set"
		if t.opts.Latency != nil {
			obs.Latency = t.opts.Latency(spec)
		}
	}
	t.planner.Prepare(spec.Settings, spec.Calendar(), &obs)
	var recommendation recommend.Recommendation
	if t.once {
		recommendation = recommend.EvaluateOnce(spec.Settings, obs, snapshot.Time)
	} else {
		t.state, recommendation = recommend.Evaluate(spec.Settings, t.state, obs, snapshot.Time)
	}
	t.planner.Learn(&obs, &recommendation)
	view := fleet.View{Spec: spec, Observation: obs, Advice: approve.Advise(spec, snapshot, recommendation), State: t.state}
	view.Advice.StandingSize = t.planner.StandingSize(spec.Settings, &recommendation, snapshot.Time)
	view.Advice.SizeVaries = obs.Plan != nil || obs.Calendar.Automatic || spec.Settings.Strategy == recommend.Scheduled
	if t.opts.leading() && !t.once {
		t.log.write(&view.Advice)
	}
	if t.opts.History != nil {
		t.opts.History.Record(view)
	}
	return view
}
