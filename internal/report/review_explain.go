package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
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
	if f.Planning != nil {
		explainPlanning(f)
	}
	f.Headline, f.Reason = decisionHeadline(f), strings.TrimSpace(decisionWhy(f)+" "+words.Sentences(decisionRemarks(f)...))
	explainHindsight(f.Recommendations)
	switch {
	case f.WhatIf != nil:
		explainAnswer(f, r.WhatIf)
	case f.Decision == review.ApproveSchedule || f.Decision == review.ChangeStrategy:
		f.Steps = []fleet.Step{r.offerStep(f)}
	case f.Decision == review.Fix && len(f.Steps) == 0:
		f.Steps = []fleet.Step{{Text: "See the fleet's page, or celld-exporter status, for what live advice has seen."}}
	}
}

func decisionHeadline(f *review.Fleet) string {
	g, size := &f.Grounds, f.Approve.Or(f.Current)
	var headline string
	switch f.Decision {
	case review.Grow:
		headline = fmt.Sprintf("Add %s%s: %d → %d", words.Nodes(size-f.Current), whenToAdd(f), f.Current, size)
		if g.Maximum.Size > 0 {
			headline += fmt.Sprintf(", and raise the maximum to %d", g.Maximum.Size)
		}
	case review.RaiseMaximum:
		headline = fmt.Sprintf("Raise the maximum%s: %d → %s", whenToAdd(f), f.Recorded.Profile.Settings.MaxReplicas, words.Nodes(g.Maximum.Size))
	case review.Shrink:
		headline = fmt.Sprintf("Remove %s%s: %d → %d", words.Nodes(f.Current-size), words.Agreeing(f.Current-size, "", ", one at a time"), f.Current, size)
	case review.ApproveSchedule:
		if g.Schedule != nil {
			return "Approve a new schedule" + aside(sizeRange(f.Schedule.Steps))
		}
		return "Approve a schedule" + aside(sizeRange(f.Schedule.Steps))
	case review.ChangeStrategy:
		return "Switch to the planned strategy"
	case review.Fix:
		return troubleHeadline(f)
	case review.Unknown:
		return "No decision: " + lackInWords(g.Need.Cause)
	default:
		return "Keep " + keptInWords(f)
	}
	if len(g.Faults) > 0 {
		headline += "; also fix " + faultsInWords(f)
	}
	return headline
}

func whenToAdd(f *review.Fleet) string {
	switch {
	case f.Recorded.Live.Reason == recommend.ReasonCooldown:
		return " once the last change settles"
	case f.Urgent:
		return " now"
	}
	return ""
}

// keptInWords returns a fleet's size as it follows "keep".
func keptInWords(f *review.Fleet) string {
	switch g := &f.Grounds; {
	case g.Schedule != nil:
		return "the schedule" + aside(sizeRange(g.Schedule))
	case g.Need.Cause == review.OnPlan:
		return "to the plan" + aside(words.Nodes(f.Current)+" now")
	case g.Ahead.Size > 0:
		return fmt.Sprintf("%s until %s, when the calendar calls for %d", words.Nodes(f.Current), Moment(g.Ahead.From.In(f.LastSeen.Location())), g.Ahead.Size)
	case g.Need.Cause.IsDoubt() || f.Declined != nil:
		return words.Nodes(f.Current) + " for now"
	}
	return words.Nodes(f.Current)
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
	case len(g.Faults) > 0 && isAboutEviction(g.Faults[0].Code):
		return "Turn on idle eviction"
	case len(g.Faults) > 0:
		return "Fix " + faultsInWords(f)
	case live.SizeUnknown:
		return "Fix the list of nodes"
	case f.Urgent:
		return "Watch the fleet: it is overloaded"
	}
	return "Clear the way for the nodes that the fleet needs"
}

func isAboutEviction(code recommend.Code) bool {
	return code == "idle_eviction_off" || code == "idle_eviction_unknown"
}

func faultsInWords(f *review.Fleet) string {
	faults := f.Grounds.Faults
	if len(faults) > 1 {
		return fmt.Sprintf("%d faults, starting with %s", len(faults), faultInWords(faults[0].Code))
	}
	return faultInWords(faults[0].Code)
}

