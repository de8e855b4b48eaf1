package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// explain fills in every field of a fleet's review that holds words.
func (r *Review) explain(f *review.Fleet) {
	if f.Schedule != nil {
		f.Schedule.Summary = scheduleSummary(f)
	}
	if p, o := f.Planning, f.Grounds.Outlook; p != nil {
		untried := "the planned strategy was not tried, because " + cmp.Or(o.Untested, "history is too short")
		p.Summary = words.Sentences(cmp.Or(trial(f, "the planned strategy", o.Replayed, p.Planned), untried))
	}
	f.Headline, f.Reason = headline(f), strings.TrimSpace(why(f)+" "+remarks(f))
	explainHindsight(f.Recommendations)
	switch {
	case f.WhatIf != nil:
		explainAnswer(f, r.WhatIf)
	case f.Decision.IsOffer():
		f.Steps = []fleet.Step{r.offerStep(f)}
	case f.Decision == review.Fix && len(f.Steps) == 0:
		f.Steps = []fleet.Step{{Text: "See the fleet's page, or celld-exporter status, for what live advice has seen."}}
	}
}

// fleetTitle tells a fleet from any namesake in another cluster.
func fleetTitle(f *review.Fleet) string { return f.ID().String() + aside(f.Cluster.Or("")) }

// local writes a time in the review's zone.
func local(f *review.Fleet, t time.Time) string { return Moment(t.In(f.LastSeen.Location())) }

func headline(f *review.Fleet) string {
	g, size := &f.Grounds, f.Approve.Or(f.Current)
	when := onlyIf(f.Urgent, " now")
	if f.Recorded.Live.Reason == recommend.ReasonCooldown {
		when = " once the last change settles"
	}
	also := onlyIf(len(g.Faults) > 0, "; also fix "+faultsInWords(g.Faults))
	switch f.Decision {
	case review.Grow:
		also = onlyIf(g.Maximum.Size > 0, fmt.Sprintf(", and raise the maximum to %d", g.Maximum.Size)) + also
		return fmt.Sprintf("Add %s%s: %d → %d", words.Nodes(size-f.Current), when, f.Current, size) + also
	case review.RaiseMaximum:
		return fmt.Sprintf("Raise the maximum%s: %d → %s", when, f.Recorded.Profile.Settings.MaxReplicas, words.Nodes(g.Maximum.Size)) + also
	case review.Shrink:
		return fmt.Sprintf("Remove %s%s: %d → %d", words.Nodes(f.Current-size), onlyIf(f.Current-size > 1, ", one at a time"), f.Current, size) + also
	case review.ApproveSchedule:
		return "Approve a " + onlyIf(g.Schedule != nil, "new ") + "schedule of " + sizeRange(f.Schedule.Steps) + " nodes"
	case review.ChangeStrategy:
		return "Switch to the planned strategy"
	case review.Fix:
		return troubleHeadline(f)
	case review.Unknown:
		return "No decision"
	}
	return "Keep " + keptInWords(f)
}

// keptInWords returns a fleet's size as it follows "keep".
func keptInWords(f *review.Fleet) string {
	g := &f.Grounds
	kept := words.Nodes(f.Current) + onlyIf(g.Need.Cause.IsDoubt() || f.Declined != nil, " for now")
	if g.Schedule != nil {
		kept = "the schedule" + aside(sizeRange(g.Schedule))
	} else if g.Need.Cause == review.OnPlan {
		kept = "to the plan"
	}
	kept += onlyIf(g.Need.Cause == review.UnderADay, ", on "+words.Duration(g.Seen)+" of history")
	return kept + onlyIf(g.Ahead.Size > 0, fmt.Sprintf("; the calendar calls for %d from %s", g.Ahead.Size, local(f, g.Ahead.From)))
}

// sizeRange gives the sizes of a schedule, as in "3 to 9".
func sizeRange(week calendar.Week) string {
	bySize := func(a, b calendar.Step) int { return a.Size - b.Size }
	least, most := slices.MinFunc(week, bySize).Size, slices.MaxFunc(week, bySize).Size
	return onlyIf(least < most, fmt.Sprint(least, " to ")) + fmt.Sprint(most)
}

