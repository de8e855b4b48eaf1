package promises_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/daemon"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/pager"
)

// largestFleet is the most nodes that an approver will pay for. It bounds the cost of a runaway.
const largestFleet = 64

// largestForDays does the same in a run of days.
const largestForDays = 16

// run is all that happened in a scenario.
type run struct {
	*scenario
	moments []moment
	// review is of the last day, or of the whole run if that is shorter.
	review review.Fleet
	// reviewed is the index of the first moment in the review's period.
	reviewed int
}

// moment is one poll: what was true, what the exporter saw, and what it advised.
type moment struct {
	at time.Duration
	sim.Truth
	nodes []node
	limits
	distortions
	stale, exporterRestarted bool
	shown
	// peak is the highest demand so far.
	peak int
	// resized is true once the fleet has had another size than its first.
	resized bool

	pages  []pager.Alert
	advice fleet.Advice
	// followed is true if the approver then did as advised.
	followed bool
	// refusedByRemoval is what following advice down would cost. It is not tried at every poll.
	refusedByRemoval poller.Optional[int]
}

type node struct {
	sim.NodeTruth
	listed, answered bool
	// sockets are those that its answer showed.
	sockets float64
}

// cost is the polls of nodes that the run made.
func (r *run) cost() (polls int) {
	for i := range r.moments {
		polls += len(r.moments[i].nodes)
	}
	return polls
}

// world plays a scenario.
type world struct {
	*run
	fleet    *sim.Fleet
	dir      string
	calendar calendar.Calendar
	// restartDue restarts the exporter before the next poll.
	restartDue bool

	store   *history.Store
	tracker *daemon.Tracker
	// answeredAt is by node name, and lasts as long as the exporter's process.
	answeredAt map[string]time.Time
	witness    witness
	pager      pager.Pager

	// asked is the way that advice has pointed since askedAt, and triedAt when its removal was last tried.
	asked            recommend.Action
	askedAt, triedAt time.Duration
}

func fleetID() fleet.ID { return fleet.ID{Namespace: "simulated", Name: "generated"} }

// play keeps the run's history in a folder under parent, which it removes.
func play(s *scenario, parent string) (_ *run, err error) {
	w := &world{run: &run{scenario: s}, fleet: sim.New(s.fleet)}
	if w.calendar, err = s.parse(); err != nil {
		return nil, err
	}
	if w.dir, err = os.MkdirTemp(parent, ""); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.stopExporter(), os.RemoveAll(w.dir)) }()

	w.moments = make([]moment, 0, s.polls(s.length)+1)
	for at := time.Duration(0); at < s.length; at += s.settings.PollInterval {
		if err := w.poll(at); err != nil {
			return nil, err
		}
		w.approve(w.last())
		w.schedule(w.last())
		w.fleet.Advance(s.settings.PollInterval)
	}
	return w.run, w.holdReview()
}

func (w *world) stopExporter() error {
	store := w.store
	if w.store = nil; store == nil {
		return nil
	}
	return store.Close()
}

func (w *world) restartExporter() (err error) {
	if err := w.stopExporter(); err != nil {
		return err
	}
	if w.store, err = history.Open(history.Options{Dir: w.dir}); err != nil {
		return err
	}
	w.tracker = daemon.NewTracker(daemon.Options{Logger: slog.New(slog.DiscardHandler), History: w.store}, fleetID())
	w.answeredAt, w.restartDue, w.witness = map[string]time.Time{}, false, witness{everFull: w.witness.everFull}
	return nil
}

func (w *world) poll(at time.Duration) error {
	seen := w.look(at)
	m := moment{at: at, Truth: w.fleet.Truth(), distortions: seen.distortions, stale: seen.Stale != "" || seen.missed}
	if m.exporterRestarted = w.restartDue || w.store == nil; m.exporterRestarted {
		if err := w.restartExporter(); err != nil {
			return err
		}
	}
	if seen.missed {
		seen.Snapshot.Nodes, m.advice.Action = nil, recommend.Hold
	} else {
		m.advice = w.step(&seen)
		m.pages = w.pager.Scrape(seen.Snapshot, m.advice.Findings, w.settings.PollInterval)
	}

	polled, truths := seen.Snapshot.Nodes, w.fleet.Nodes()
	m.limits, m.nodes = w.limitsOf(truths), make([]node, len(truths))
	for i, truth := range truths {
		j := slices.IndexFunc(polled, func(n poller.Node) bool { return n.Name == truth.Name })
		m.nodes[i] = node{NodeTruth: truth, listed: j >= 0, answered: j >= 0 && polled[j].State != nil}
		if m.nodes[i].answered {
			m.nodes[i].sockets = float64(polled[j].State.WebSockets.Or(0))
		}
	}
	m.shown = w.witness.see(&m, polled)
	if m.peak = m.Demand; len(w.moments) > 0 {
		m.peak, m.resized = max(m.peak, w.last().peak), w.last().resized || len(m.nodes) != len(w.last().nodes)
	}
	w.moments = append(w.moments, m)
	return nil
}