// lackInWords says in a few words why there is nothing to decide from.
func lackInWords(cause review.Cause) string {
	return cmp.Or(map[review.Cause]string{
		review.LittleHistory: "there is too little history",
		review.NoLimits:      "the nodes' limits are unknown",
		review.NodesTooSmall: "no number of such nodes would do",
		review.SizeUnknown:   "the fleet's size is unknown",
		review.NoNodes:       "the fleet has no nodes",
		review.Unpolled:      "the fleet is not being polled",
		review.Removed:       "the fleet is no longer watched",
	}[cause], "the schedule may not fit, and no new one is offered")
}

// decisionWhy gives the grounds for a decision in as few sentences as will do, and then the evidence of any fault.
func decisionWhy(f *review.Fleet) string {
	why := words.Sentences(decisionGrounds(f)...)
	if faults := f.Grounds.Faults; len(faults) > 0 && f.NeedsDecision() {
		why += " " + strings.TrimSuffix(faults[0].Detail, ".") + "."
	}
	return strings.TrimSpace(why)
}

func decisionGrounds(f *review.Fleet) []string {
	g := &f.Grounds
	switch {
	case f.Decision == review.ApproveSchedule:
		return []string{f.Schedule.Summary}
	case f.Decision == review.ChangeStrategy:
		return []string{plannedPrice(f)}
	case f.Decision == review.Unknown && g.Need.Cause == review.OnSchedule:
		return []string{f.Schedule.Summary, "the schedule stays in force, and live advice asks for nodes if it falls short"}
	case f.Decision == review.Fix && len(g.Faults) > 0:
		return nil
	case f.Decision == review.Fix && f.Urgent && f.Declined != nil:
		return []string{declinedInWords(f)}
	case f.Decision == review.Fix && f.Urgent && g.Need.Cause != review.NodesWillNotHelp:
		return []string{"users are being harmed, and live advice asks for no nodes yet"}
	case f.Decision == review.RaiseMaximum:
		return []string{needInWords(f, g.Maximum, g.Peak)}
	}
	why := []string{needInWords(f, g.Need, g.Peak)}
	if g.Maximum.Size > 0 && g.Maximum != g.Need {
		why = append(why, needInWords(f, g.Maximum, g.Peak))
	}
	if f.Decision == review.Shrink && g.New {
		why = append(why, historyInWords(f)+", so check that it includes the busiest day")
	}
	return why
}

func historyInWords(f *review.Fleet) string {
	return "there is only " + words.Duration(f.Grounds.Seen) + " of history to size by"
}

// needInWords says why a fleet needs a size.
func needInWords(f *review.Fleet, need review.Need, peak *review.PeakSizing) string {
	nodes := words.Nodes(need.Size)
	switch need.Cause {
	case review.PeakLoad:
		return fmt.Sprintf("%s needs %s, %s", peakInWords(peak), nodes, targetInWords(f, peak))
	case review.Margin:
		room := cmp.Or(map[review.Measure]string{
			review.CPU: "room for the peak of CPU use", review.Descriptors: "room for the peak of open files and sockets",
			review.Drain: "one node able to take over another's WebSocket cells",
		}[peak.AfterRemovalBy], "room to spare below the target")
		return fmt.Sprintf("%s needs %s, since a removal must leave %s", peakInWords(peak), nodes, room)
	case review.Minimum:
		return "the minimum is " + nodes
	case review.LastWeek:
		return "the period is under a week, and the whole week's peak needs " + nodes
	case review.Strained:
		return fmt.Sprintf("the fleet needs %s, because it %s on %s", nodes, strainInWords(need.Strain), Moment(need.At))
	case review.Calendar:
		return floorInWords(f, need)
	case review.LiveAdvice:
		if advice := f.Grounds.Advice; advice != nil && advice.To == need.Size {
			return fmt.Sprintf("live advice asks for %s. %s", nodes, advice.Summary)
		}
		if f.Urgent {
			return "the fleet is overloaded, and live advice would ask for " + nodes + " if it could"
		}
		return "live advice would ask for " + nodes + " if it could"
	case review.DoubtNow:
		return "no removal is safe now, because of " + doubtInWords(need.Doubt)
	case review.Gap:
		return fmt.Sprintf("history cannot rule out a higher peak: for %s from %s, the load was in doubt because of %s", words.Duration(need.For), Moment(need.At), doubtInWords(need.Doubt))
	case review.Gaps:
		return fmt.Sprintf("history cannot rule out a higher peak: for %s in all, the load was in doubt, mostly because of %s", words.Duration(need.For), doubtInWords(need.Doubt))
	case review.ShortOfMemory:
		return fmt.Sprintf("a node ran short of memory on %s, and no memory threshold is known to size by", Moment(need.At))
	case review.UnderADay:
		return historyInWords(f) + ". It calls for no more nodes, and a removal waits for a whole day of it"
	case review.OnSchedule:
		return "the fleet follows a schedule, so its size changes through the week"
	case review.OnPlan:
		return "the fleet is planned, so live advice asks for the peak's nodes when they are due"
	case review.NoEviction:
		return "idle eviction is not known to be on, so resident cells and memory say nothing of demand"
	case review.NodesWillNotHelp:
		return "live advice has found that more nodes do not help, so the review asks for none"
	case review.LittleHistory:
		if f.Observed == 0 {
			return "no node answered in the period"
		}
		return "nodes answered for only " + words.Duration(f.Observed) + " of the period, so the peak may have been missed"
	case review.NoLimits:
		return "no cell cap or memory threshold is known, so load cannot be turned into nodes. Give each node's memory, as --memory or resources.memory"
	case review.SizeUnknown:
		return "the list of the fleet's nodes could not be read in full. Check its target file or DNS name"
	case review.NoNodes:
		return "no node is listed now"
	case review.Unpolled:
		return fmt.Sprintf("the fleet was last polled on %s. Check that the exporter is running", Moment(f.LastSeen))
	case review.Removed:
		return fmt.Sprintf("the exporter stopped watching it on %s. If that is a mistake, put it back in the configuration", Moment(f.LastSeen))
	}
	return ""
}