// troubleHeadline is for a fleet that needs a person, and no change of size.
func troubleHeadline(f *review.Fleet) string {
	switch g, live := &f.Grounds, &f.Recorded.Live; {
	case g.Need.Cause == review.NodesWillNotHelp:
		return "Fix the cause of the overload: more nodes will not help"
	case live.Reason == recommend.ReasonNoData:
		return "Find out why no node answers"
	case f.Urgent && f.Declined != nil && f.Declined.Decision == review.Grow:
		return "Lift the calendar's ceiling: the fleet is overloaded"
	case len(g.Faults) > 0 && review.IsAboutEviction(g.Faults[0].Code):
		return "Turn on idle eviction"
	case len(g.Faults) > 0:
		return "Fix " + faultsInWords(g.Faults)
	case live.SizeUnknown:
		return "Fix the list of nodes"
	case f.Urgent:
		return "Watch the fleet: it is overloaded"
	}
	return "Clear the way for the nodes that the fleet needs"
}

// faultsInWords names findings as they follow "fix".
func faultsInWords(faults []recommend.Finding) string {
	return listed(faults, func(fault recommend.Finding) string { return fault.Code.Fault() })
}

// why gives the grounds for a decision in as few sentences as will do.
func why(f *review.Fleet) string {
	g := &f.Grounds
	var grounds string
	switch {
	case f.Decision.IsOffer():
		grounds = offerSummary(f)
	case f.Decision == review.Unknown && g.Need.Cause == review.OnSchedule:
		grounds = "the schedule may no longer fit. " + f.Schedule.Summary
	case f.Decision == review.Fix && len(g.Faults) > 0:
		return g.Faults[0].Detail
	case f.Decision == review.Fix && f.Urgent && g.Need.Cause != review.NodesWillNotHelp:
		grounds = "users are being harmed, and live advice asks for no nodes"
	case f.Decision == review.RaiseMaximum:
		grounds = needInWords(f, g.Maximum)
	default:
		grounds = words.Sentences(needInWords(f, g.Need), onlyIf(g.Maximum.Size > g.Need.Size, needInWords(f, g.Maximum)))
	}
	young := "that rests on " + words.Duration(g.Seen) + " of history, which may lack the busiest day"
	var fault string
	if f.NeedsDecision() && len(g.Faults) > 0 {
		fault = g.Faults[0].Detail
	}
	return words.Sentences(grounds, onlyIf(g.New && g.Need.Peak != nil, young), fault)
}

// needInWords says why a fleet needs a size.
func needInWords(f *review.Fleet, need review.Need) string {
	const higherPeak = "a higher peak cannot be ruled out: the load was unseen or in doubt for "
	nodes := words.Nodes(need.Size)
	switch advice := f.Grounds.Advice; {
	case need.Peak != nil:
		return peakInWords(f, need)
	case need.Cause == review.Calendar:
		return need.Floor.Explain(f.Recorded.Profile.Calendar(), f.Recorded.Settings().Strategy, f.Current, f.LastSeen).Detail
	case need.Cause == review.LiveAdvice && advice != nil && advice.To == need.Size:
		return advice.Summary
	case need.Cause == review.LittleHistory && f.Observed == 0:
		return "no node answered in the period"
	}
	return map[review.Cause]string{
		review.Minimum:          "the minimum is " + nodes,
		review.LastWeek:         "the period is under a week, and the whole week's peak needs " + nodes,
		review.Overloaded:       "the fleet needs " + nodes + ", because it was overloaded on " + local(f, need.At),
		review.LiveAdvice:       onlyIf(f.Urgent, "the fleet is overloaded, and ") + "live advice would ask for " + nodes + " if it could",
		review.DoubtNow:         "no removal is safe while live advice has a doubt" + aside(spoken(need.Doubt)),
		review.Gap:              higherPeak + words.Duration(need.For) + " from " + local(f, need.At),
		review.Gaps:             higherPeak + words.Duration(need.For) + " in all",
		review.ShortOfMemory:    "a node ran short of memory on " + local(f, need.At) + ", and no memory threshold is known to size by",
		review.UnderADay:        "the load so far needs no more nodes, and a removal waits for a whole day of history",
		review.OnSchedule:       "the fleet follows a schedule, so its size changes through the week",
		review.OnPlan:           "the fleet is planned, so live advice asks for each change when it is due",
		review.NoEviction:       "idle eviction is not known to be on, so resident cells and memory say nothing of demand",
		review.NodesWillNotHelp: "live advice has found that more nodes do not help, so the review asks for none",
		review.LittleHistory:    "nodes answered for only " + words.Duration(f.Observed) + " of the period, so the peak may have been missed",
		review.NoLimits:         "no cell cap or memory threshold is known to size by. Give each node's memory, as --memory or resources.memory",
		review.NodesTooSmall:    "a node would shed with no cells at all",
		review.SizeUnknown:      "the list of the fleet's nodes could not be read in full. Check its target file or DNS name",
		review.NoNodes:          "no node is listed now",
		review.Unpolled:         "the last poll was on " + Moment(f.LastSeen) + ". Check that the exporter is running",
		review.Removed:          "it is no longer watched, since " + Moment(f.LastSeen),
	}[need.Cause]
}

