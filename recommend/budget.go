package recommend

import (
	"cmp"
	"time"

	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
)

// Growth must be earned. Each signal may ask for two additions. More demand earns the
// last one back, and real relief earns both. A signal that has spent both is silenced.
const (
	additionsEach = 2
	// moreDemand is the growth that earns an addition back for a symptom, which does not say how much load there is.
	moreDemand = 0.25
	// A budget is forgotten once its signal has been quiet for this long. The hours that a new node takes to fill are no relief.
	budgetLasts = 24 * time.Hour
)

// budget is what one signal has spent.
type budget struct {
	Spent   int       `json:"spent,omitzero"`
	AskedAt time.Time `json:"asked"`
	// GrewFrom is the size before the last addition. One that is given back may be asked for again.
	GrewFrom int `json:"grewFrom,omitzero"`
	// Level is the signal's strength, averaged over about a minute.
	Level float64 `json:"level,omitzero"`
	// The last addition has brought relief once the level is down to ReliefLevel, and Relieved is then true.
	ReliefLevel float64 `json:"reliefLevel,omitzero"`
	Relieved    bool    `json:"relieved,omitzero"`
	// Demand is what an addition answers: that of the last poll at which the signal asked or, if it is urgent, the most since a removal.
	Demand float64 `json:"demand,omitzero"`
	// The last addition is earned once demand passes EarningDemand, and Earned is then true.
	EarningDemand float64 `json:"earningDemand,omitzero"`
	Earned        bool    `json:"earned,omitzero"`
	// Retried is true once a quiet hour has given an urgent signal a third addition.
	Retried bool `json:"retried,omitzero"`
}

// helped reports whether the last addition brought relief, or does at this level.
func (b budget) helped(level float64) bool { return b.Relieved || level <= b.ReliefLevel }

// budgets has each signal that has asked for nodes lately.
type budgets map[Reason]budget

// next takes in a poll's needs.
func (all budgets) next(f *facts, needs []need) budgets {
	var after budgets
	for i := range needs {
		n := &needs[i]
		b := all[n.name]
		switch {
		case f.resize.kind == answered && all.charged(f, n.name):
			b = b.spend(f.resize.Resize, spreadsEvenly(f, n))
		case n.futile == findings.UnevenCap && b.Spent == 0: // The addition that the fleet has had counts, and more demand may earn it back.
			b = budget{Spent: 1, EarningDemand: n.demand * (1 + moreDemand)}
		}
		b = b.renew(f, n)
		if n.asks(f) {
			b.AskedAt = f.Now
		}
		if n.urgent && f.resize.kind != removed { // A node that sheds has lost cells, so the poll that asks understates the demand.
			b.Demand = max(b.Demand, n.demand)
		} else if n.asks(f) || n.urgent {
			b.Demand = n.demand
		}
		if f.Within(b.AskedAt, budgetLasts) {
			if after == nil {
				after = budgets{}
			}
			after[n.name] = b
		}
	}
	return after
}

// charged reports whether an addition at this poll is on a signal's account.
func (all budgets) charged(f *facts, signal Reason) bool {
	b, open := all[signal]
	return open && (f.asked.reason == signal || f.Within(b.AskedAt, f.settings.ScaleDown.Window))
}

// spreadsEvenly reports a need that comes of the load on the whole fleet, and is not a symptom that a few nodes show.
func spreadsEvenly(f *facts, n *need) bool {
	mostAreFull := 2*max(f.Harm.Shedding, f.Harm.Queueing) > cmp.Or(f.resize.From, f.current)
	return n.kind == spreading || n.name == ReasonCPU || mostAreFull
}

// spend counts an addition.
func (b budget) spend(r Resize, spreadsEvenly bool) budget {
	if r.From < b.GrewFrom {
		b = budget{Level: b.Level, Demand: b.Demand} // Both additions were given back.
	}
	// An even spread would bring the level down by the new nodes' share of the fleet. Half of that will do.
	half := float64(r.To-r.From) / float64(r.To) / 2
	growth := moreDemand
	if spreadsEvenly {
		growth = half
	}
	// Demand must pass its highest mark so far, or noise would earn nodes without end.
	demand := b.Demand
	if b.Earned {
		demand = max(demand, b.EarningDemand)
	}
	b.Spent, b.ReliefLevel, b.Relieved = min(b.Spent+1, additionsEach), b.Level*(1-half), false
	b.GrewFrom, b.EarningDemand, b.Earned = r.From, demand*(1+growth), false
	return b
}

func (b budget) renew(f *facts, n *need) budget {
	if n.level > 0 {
		b.Level = smooth(b.Level, n.level, f.Now.Sub(f.lastPoll))
	}
	// A level that falls long after the addition, as each night, owes nothing to it.
	timely := !f.inUpCooldown() && (n.asks(f) || f.Within(f.change.GrewAt, recentChange))
	// Once a node that we asked for has died, relief proves little: the next may die too.
	judged := timely && n.level > 0 && f.roll.DeadAdditions == 0
	switch {
	case b.Spent == 0:
	case !n.urgent && f.unusedNodes() > 0: // A node that gets no traffic has relieved nothing, and another would get none.
	case judged && b.Level <= b.ReliefLevel:
		b.Spent, b.Relieved = 0, true
	case n.urgent && f.cellsAreReturning && !spreadsEvenly(f, n): // That is no growth, so the mark rises with it.
		b.EarningDemand = max(b.EarningDemand, n.demand*(1+moreDemand))
	// A silent node's last load may by now be on its peers too.
	case !b.Earned && b.EarningDemand > 0 && n.demand > b.EarningDemand && !f.partlyHidden():
		b.Spent, b.Earned = b.Spent-1, true
	case b.Spent == additionsEach && n.urgent && !b.Retried && !f.Within(b.AskedAt, recentChange):
		b.Spent, b.Retried = b.Spent-1, true
	}
	return b
}

// smooth averages over about a minute, or four polls if they are closer together than that.
func smooth(average, level float64, elapsed time.Duration) float64 {
	if average == 0 {
		return level
	}
	return average + (level-average)*min(max(elapsed.Minutes(), 0.25), 1)
}

// silence marks each need whose signal has spent its budget, and has asked again since the new nodes had their chance.
func (all budgets) silence(f *facts, needs []need) {
	for i := range needs {
		n, b := &needs[i], all[needs[i].name]
		askedAgain := !b.AskedAt.Before(f.upCooldownEnds()) && f.Within(b.AskedAt, f.settings.ScaleDown.Window)
		if askedAgain && b.Spent == additionsEach && f.current > b.GrewFrom {
			n.futile, n.recurring = cmp.Or(n.futile, findings.NotRelieved), true
		}
	}
}