func peakInWords(p *review.PeakSizing) string {
	load := "CPU use"
	switch p.By {
	case review.Cells:
		load = Count(p.Load.Cells) + " cells"
	case review.Memory:
		load = Bytes(p.Load.MemoryBytes) + " of memory"
	}
	return fmt.Sprintf("the peak of %s on %s", load, Moment(p.At))
}

func targetInWords(f *review.Fleet, p *review.PeakSizing) string {
	target := fmt.Sprintf("at the %d%% target", p.Targets.CPU)
	switch {
	case f.Grounds.Schedule != nil && f.WhatIf == nil:
		return "even under a schedule"
	case p.By == review.Cells:
		target = fmt.Sprintf("at %d%% of the cap of %s", p.Targets.Cells, Count(p.Capacity.Cells))
	case p.By == review.Memory:
		target = fmt.Sprintf("at %d%% of the threshold of %s", p.Targets.Memory, Bytes(p.Capacity.MemoryBytes))
		if p.Load.BaselineBytes > 0 {
			target += fmt.Sprintf(", of which each node uses %s for itself", words.Bytes(p.Load.BaselineBytes))
		}
	}
	if p.Capacity.Routers > 0 {
		target += ", counting " + words.Counted(p.Capacity.Routers, "router")
	}
	return target
}

func floorInWords(f *review.Fleet, need review.Need) string {
	floor, entry, zone := need.Floor, need.Floor.Entry, f.LastSeen.Location()
	var hours string
	if floor.From.After(f.LastSeen) {
		hours += " from " + Moment(floor.From.In(zone))
	}
	if !floor.Until.IsZero() {
		hours += " until " + Moment(floor.Until.In(zone))
	}
	switch {
	case entry.IsStep():
		hours = " on " + entry.When()
	case floor.Size == 0:
		return fmt.Sprintf("the calendar expects %s%s%s, and no limit or load is known to size that by", entry.Floor(), hours, entry.Aside())
	case floor.Guessed:
		hours += fmt.Sprintf(", for %g times the highest load seen", entry.Load)
	case entry.Load > 0:
		hours += ", for " + entry.Floor()
	}
	return fmt.Sprintf("the calendar calls for %s%s%s", words.Nodes(floor.Size), hours, entry.Aside())
}

// decisionRemarks are what a reader of the whole review should also know. Above all, they explain any other size that status or an alert gives.
func decisionRemarks(f *review.Fleet) (remarks []string) {
	g, size := &f.Grounds, f.Approve.Or(f.Current)
	if f.Decision == review.Unknown {
		return nil
	}
	if f.Decision == review.Fix && len(g.Faults) > 0 && g.Need.Cause != review.NodesWillNotHelp {
		remarks = append(remarks, needInWords(f, g.Need, g.Peak))
	}
	switch a := g.Advice; {
	case a == nil || a.To == size:
	case a.Action == recommend.ScaleUp:
		remarks = append(remarks, fmt.Sprintf("live advice asks for %d so far, which is for the present load alone", a.To))
	case a.Reason == recommend.ReasonCalendar:
		remarks = append(remarks, fmt.Sprintf("live advice asks for %d, because the schedule's last removal has not happened", a.To))
	case f.Recorded.Profile.Settings.Strategy == recommend.Planned && a.To < size:
		remarks = append(remarks, fmt.Sprintf("live advice asks for %d now, and will ask for nodes again before the peak", a.To))
	case a.To > size:
		remarks = append(remarks, fmt.Sprintf("live advice asks for %d, which is the first step", a.To))
	default:
		remarks = append(remarks, fmt.Sprintf("live advice says that %d would do for the present load, but that may not last through the next peak", a.To))
	}
	if f.StandingAtMost && g.Need.Cause <= review.Margin {
		remarks = append(remarks, "if idle eviction is off, fewer nodes may do")
	}
	return append(remarks, otherNodesInWords(g.OtherNodes))
}