func peakInWords(f *review.Fleet, need review.Need) string {
	p := need.Peak
	load, target := "WebSocket cells", fmt.Sprintf("at the %d%% target", p.Targets.CPU)
	switch p.Sizing.Nodes().Or(0) {
	case p.Sizing.Cells:
		load, target = Count(p.Load.Cells)+" cells", fmt.Sprintf("at %d%% of the cap of %s", p.Targets.Cells, Count(p.Capacity.Cells))
	case p.Sizing.Memory:
		load, target = Bytes(p.Load.MemoryBytes)+" of memory", fmt.Sprintf("at %d%% of the threshold of %s", p.Targets.Memory, Bytes(p.Capacity.MemoryBytes))
		target += onlyIf(p.Load.BaselineBytes > 0, ", of which each node uses "+words.Bytes(p.Load.BaselineBytes)+" for itself")
	case p.Sizing.CPU:
		load = "CPU use"
	case p.Sizing.Descriptors:
		load = "open files"
	}
	if need.Cause == review.AfterRemoval {
		target = "since a removal must leave room to spare"
	} else if f.Grounds.Schedule != nil && f.WhatIf == nil {
		target = "even under a schedule"
	}
	routers := onlyIf(p.Capacity.Routers > 0, ", counting "+words.Counted(p.Capacity.Routers, "router"))
	return fmt.Sprintf("the peak of %s on %s needs %s, %s%s", load, local(f, p.At), words.Nodes(need.Size), target, routers)
}

const mayBeIdle = "if idle eviction is off, fewer nodes may do"

// remarks are what a reader of the whole review should also know. Above all, they explain any other size that live advice gives.
func remarks(f *review.Fleet) string {
	g, size := &f.Grounds, f.Approve.Or(f.Current)
	var other string
	switch a := g.Advice; {
	case a == nil || a.To == size || f.Decision == review.Unknown:
	case a.Action == recommend.ScaleDown && (g.Need.Cause == review.OnSchedule || g.Need.Cause == review.OnPlan):
		other = fmt.Sprintf("a change to %d is due now, and is on the fleet's page", a.To)
	case a.Action == recommend.ScaleDown && a.To < size:
		other = "live advice offers a removal by the load alone, and that can wait"
	default:
		other = fmt.Sprintf("live advice asks for %d, which is a step on the way", a.To)
	}
	return words.Sentences(other, onlyIf(f.StandingAtMost && g.Need.Peak != nil, mayBeIdle))
}

// declinedInWords says what was declined, for how long, and why. It is empty if nothing was.
func declinedInWords(f *review.Fleet) string {
	d := f.Declined
	if d == nil {
		return ""
	}
	what := map[review.Decision]string{
		review.Grow: "growth to " + words.Nodes(d.Size.Or(0)), review.Shrink: "shrinking to " + words.Nodes(d.Size.Or(0)),
		review.ApproveSchedule: "a schedule", review.ChangeStrategy: "the planned strategy",
	}[d.Decision]
	until := ifKnown(d.Until, func(t time.Time) string { return " until " + t.Format("Mon 2 Jan 2006") })
	return "For " + fleetTitle(f) + ", " + what + " is declined" + until + aside(d.Note) + "."
}

