package recommend

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// explain puts a decision into words. It remembers the evidence for open advice
// up, which may have passed by the time that a person reads it.
func explain(m memory, d *decision, found []Finding) (memory, Recommendation) {
	if up := &d.open.Up; up.Size == 0 {
		m.Evidence = ""
	} else if up.ConfirmedAt.Equal(d.Now) {
		m.Evidence = d.describeReason(past)
	}
	e := explanation{d, m.Evidence, found}

	r := Recommendation{
		ID: d.ID, Since: d.Since.UTC().Truncate(time.Second),
		Namespace: d.settings.Namespace, Fleet: d.settings.Fleet,
		Action: d.action, Reason: d.reason, Urgent: d.urgent(), Current: d.current,
		Headline: e.headline(), Summary: e.summary(), Blocked: e.blocked(),
		Doubts: d.doubtsNow(), SafeSize: d.safeSize(),
		Signals: make([]Signal, len(d.needs)),
		Assessment: Assessment{
			Size: d.size, Movable: d.Movable, Carried: carriedOf(d.census), Capacity: d.Capacity, Harm: d.Harm,
			IdleEviction: d.idleEviction, KeptIdleCellsAt: m.KeptIdleCellsAt,
		},
		Learned: d.learned, Load: d.load, Targets: d.targets,
	}
	for _, showing := range d.showing {
		r.Assessment.Doubts = withDoubt(r.Assessment.Doubts, showing.code)
	}
	for _, code := range d.forbidding {
		r.Assessment.Doubts = withDoubt(r.Assessment.Doubts, code)
	}
	r.Findings, r.Muted = publish(found, d.settings.MutedFindings)
	r.Resized, r.Load.CellCap, r.Load.Threshold = d.reported, d.cellCap, d.threshold
	if d.load.Answered > 0 && d.size.IsKnown() {
		r.Recommended = poller.Known(d.advised)
	}
	if d.action == ScaleDown {
		r.Removes = d.nextRemoved()
	}
	for i := range d.needs {
		n := &d.needs[i]
		r.Signals[i] = Signal{Name: n.name, Detail: n.describeNow(d.facts)}
		if n.nodes > 0 {
			r.Signals[i].Required = poller.Known(n.nodes)
			r.Required = poller.Known(max(r.Required.Or(0), n.nodes))
		}
	}
	return m, r
}

// explanation is a decision, with the words that were remembered for it and the findings that it weighed.
type explanation struct {
	*decision
	upEvidence string
	found      []Finding
}

func (e explanation) headline() string {
	switch {
	case e.action == ScaleUp && e.urgent():
		return fmt.Sprintf("Add %s now: %d → %d", words.Nodes(e.advised-e.current), e.current, e.advised)
	case e.action == ScaleUp:
		return fmt.Sprintf("Add %s: %d → %d", words.Nodes(e.advised-e.current), e.current, e.advised)
	case e.action == ScaleDown && e.current-e.advised > 1:
		return fmt.Sprintf("Remove %s, one at a time: %d → %d", words.Nodes(e.current-e.advised), e.current, e.advised)
	case e.action == ScaleDown:
		return fmt.Sprintf("Remove 1 node: %d → %d", e.current, e.advised)
	}
	return e.holdHeadline()
}

func (e explanation) summary() string {
	var clauses []string
	switch e.action {
	case ScaleUp:
		clauses = e.whyUp()
	case ScaleDown:
		clauses = e.whyDown()
	default:
		clauses = e.whyHold()
	}
	if e.load.Answered > 0 {
		clauses = append(clauses, e.fallback)
	}
	if e.once {
		clauses = append(clauses, "this is from one poll, which cannot tell a spike from a trend, and never advises down")
	}
	return words.Sentences(clauses...)
}

func (e explanation) whyUp() []string {
	up := &e.open.Up
	clauses := e.evidenceForUp()
	n := e.need(up.Reason)
	if e.advised < up.Size {
		clauses = append(clauses, e.describeLimit(up.Size))
	}
	if e.onSchedule() && up.Reason != ReasonCalendar && e.advised > e.obs.Calendar.floor() {
		clauses = append(clauses, "the load has left the schedule, so the new size will be kept for a day")
	}
	if n.kind == spreading && e.keepsIdleCells() || n.name == ReasonThrashing {
		clauses = append(clauses, e.describeIdleCells())
	}
	if e.obs.Stale != "" {
		clauses = append(clauses, describeBlindness(e.measured), fmt.Sprintf("check that the fleet still has %s", words.Nodes(e.current)))
	}
	return clauses
}

// describeLimit says what keeps the fleet from a size that it needs.
func (c *census) describeLimit(needed int) string {
	if c.declined() {
		return fmt.Sprintf("%s are needed, but growth was declined. %s", words.Nodes(needed), c.obs.Calendar.Ceiling.Detail)
	}
	return fmt.Sprintf("%s are needed, but the maximum is %d", words.Nodes(needed), c.settings.MaxReplicas)
}

