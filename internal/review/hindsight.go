package review

import (
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Hindsight is whether what came next bore advice out, followed or not.
type Hindsight struct {
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// SheddingMinutes and QueueingMinutes are those spent while the advice waited.
	SheddingMinutes float64 `json:"sheddingMinutes"`
	QueueingMinutes float64 `json:"queueingMinutes"`
}

// Verdict is a [Hindsight] in a word.
type Verdict string

// The verdicts.
const (
	Right     Verdict = "right"
	Cautious  Verdict = "cautious"  // Advice up, when the fleet would have coped, over its target.
	Premature Verdict = "premature" // Advice down that would have had to be undone.
	Untested  Verdict = "untested"  // It is too soon to say, or too little was seen.
)

const (
	// upHorizon is how far past its end advice up is judged. It is for the load at hand.
	upHorizon = 3 * time.Hour
	// downHorizon is how long a removal must last to have been worth it: through the next daily peak.
	downHorizon = day
)

// hindsight judges advice down from when it was followed, or else from when it might first have been.
func (e *evidence) hindsight(a *history.Advice, outcome Outcome, answered time.Time) Hindsight {
	h := Hindsight{SheddingMinutes: figure(a.Shedding.Minutes()), QueueingMinutes: figure(a.Queueing.Minutes())}
	switch {
	case a.Action == recommend.ScaleUp:
		h.Verdict, h.Detail = e.judgeAddition(a, outcome == Open)
	case outcome == Followed || outcome == PartlyFollowed:
		h.Verdict, h.Detail = e.judgeRemoval(a, answered)
	default:
		h.Verdict, h.Detail = e.judgeRemoval(a, later(a.Since, e.recordedFrom()))
	}
	return h
}

func (e *evidence) judgeAddition(a *history.Advice, open bool) (Verdict, string) {
	switch {
	case a.Shedding > 0:
		return Right, "nodes shed for " + span(a.Shedding) + " meanwhile"
	case a.Queueing >= e.settings.ScaleUp.Window/2 && a.Queueing > 0:
		return Right, "cells queued for " + span(a.Queueing) + " meanwhile"
	case a.Reason == recommend.ReasonBelowMinimum:
		return Right, "the fleet was below its minimum"
	case a.Reason == recommend.ReasonCalendar:
		return Right, "the calendar called for it"
	}
	samples, seen := e.after(later(a.Since, e.recordedFrom()), a.Until.Add(upHorizon))
	if s := e.worstStrain(samples); s != nil && s.StrainedSize >= a.From {
		return Right, fmt.Sprintf("the fleet %s on %s", e.strain(s), nodes(s.StrainedSize))
	}
	var full float64 // In nodes, each at the limits that it had then.
	for i := range samples {
		capacity := samples[i].Capacity()
		load := samples[i].Movable(capacity)
		full = max(full, capacity.Fill(load).Or(0))
		if e.settings.Targets.CPU > 0 {
			full = max(full, ratio(load.MilliCPUs, capacity.MilliCPUs.Else(poller.Known[uint64](1000))))
		}
	}
	share := full / float64(max(e.fleet.Profile.Hosts(a.From), 1))
	reached := fmt.Sprintf("load reached %s of %s", wholePercent(share), nodes(a.From))
	switch {
	case share >= 1:
		return Right, reached
	case full == 0:
		return Untested, "no limit is known to judge it by"
	case open || a.Until.Add(upHorizon).After(e.to):
		return Untested, "so far, " + reached
	case !seen:
		return Untested, "too little of what followed was seen"
	}
	return Cautious, fmt.Sprintf("load reached only %s of %s", wholePercent(share), nodes(a.From))
}

func (e *evidence) judgeRemoval(a *history.Advice, at time.Time) (Verdict, string) {
	// The sample of that moment may hold load from before it.
	samples, seen := e.after(at.Add(history.SampleWidth), at.Add(downHorizon))
	for i := range samples {
		s := &samples[i]
		if e.sizer.size(s, recommend.ToAdd).Nodes().Or(0) > a.To || e.strain(s).past != "" && s.StrainedSize >= a.To {
			return Premature, fmt.Sprintf("%s later, load needed more than %s", span(s.Start.Sub(at)), nodes(a.To))
		}
	}
	switch {
	case seen:
		return Right, nodes(a.To) + " carried the next day's load"
	case e.to.Sub(at) < downHorizon:
		return Untested, nodes(a.To) + " would have been enough so far"
	}
	return Untested, "too little of the next day was seen"
}

// after returns the samples of a stretch, and whether nearly all of it was in sight.
func (e *evidence) after(from, to time.Time) (samples []history.Sample, seen bool) {
	samples = history.Between(e.recorded.Samples, from, to)
	var sight time.Duration
	for i := range samples {
		sight += history.SampleWidth - unvouched(&samples[i], history.SampleWidth)
	}
	return samples, !to.After(e.to) && float64(sight) >= (1-mostInGaps)*float64(to.Sub(from))
}

// ratio is 0 when either is unknown.
func ratio(load, limit poller.Optional[uint64]) float64 {
	if limit.Or(0) == 0 {
		return 0
	}
	return float64(load.Or(0)) / float64(limit.Or(0))
}
