package recommend

// signals returns every signal, in the order that breaks ties.
func signals() []signal {
	return []signal{
		{name: ReasonShedding, measure: shedding, urgent: true, immediate: true, cure: sheddingCure},
		{name: ReasonQueueing, measure: queueing, urgent: true, immediate: true, cure: queueingCure},
		{name: ReasonCells, measure: cells, outcome: cellsOutcome},
		{name: ReasonMemory, measure: memory, outcome: memoryOutcome},
		{name: ReasonLatency, measure: latency, cure: slownessCure},
		{name: ReasonCPU, measure: cpu, cure: slownessCure},
		{name: ReasonForecast, measure: forecast, immediate: true},
	}
}

// signal is one way of telling how many nodes a fleet needs.
type signal struct {
	name    Reason
	measure func(*evaluation) reading
	// outcome, if set, says what the measure would be on a fleet of another size.
	outcome func(e *evaluation, size int) string
	// urgent signals show harm being done now.
	urgent bool
	// immediate signals do not wait for the scale-up window.
	immediate bool
	// cure is set for a symptom, which asks for one more node without knowing
	// that one will help. It says what to do when none does.
	cure func(*evaluation) string
}

// reading is what a signal says at one poll. The zero reading, with a detail, abstains.
type reading struct {
	// nodes is the need, or 0 to abstain.
	nodes  int
	detail string
	// toRetract is the need at 95% of the target: open advice up stays at least this large.
	toRetract int
	// toRemove is the need at 90% of the target: advice down opens no lower.
	toRemove int
	// toKeep is the lowest that open advice down may go.
	toKeep int
	// level is a symptom's strength, where it has one. It shows whether an addition helped.
	level float64
	// ifUnread, set when the signal is configured and lacks data, says how to get it.
	ifUnread string
	// futile, when not empty, says why more nodes would not relieve this need.
	futile string
	// discounted is true when the signal abstains from a need that idle cells may explain.
	discounted bool
}

// unreadable reports a lack of data, which forbids advice down.
func (r *reading) unreadable() bool { return r.ifUnread != "" }

// The margins that keep advice from flapping at a boundary.
const (
	retractShare Percent = 95
	removeShare  Percent = 90
)

// exactly is the reading of a need that has no margins.
func exactly(nodes int, detail string) reading {
	return reading{nodes: nodes, toRetract: nodes, toRemove: nodes, toKeep: nodes, detail: detail}
}

// need is a signal with its reading.
type need struct {
	signal
	reading
}

func (e *evaluation) measureSignals() {
	all := signals()
	e.needs = make([]need, len(all))
	for i, s := range all {
		e.needs[i] = need{s, reading{detail: "no node answered"}}
		if e.load.Answered > 0 {
			e.needs[i].reading = s.measure(e)
		}
	}
}

// more is the size with extra nodes. It counts from the ready ones, because
// those that are asked for and not yet ready may be all that is needed.
// A dead node is not on its way: cells and memory allow for it, and with no limit known, this must.
func (e *evaluation) more(extra int) int {
	return plus(min(e.serving()+when(!e.limitsKnown(), e.roll.dead), e.current), extra)
}

// largest returns the need, of those that more nodes could relieve, that is largest by a measure.
func (e *evaluation) largest(by func(*need) int) (*need, int) {
	best, most := &e.needs[0], 0
	for i := range e.needs {
		if n := &e.needs[i]; n.futile == "" && by(n) > most {
			best, most = n, by(n)
		}
	}
	return best, most
}

func nodesNeeded(n *need) int { return n.nodes }

func (e *evaluation) need(name Reason) *need {
	for i := range e.needs {
		if e.needs[i].name == name {
			return &e.needs[i]
		}
	}
	return &need{}
}

// urgentNow reports whether an urgent signal fires at this poll.
func (e *evaluation) urgentNow() bool {
	for i := range e.needs {
		if e.needs[i].urgent && e.needs[i].nodes > 0 {
			return true
		}
	}
	return false
}