func (f *facts) describeIdleCells() string {
	if slices.ContainsFunc(f.obs.Snapshot.Nodes, func(n poller.Node) bool { return n.Limits.IdleEviction.Is(false) }) {
		return "idle eviction (CELLD_IDLE_EVICT_S) is off, so every cell ever touched stays resident"
	}
	return "idle eviction (CELLD_IDLE_EVICT_S) is off by default, and then every cell ever touched stays resident"
}

// evidenceForUp says why advice up is open. Where that has passed, it says what was so then, and what is so now.
func (e explanation) evidenceForUp() []string {
	up := &e.open.Up
	if n := e.need(up.Reason); n.kind == spreading && n.nodes > e.current && !up.ConfirmedAt.Equal(e.Now) {
		return []string{
			e.describeReason(present),
			fmt.Sprintf("that takes %s, but %s ago the load took %d", words.Nodes(n.nodes), about(e.Now.Sub(up.ConfirmedAt)), up.Size),
		}
	}
	if !up.ConfirmedAt.Equal(e.Now) {
		return []string{
			about(e.Now.Sub(up.ConfirmedAt)) + " ago, " + e.upEvidence,
			"now, " + e.describeReason(present),
			"the advice stands until the load has fit on fewer nodes for " + words.Duration(e.settings.ScaleDown.Window),
		}
	}
	var clauses []string
	n := e.need(up.Reason)
	if harm, nodes := e.harmed(); nodes > 0 && !n.urgent {
		clauses = append(clauses, harm.describeNow(e.facts))
	}
	clauses = append(clauses, e.describeReason(present))
	if e.action == ScaleUp {
		clauses = append(clauses, e.outcome(n, e.advised))
	}
	if n.kind != foreseen && n.nodes > 0 && e.Lasted(e.excess.since, time.Second) {
		// A restart of the exporter starts the window again, and the advice may be older than that.
		began := slices.MinFunc([]time.Time{e.excess.since, cmp.Or(up.Since, e.Now)}, time.Time.Compare)
		clauses = append(clauses, "this began "+about(e.Now.Sub(began))+" ago")
	}
	return clauses
}

// describeReason describes the signal that advice up is open for.
func (d *decision) describeReason(t tense) string {
	n := d.need(d.open.Up.Reason)
	if n.describe == nil || d.load.Answered == 0 {
		return fmt.Sprintf("the fleet %s %s, and its minimum %s %d", t.pick("has", "had"), words.Nodes(d.current), t.are(1), d.minimum())
	}
	return n.describe(d.facts, &n.reading, t)
}

func (e explanation) whyDown() []string {
	down, n := &e.open.Down, e.tightest()
	var clauses []string
	if e.reason == ReasonAboveMaximum {
		clauses = append(clauses, fmt.Sprintf("the fleet is above its maximum of %d", e.settings.MaxReplicas))
	}
	clauses = append(clauses, n.describeNow(e.facts), e.outcome(n, down.Size),
		"there has been room to spare for at least "+words.Duration(e.settings.ScaleDown.Window))
	if e.plan.Size > 0 {
		clauses = append(clauses, e.plan.Detail)
	}
	if e.obs.Calendar.floor() > 0 {
		clauses = append(clauses, e.need(ReasonCalendar).describeNow(e.facts))
	}
	if e.reason == ReasonCalendar {
		clauses = append(clauses, "the fleet has not come down to that by itself")
	}
	if cooldown := e.settings.ScaleDown.Cooldown; e.Within(down.SteppedAt, cooldown) {
		return append(clauses, "remove the next node in "+about(down.SteppedAt.Add(cooldown).Sub(e.Now)))
	} else if e.current-down.Size > 1 {
		return append(clauses, "wait "+words.Duration(cooldown)+" between removals")
	}
	return clauses
}

// outcome says how full a fleet of another size would be, where the signal can tell.
func (e explanation) outcome(n *need, size int) string {
	if n.fill == nil || e.unseen() > 0 {
		return ""
	}
	fill, known := n.fill(e.facts, size).Get()
	if !known {
		return ""
	}
	return fmt.Sprintf("with %s, that would be %s", words.Nodes(size), words.Percent(fill))
}

func (e explanation) blocked() *Blocked {
	switch reason, w := e.blockedBy(), e.obs.Workload; reason {
	case "":
		return nil
	case BlockedAtMaximum:
		return &Blocked{reason, fmt.Sprintf("%d nodes are needed, and the maximum is %d", e.beyondLimit(), e.settings.MaxReplicas)}
	case BlockedRollout, BlockedNotReady:
		return &Blocked{reason, "more nodes are needed, but " + describePause(e.measured)}
	case BlockedJoinerUnready:
		why := "the cause is not one that the exporter can see"
		if e.count(func(s *poller.State) bool { return s.Headroom.Is(false) }) > 0 {
			why = "celld keeps a new node unready while any other is low on memory"
		}
		if w != nil && w.Obstacle != nil {
			why = w.Obstacle.Detail
		}
		return &Blocked{reason, fmt.Sprintf("only %d of %s are ready, %s after the addition: %s",
			e.load.Ready, words.Nodes(e.current), about(e.Now.Sub(e.change.GrewAt)), why)}
	default:
		return w.Obstacle
	}
}
