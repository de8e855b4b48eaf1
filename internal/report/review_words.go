package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// This file has the phrases that the review's sentences are made of.

// money puts a symbol before the amount, and a code such as EUR after it.
func money(amount float64, currency poller.Optional[string]) string {
	figure, unit := humanize.FormatFloat("#,###.##", math.Abs(amount)), currency.Or("")
	if last, _ := utf8.DecodeLastRuneInString(unit); unicode.IsLetter(last) {
		return figure + " " + unit
	}
	return unit + figure
}

func signedMoney(amount float64, currency poller.Optional[string]) string {
	switch {
	case amount > 0:
		return "+" + money(amount, currency)
	case amount < 0:
		return "-" + money(amount, currency)
	}
	return "no change"
}

// monthlyChange is what a fleet's decision, or its answer, does to the bill. It is empty if that is unknown.
func monthlyChange(f *review.Fleet) string {
	return ifKnown(f.CostChange(), func(change float64) string { return signedMoney(change, f.Currency) + " a month" })
}

// aside puts words in brackets, unless there are none.
func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

func inMinutes(n float64) string {
	if n == 0 {
		return "none"
	}
	return words.Duration(time.Duration(n * float64(time.Minute)))
}

// spoken turns a code such as partly_followed into words.
func spoken[Code ~string](code Code) string { return strings.ReplaceAll(string(code), "_", " ") }

// sizeRange gives the sizes of a schedule, as in "3 to 9".
func sizeRange(week calendar.Week) string {
	least, most := week[0].Size, week[0].Size
	for _, step := range week {
		least, most = min(least, step.Size), max(most, step.Size)
	}
	if least == most {
		return words.Nodes(most)
	}
	return fmt.Sprintf("%d to %d", least, most)
}

// scored gives a replay's score as it follows the name of a strategy.
func scored(s *replay.Score) string {
	return fmt.Sprintf("used %.1f nodes on average, with %s and %s a week", s.MeanNodes,
		words.Counted(int(math.Round(s.Asks)), "approval"), words.Counted(int(math.Round(s.OverloadedMinutes)), "overloaded minute"))
}

// strainInWords returns a strain as it follows "the fleet".
func strainInWords(strain review.Strain) string {
	return map[review.Strain]string{review.Shed: "shed cells", review.Queued: "kept cells waiting", review.Slow: "missed its latency target"}[strain]
}

// doubtInWords returns a doubt as it follows "because of".
func doubtInWords(doubt recommend.Doubt) string {
	return cmp.Or(map[recommend.Doubt]string{
		recommend.DoubtNoData:         "silence from every node",
		recommend.DoubtIncompleteData: "missing data",
		recommend.DoubtLimitsUnknown:  "unknown limits",
		recommend.DoubtNoHeadroom:     "a node that is short of memory",
		recommend.DoubtChurn:          "cells that come and go too fast to count",
		recommend.DoubtShedding:       "shedding",
		recommend.DoubtQueueing:       "cells waiting for room",
		recommend.DoubtRollout:        "a rollout",
		recommend.DoubtNotReady:       "nodes that are not ready",
		recommend.DoubtRestart:        "a node's restart",
		recommend.DoubtMembersChanged: "a node joining or leaving",
		recommend.DoubtDrainUnsafe:    "WebSocket cells that no other node could take",
		recommend.DoubtWouldNotFit:    "CPU, latency or open files that would not fit on fewer nodes",
		recommend.DoubtHiddenLoad:     "load that a recent restart or removal may be hiding",
	}[doubt], faultInWords(recommend.Code(doubt)))
}

// faultInWords returns a finding as it follows "fix" or "because of". A later release may have recorded one that has no words here.
func faultInWords(code recommend.Code) string {
	return cmp.Or(map[recommend.Code]string{
		"node_unreachable":       "a node that does not answer",
		"crash_looping":          "a node that keeps crashing",
		"nodes_will_not_help":    "an overload that more nodes will not help",
		"signal_unreadable":      "a signal that cannot be read",
		"not_scalable":           "a node that cannot share its cells",
		"idle_eviction_off":      "nodes that never evict idle cells",
		"join_blocked":           "a lack of memory that keeps new nodes unready",
		"hot_node":               "a node that is much fuller than the rest",
		"cache_thrashing":        "a node that keeps evicting cells that it needs",
		"memory_growth":          "a node whose memory keeps growing",
		"page_cache_pressure":    "page cache that fills a node's memory",
		"cap_exceeds_memory":     "a cell cap that is too high for the memory",
		"threshold_too_high":     "a memory threshold or target that is too high",
		"threshold_not_in_force": "a memory threshold that celld is not using",
		"descriptors_low":        "a node that is running out of open files",
		"drain_unsafe":           "WebSocket cells that no other node could take",
		"grace_period_short":     "a grace period that is too short for a drain",
		"autoscaler_missing":     "a missing autoscaler",
		"autoscaler_paused":      "a paused autoscaler",
		"feeds_autoscaler":       "an autoscaler that reads this exporter's metrics",
		"replicas_ignored":       "a replica count that the autoscaler overrides",
		"limits_unknown":         "unknown limits",
		"idle_eviction_unknown":  "an unknown setting for idle eviction",
		"single_node":            "the lack of a second node",
		"cap_wastes_memory":      "a cell cap that leaves memory unused",
	}[code], "the finding "+string(code))
}