func otherNodesInWords(other *review.OtherNodes) string {
	if other == nil {
		return ""
	}
	size := map[float64]string{0.5: "half", 2: "twice", 4: "four times", 8: "eight times"}[other.Factor]
	if other.Saving == 0 {
		return fmt.Sprintf("%s of %s the size would carry the peak within the maximum", words.Nodes(other.Nodes), size)
	}
	return fmt.Sprintf("%s of %s the size would carry the peak for about %s less", words.Nodes(other.Nodes), size, words.Percent(other.Saving))
}

// declinedInWords says what was declined, for how long, and why.
func declinedInWords(f *review.Fleet) string {
	d := f.Declined
	what := map[review.Decision]string{
		review.Grow: "growth to " + words.Nodes(d.Size.Or(0)), review.Shrink: "shrinking to " + words.Nodes(d.Size.Or(0)),
		review.ApproveSchedule: "a schedule", review.ChangeStrategy: "the planned strategy",
	}[d.Decision]
	return what + " is declined" + ifKnown(d.Until, func(t time.Time) string { return " until " + t.Format("Mon 2 Jan 2006") }) + aside(d.Note)
}

// declineEntry returns the calendar entry that says no to a fleet's decision, or "" if none can.
func (r *Review) declineEntry(f *review.Fleet) string {
	const declineFor = 4 * reviewWeek
	var key string
	switch f.Decision {
	case review.Grow, review.RaiseMaximum:
		key = "atMost"
	case review.Shrink, review.ApproveSchedule, review.ChangeStrategy:
		key = "nodes"
	}
	size := f.Current
	if f.Grounds.Schedule != nil {
		// A ceiling below a schedule's own peak would decline the schedule too.
		for _, step := range f.Grounds.Schedule {
			size = max(size, step.Size)
		}
		if maximum := f.Recorded.Profile.Settings.MaxReplicas; f.Decision == review.RaiseMaximum {
			size = maximum
		} else if key == "nodes" || f.Approve.Or(0) <= size {
			return ""
		}
	}
	if key == "" {
		return ""
	}
	return fmt.Sprintf("- {until: %s, %s: %d, note: your reason}", r.To.Add(declineFor).Format(time.DateOnly), key, size)
}

func scheduleSummary(f *review.Fleet) string {
	s := f.Schedule
	var tested string
	if s.BackTest != nil {
		tested = fmt.Sprintf("tested on the last %s, a schedule %s", words.Duration(time.Duration(s.BackTestWeeks)*reviewWeek), scored(s.BackTest))
	}
	switch {
	case s.Kept:
		return fmt.Sprintf("The schedule in force still serves, with %.1f nodes on average.", s.Steps.MeanSize())
	case s.Offered && f.Grounds.Schedule != nil:
		return words.Sentences("the schedule in force no longer fits the load", tested)
	case s.Offered:
		return words.Sentences(tested + savingInWords(f, s.Saving, s.CostChangePerMonth))
	case s.BackTest != nil && s.Saving.Or(0) > 0:
		tested += savingInWords(f, s.Saving, s.CostChangePerMonth)
	}
	return words.Sentences("no new schedule is offered, because "+cmp.Or(map[review.Refusal]string{
		review.NoStandingSize: "the fleet has no standing size to compare one with",
		review.OverMaximum:    "the peak needs more nodes than the maximum",
		review.RemovalInDoubt: "a schedule removes nodes, and a removal is in doubt",
		review.GrowthFirst:    "live advice asks for more nodes, which comes first",
		review.Irregular:      "the load is too irregular",
		review.SmallSaving:    "it would save too little",
	}[s.Refusal], s.Obstacle, "it could not be tested"), tested)
}

