package recommend

import (
	"fmt"
	"math"

	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/recommend/internal/findings"
	"github.com/celld-exporter/celld-exporter/recommend/internal/roster"
)

// thrashingEnds is the starts in ten minutes, for each resident cell, down to which additions that help go on.
// In simulations of celld's core, about one request in twelve was then a cold start.
const thrashingEnds = 0.4

// measureThrashing asks for a quarter more nodes while every node is full and keeps starting cells again.
// Without idle eviction every node fills, so this is how a load that does not fit shows. A stream
// of new cells looks the same, so the lower line applies only once an addition has brought the starts down.
func measureThrashing(f *facts) reading {
	if f.evictsIdleCells() {
		return reading{}
	}
	cellCap := f.cellCap.Or(0)
	least, starts, atUnevenCap := math.Inf(1), 0.0, findings.IsUnevenCap(cellCap)
	for node, m := range f.members() {
		if m.Dead || roster.IsRouter(node) || node.State == nil && !isSilent(node, m) {
			continue
		}
		least, starts, atUnevenCap = min(least, m.Turnover), starts+m.Starts, atUnevenCap && roster.IsNearCap(m.Load.Cells, cellCap)
	}
	line, spent := findings.ThrashingTurnover, f.budgets[ReasonThrashing]
	if spent.helped(starts) {
		line = thrashingEnds
	}
	if starts == 0 || least <= line {
		return reading{demand: starts}
	}
	// Starts that are still falling may be low enough already, and the next addition would get the credit.
	const falling = 0.98
	if least <= findings.ThrashingTurnover && starts < falling*spent.Level {
		return reading{demand: starts, level: starts}
	}
	r := exactly(f.more((f.serving() + 3) / 4))
	// At an uneven cap the starts follow the requests at any size, so only more of them can earn a node.
	if r.demand = starts; !atUnevenCap {
		r.level = starts
	} else if f.hadItsAddition && !spent.Earned {
		r.futile = findings.UnevenCap
	}
	return r
}

func describeThrashing(f *facts, r *reading, t tense) string {
	switch {
	case f.evictsIdleCells():
		return "off: idle eviction is on, so resident cells show the load"
	case r.nodes == 0:
		return "the fleet " + t.are(1) + " not evicting cells that it must soon start again"
	}
	return fmt.Sprintf("%s full, and many requests %s for a cold start: the fleet %s %s, and %s %s every 10 minutes",
		f.someNodesAre(f.load.Answered, t), t.pick("wait", "waited"), t.pick("holds", "held"), words.Counted(f.load.Cells.Or(0), "cell"),
		t.pick("starts", "started"), words.Number(uint64(r.demand)))
}