// look lets each fault act on the fleet, and then on what is seen of it.
func (w *world) look(at time.Duration) sight {
	interval := w.settings.PollInterval
	var lasting []fault
	for _, f := range w.faults {
		if at >= f.from && at < f.until {
			lasting = append(lasting, f)
		} else if f.mend != nil && at >= f.until && at-interval < f.until {
			f.mend(w)
		}
	}
	for _, f := range lasting {
		if f.act != nil {
			f.act(w, int((at-f.from)/interval))
		}
	}
	seen := sight{Observation: w.fleet.Observe()}
	for _, f := range lasting {
		if f.distort != nil {
			f.distort(&seen, int((at-f.from)/interval))
		}
	}
	return seen
}

// step hands the tracker the fleet as discovery and the poller would give it.
func (w *world) step(seen *sight) fleet.Advice {
	spec := fleet.Spec{ID: fleetID(), Settings: w.settings, Workload: seen.Workload, Stale: seen.Stale, Timezone: w.calendar.Zone, Floors: w.calendar.Entries}
	spec.Targets = make([]poller.Target, len(seen.Snapshot.Nodes))
	for i := range seen.Snapshot.Nodes {
		polled := &seen.Snapshot.Nodes[i]
		if polled.State != nil {
			w.answeredAt[polled.Name] = seen.Snapshot.Time
		}
		spec.Targets[i], polled.LastSuccess = polled.Target, w.answeredAt[polled.Name]
	}
	spec.Settings.Namespace, spec.Settings.Fleet = spec.ID.Namespace, spec.ID.Name
	if seen.Workload != nil {
		spec.Settings = spec.Settings.ForPods(spec.Targets)
	}
	spec.Settings = spec.Settings.WithDefaults()
	if seen.partial { // Commands are costly to write, and only these are judged.
		spec.Owner = fleet.Owner{Command: "scale {{.To}}"}
	}
	return w.tracker.Step(spec, seen.Snapshot).Advice
}

// approve follows advice that has pointed one way for long enough. Nobody
// resizes a fleet while its list is broken, so the last size known stays true.
func (w *world) approve(m *moment) {
	opened := m.advice.Action != w.asked
	if opened {
		w.asked, w.askedAt = m.advice.Action, m.at
	}
	size := min(max(m.asks(), m.advice.Current-1), largestFleet)
	if w.forDays() {
		size = min(size, largestForDays)
	}
	m.followed = w.asked != recommend.Hold && m.at-w.askedAt >= w.approval && !m.stale && !m.partial && size != m.Size
	if m.down() && !m.Rollout && (opened || m.followed || m.at-w.triedAt >= w.length/8) {
		w.triedAt, m.refusedByRemoval = m.at, poller.Known(w.tryRemoval(m, size))
	}
	if m.followed {
		w.fleet.Resize(size)
		w.asked = recommend.Hold
	}
}

// tryRemoval returns how many more requests a copy of the fleet refuses at the
// smaller size. Demand stays as it is and no node fails, since no advice can know what comes next.
func (w *world) tryRemoval(m *moment, size int) int {
	refusedAt := func(size int) int {
		f := w.fleet.Copy()
		f.ChangeApp(func(a *sim.App) { a.Demand, a.Noise = sim.Flat(w.settledDemand(len(w.moments)-1)), 0 })
		for ordinal := range m.nodes {
			f.SetFault(ordinal, sim.Fault{})
		}
		f.Resize(size)
		f.Advance(w.scenario.fleet.App.Dip + 3*time.Minute)
		return f.Truth().Refused - m.Refused
	}
	refused := refusedAt(size)
	if refused > 0 {
		refused -= refusedAt(m.Size)
	}
	return max(refused, 0)
}

func (w *world) holdReview() error {
	ctx := context.Background()
	if err := w.store.Flush(ctx); err != nil {
		return err
	}
	reader, err := w.store.Read(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	request := review.Request{To: w.fleet.Now(), Period: min(w.length, day)}
	// A plan costs more than all the rest, and is judged only against open advice up.
	request.Plans = w.settings.Strategy == recommend.Planned && w.last().up()
	held, err := review.Build(ctx, reader, request)
	if err != nil {
		return err
	}
	if len(held.Fleets) != 1 {
		return fmt.Errorf("the review has %d fleets, and not 1", len(held.Fleets))
	}
	w.review = held.Fleets[0]
	w.reviewed = int((w.length - request.Period + w.settings.PollInterval - 1) / w.settings.PollInterval)
	return nil
}
