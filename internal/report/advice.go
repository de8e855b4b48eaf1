package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// AdviceBlocks are what a person who was paged reads: the steps, why, and what goes with the steps.
func (f *LiveFleet) AdviceBlocks() []document.Block {
	if f.Overdue {
		// Its commands are left out, since they are for a fleet that may have changed.
		return paragraphs(document.Plain, "The last advice, of "+Moment(f.PolledAt)+", was: "+f.Advice.Headline)
	}
	return slices.Concat(Steps(f.Advice.Steps), Why(f.Advice, f.Stale), approval(f.Advice))
}

// Steps numbers what a person is to do.
func Steps(steps []fleet.Step) []document.Block { return []document.Block{document.Steps(steps)} }

// Why gives the reason for advice, what blocks it, and any doubt about its list of nodes.
func Why(a *fleet.Advice, stale poller.Optional[string]) []document.Block {
	var obstacle string
	// The summary already tells of a block that is the advice's own reason, and of the maximum.
	if b := a.Blocked; b != nil && string(b.Reason) != string(a.Reason) && (b.Reason != recommend.BlockedAtMaximum || a.Action != recommend.ScaleUp) {
		obstacle = words.Sentences("in the way: " + b.Detail)
	}
	return []document.Block{
		document.Plain.Say(a.Summary), document.Bad.Say(obstacle), document.Warn.Say(ifKnown(stale, staleInWords)), document.Quiet.Say(standingNote(a)),
	}
}

func staleInWords(cause string) string { return "The list of nodes may be out of date: " + cause + "." }

// standingNote says where the weekly review goes further than the advice.
func standingNote(a *fleet.Advice) string {
	switch standing, advised := a.StandingSize.Or(0), a.Recommended.Or(0); {
	case a.SizeVaries, standing == 0, advised == 0, a.Reason == recommend.ReasonDeclined:
	case a.Action == recommend.ScaleUp && standing > advised, a.Action == recommend.ScaleDown && standing < advised:
		return fmt.Sprintf("This is a step toward the standing size, which is %d for the last week's peak.", standing)
	case standing > advised:
		return fmt.Sprintf("The last week's peak needed %s: see the weekly review.", words.Nodes(standing))
	}
	return ""
}

// approval shows what goes with the steps: the patch for Git, and how to undo the resize. It is empty on a hold.
func approval(a *fleet.Advice) []document.Block {
	switch {
	case a.Apply != nil:
		return []document.Block{patchForGit(a.Apply), document.Code{Label: "To undo the resize:", Language: "sh", Text: a.Apply.Undo.Or("")}}
	case a.Action == recommend.Hold, len(a.Steps) > 0 && a.Steps[len(a.Steps)-1].Command.IsKnown():
		return nil
	}
	return paragraphs(document.Quiet, "To get a command for the resize, set the fleet's owner in the configuration.")
}

// patchForGit is empty unless a tool would revert a change made by command.
func patchForGit(change *fleet.Change) document.Code {
	if change == nil || !change.ManagedBy.IsKnown() {
		return document.Code{}
	}
	return document.Code{Label: "The patch for Git, for " + words.Nodes(change.To) + ":", Language: "yaml", Text: change.Patch.Or("")}
}

// Findings lists findings with their remedies. Their commands follow the table, which would wrap them.
func Findings(findings []recommend.Finding) []document.Block {
	table := document.Table{Columns: []string{"Finding", "Severity", "Evidence and remedy"}}
	tones := map[recommend.Severity]document.Tone{recommend.Info: document.Quiet, recommend.Warning: document.Warn, recommend.Critical: document.Bad}
	var commands []document.Block
	for _, finding := range findings {
		code := string(finding.Code)
		commands = append(commands, document.Code{Label: "The command for " + code + ":", Language: "sh", Text: finding.Command.Or("")})
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: code, Link: "./docs/findings#" + code}, tones[finding.Severity].Say(string(finding.Severity)),
			{Text: finding.Detail, More: "Remedy: " + finding.Remedy},
		})
	}
	return append([]document.Block{table}, commands...)
}

// Warnings shows what a reader must know before they trust the rest.
func Warnings(warnings []string) []document.Block { return paragraphs(document.Bad, warnings...) }

// Nodes lists nodes with their load and condition.
func Nodes(nodes []fleet.Node) []document.Block {
	if len(nodes) == 0 {
		return paragraphs(document.Quiet, "No node is listed.")
	}
	table := document.Table{Columns: []string{"Node", "Cells", "Of cap", "Memory", "Of threshold", "Waiting", "Sockets", "State"}, Figures: 6}
	for i := range nodes {
		node := &nodes[i]
		var cells, memory, waiting, sockets poller.Optional[uint64]
		if state := node.State; state != nil {
			cells, memory, waiting, sockets = poller.Known(state.Occupied), state.PressureBytes(), state.CapacityWaiting, state.WebSockets
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: node.Name}, {Text: Count(cells)}, {Text: Share(cells, node.Limits.MaxResidentCells, 1)},
			{Text: Bytes(memory)}, {Text: Share(memory, node.Limits.Threshold(), 1)},
			{Text: Count(waiting)}, {Text: Count(sockets)}, nodeState(node),
		})
	}
	return []document.Block{table}
}

// shedding puts celld's reason in words, where it is one that we know.
func shedding(reason string) string {
	known := map[string]string{"memory": "memory is full", "rss": "memory is full", "rss-hard": "at the hard limit", "resident_cells": "at the cell cap"}
	return "shedding" + onlyIf(reason != "", ": "+cmp.Or(known[reason], reason))
}

// nodeState names the worst that is true of a node. It is "ok" only if the node could take another cell.
func nodeState(node *fleet.Node) document.Phrase {
	reached := func(used uint64, limit poller.Optional[uint64]) bool { return limit.Or(0) > 0 && used >= limit.Or(0) }
	switch state := node.State; {
	case node.Failure != nil:
		return document.Bad.Say("poll failed: " + node.Failure.Detail)
	case state == nil:
		return document.Bad.Say(Unknown)
	case state.Shedding.Is(true):
		return document.Bad.Say(shedding(state.SheddingReason))
	case state.Draining.Is(true):
		return document.Warn.Say("draining")
	case state.CapacityWaiting.Or(0) > 0:
		return document.Bad.Say("full: " + words.Counted(state.CapacityWaiting.Or(0), "cell") + " waiting for room")
	case node.Ready.Is(false):
		return document.Warn.Say("unready")
	case reached(state.Occupied, node.Limits.MaxResidentCells):
		return document.Warn.Say("at its cell cap")
	case state.Headroom.Is(false), reached(state.PressureBytes().Or(0), node.Limits.Threshold()):
		return document.Warn.Say("low on memory")
	}
	return document.Good.Say("ok")
}