// declineEntry returns the calendar entry that says no to a fleet's decision for four weeks, or "" if none can.
func (r *Review) declineEntry(f *review.Fleet) string {
	key, size := "nodes", f.Current
	for _, step := range f.Grounds.Schedule {
		size = max(size, step.Size) // A ceiling below a schedule's own peak would decline the schedule too.
	}
	switch {
	case f.Decision == review.RaiseMaximum:
		key, size = "atMost", f.Recorded.Profile.Settings.MaxReplicas
	case f.Decision == review.Grow && f.Approve.Or(0) > size:
		key = "atMost"
	case f.Grounds.Schedule != nil, f.Decision != review.Shrink && !f.Decision.IsOffer():
		return ""
	}
	return fmt.Sprintf("- {until: %s, %s: %d, note: your reason}", r.To.Add(4*week).Format(time.DateOnly), key, size)
}

// trial says how a strategy did on a fleet's past, and what that saves. It is empty if it was not tried.
func trial(f *review.Fleet, strategy string, length time.Duration, s *replay.Score) string {
	if s == nil {
		return ""
	}
	text := fmt.Sprintf("over the last %s, %s would have used %.1f nodes on average, with %s and %s a week", words.Duration(length), strategy,
		s.MeanNodes, words.Counted(int(math.Round(s.Asks)), "approval"), words.Counted(int(math.Round(s.OverloadedMinutes)), "overloaded minute"))
	share, costChange := f.Saving(s)
	if f.Grounds.Schedule != nil || share.Or(0) <= 0 {
		return text
	}
	return fmt.Sprintf("%s. That is %s less than a fixed %d", text, words.Percent(share.Or(0)), f.StandingSize.Or(0)) +
		ifKnown(costChange, func(change float64) string { return ", which saves " + money(change, f.Currency) + " a month" })
}

func offerSummary(f *review.Fleet) string {
	if f.Offer.Strategy == recommend.Planned {
		return f.Planning.Summary
	}
	return f.Schedule.Summary
}

func scheduleSummary(f *review.Fleet) string {
	s := f.Schedule
	tested := trial(f, "a schedule", time.Duration(s.BackTestWeeks)*week, s.BackTest)
	switch {
	case s.Kept:
		return fmt.Sprintf("The schedule in force still serves, with %.1f nodes on average.", s.Steps.MeanSize())
	case s.Offered:
		return words.Sentences(onlyIf(f.Grounds.Schedule != nil, "the schedule in force no longer fits the load"), tested)
	}
	return words.Sentences("no new schedule is offered, because "+string(s.Refusal), tested)
}

// offerStep is the way to take up a fleet's offer. Its command reads the same history as the review did.
func (r *Review) offerStep(f *review.Fleet) fleet.Step {
	if f.Offer.Strategy == recommend.Planned {
		return fleet.Step{Text: "Set autoscaling.strategy to planned for this fleet. Live advice then asks for each change ahead of time."}
	}
	command := []string{"celld-exporter", "manifest", "schedule", "--fleet=" + f.Name}
	text := "Print the schedule, and add it to the configuration. A scheduler of your own, such as cron, must carry it out."
	if f.Recorded.Profile.Owner.Resource != "" {
		command = append(command, "--namespace="+f.Namespace)
		text = "Print the schedule, and apply it. KEDA carries it out. Add the --prometheus-url that KEDA reads, unless the daemon knows it."
	}
	if r.options.FlagOf != nil {
		for _, source := range f.Recorded.Sources {
			command = append(command, r.options.FlagOf(source))
		}
	}
	if slices.Contains(command, "") {
		return fleet.Step{Text: "Printing a schedule needs a daemon's history, and this review read only Prometheus. " +
			"Start the daemon with --prometheus-url and --history.backfill=28d. Then review it with --server for the command."}
	}
	return fleet.Step{Text: text, Command: poller.Known(shellescape.QuoteCommand(command))}
}

func explainHindsight(all []review.Recommendation) {
	for i := range all {
		switch r, h := &all[i], &all[i].Hindsight; {
		case h.Verdict == review.Untested:
			h.Detail = "it is too soon to say, or too little was seen"
		case h.Verdict == review.Cautious:
			h.Detail = words.Nodes(r.Current) + " would have coped, over the target"
		case h.Verdict == review.Premature:
			h.Detail = "within a day, the load needed more than " + words.Nodes(r.Recommended)
		case r.Action == recommend.ScaleDown:
			h.Detail = words.Nodes(r.Recommended) + " could carry the next day's load"
		case h.SheddingMinutes > 0:
			h.Detail = "nodes shed for " + inMinutes(h.SheddingMinutes) + " meanwhile"
		default:
			h.Detail = words.Nodes(r.Current) + " would not have been enough"
		}
	}
}