// savingInWords ends a sentence about a score. It is empty if nothing would be saved, or the fleet does not keep one size.
func savingInWords(f *review.Fleet, share, costChange poller.Optional[float64]) string {
	if share.Or(0) <= 0 || f.Grounds.Schedule != nil {
		return ""
	}
	return fmt.Sprintf(". That is %s less than a fixed %d", words.Percent(share.Or(0)), f.StandingSize.Or(0)) +
		ifKnown(costChange, func(change float64) string { return ", or " + money(change, f.Currency) + " a month" })
}

// plannedPrice says how the planned strategy did on a fleet's past, and what that saves. It is empty if it was not tried.
func plannedPrice(f *review.Fleet) string {
	p := f.Planning
	if p == nil || p.Planned == nil {
		return ""
	}
	return fmt.Sprintf("replayed on the last %s, the planned strategy %s", words.Duration(p.Outlook.Replayed), scored(p.Planned)) + savingInWords(f, p.Saving, p.CostChangePerMonth)
}

func explainPlanning(f *review.Fleet) {
	p := f.Planning
	switch {
	case p.Outlook.Doubt != "":
		p.Summary = "There is no plan, because " + p.Outlook.Doubt + "."
	case p.Outlook.Flat:
		p.Summary = "The load varies too little for a plan to save nodes."
	case p.Planned == nil:
		p.Summary = "The planned strategy has not been replayed on this fleet."
	default:
		p.Summary = words.Sentences(plannedPrice(f), "the reactive one "+scored(p.Reactive))
	}
	for i := range p.Changes {
		if c := &p.Changes[i]; c.Floor != nil {
			c.Expected = c.Floor.Floor() + " in the calendar" + c.Floor.Aside()
		} else {
			c.Expected = "up to " + p.Outlook.Unit.Describe(c.Demand)
		}
	}
}

// offerStep is the way to take up a fleet's offer. Its command reads the same history as the review did.
func (r *Review) offerStep(f *review.Fleet) fleet.Step {
	if f.Offer.Strategy == recommend.Planned {
		return fleet.Step{Text: "Set strategy: planned for this fleet in the configuration. Live advice then asks for each change ahead of time."}
	}
	command := []string{"celld-exporter", "manifest", "schedule", "--fleet=" + f.Name}
	text := "Print the schedule, and add it to the configuration. The exporter never acts, so a scheduler of your own, such as cron, must carry it out."
	if f.Recorded.Profile.Owner.Resource != "" {
		command = append(command, "--namespace="+f.Namespace)
		text = "Print the schedule, and apply it. KEDA carries it out. Add the --prometheus-url that KEDA reads, unless the daemon knows it."
	}
	for _, source := range f.Recorded.Sources {
		if r.options.FlagOf == nil {
			break
		}
		flag := r.options.FlagOf(source)
		if flag == "" {
			return fleet.Step{Text: "Printing a schedule needs a daemon's history, and this review read only Prometheus. " +
				"Start the daemon with --prometheus-url and --history.backfill=28d. Then review it with --server for the command."}
		}
		command = append(command, flag)
	}
	return fleet.Step{Text: text, Command: poller.Known(shellescape.QuoteCommand(command))}
}

func explainHindsight(all []review.Recommendation) {
	for i := range all {
		r, h := &all[i], &all[i].Hindsight
		switch h.Sequel {
		case review.Unseen:
			h.Detail = "too little is known of what followed"
		case review.ShedMeanwhile:
			h.Detail = "nodes shed for " + inMinutes(h.SheddingMinutes) + " meanwhile"
		case review.QueuedMeanwhile:
			h.Detail = "cells queued for " + inMinutes(h.QueueingMinutes) + " meanwhile"
		case review.CalledFor:
			h.Detail = "the " + strings.TrimPrefix(spoken(r.Reason), "below ") + " called for it"
		case review.StrainedLater:
			h.Detail = "the fleet was short of room soon after"
		case review.Filled:
			h.Detail = fmt.Sprintf("load reached %s of %s", words.Percent(h.Fill), words.Nodes(r.Current))
		case review.Outgrown:
			h.Detail = fmt.Sprintf("%s later, load needed more than %s", words.Duration(h.After), words.Nodes(r.Recommended))
		case review.Sufficed:
			h.Detail = words.Nodes(r.Recommended) + " carried the load that followed"
		}
		if h.Verdict == review.Untested && h.Sequel != review.Unseen {
			h.Detail = "so far, " + h.Detail
		}
	}
}
