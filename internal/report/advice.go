package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
		return []document.Block{document.Paragraph{Text: "The last advice, of " + Moment(f.PolledAt) + ", was: " + f.Advice.Headline}}
	}
	return slices.Concat(Steps(f.Advice.Steps), Why(f.Advice, f.Stale), approval(f.Advice))
}

// Steps numbers what a person is to do. It is empty if there is nothing.
func Steps(steps []fleet.Step) []document.Block {
	if len(steps) == 0 {
		return nil
	}
	list := make(document.Steps, len(steps))
	for i, step := range steps {
		list[i] = document.Step{Text: step.Text, Command: step.Command.Or("")}
	}
	return []document.Block{list}
}

// Why gives the reason for advice, what blocks it, and any doubt about its list of nodes.
func Why(a *fleet.Advice, stale poller.Optional[string]) []document.Block {
	blocks := paragraphs(document.Plain, a.Summary)
	// The summary already tells of a block that is the advice's own reason, and of the maximum.
	if b := a.Blocked; b != nil && string(b.Reason) != string(a.Reason) && (b.Reason != recommend.BlockedAtMaximum || a.Action != recommend.ScaleUp) {
		blocks = append(blocks, document.Paragraph{Text: "In the way: " + strings.TrimSuffix(a.Blocked.Detail, ".") + ".", Tone: document.Bad})
	}
	return slices.Concat(blocks, paragraphs(document.Warn, ifKnown(stale, staleInWords)), paragraphs(document.Quiet, standingNote(a)))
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
func approval(a *fleet.Advice) (blocks []document.Block) {
	if a.Apply == nil {
		if a.Action == recommend.Hold || len(a.Steps) > 0 && a.Steps[len(a.Steps)-1].Command.IsKnown() {
			return nil
		}
		return []document.Block{document.Paragraph{Tone: document.Quiet, Text: "To get a command for the resize, set the fleet's owner in the configuration."}}
	}
	blocks = patchForGit(a.Apply)
	if undo, ok := a.Apply.Undo.Get(); ok {
		blocks = append(blocks, document.Code{Label: "To undo the resize:", Language: "sh", Text: undo})
	}
	return blocks
}

// patchForGit is empty unless a tool would revert a change made by command.
func patchForGit(change *fleet.Change) []document.Block {
	if change == nil || !change.ManagedBy.IsKnown() || !change.Patch.IsKnown() {
		return nil
	}
	return []document.Block{document.Code{Label: "The patch for Git, for " + words.Nodes(change.To) + ":", Language: "yaml", Text: change.Patch.Or("")}}
}

// Findings lists findings with their remedies. It is empty if there is none.
func Findings(findings []recommend.Finding) []document.Block {
	if len(findings) == 0 {
		return nil
	}
	table := document.Table{Columns: []document.Column{{Name: "Finding"}, {Name: "Severity"}, {Name: "Evidence and remedy"}}}
	tones := map[recommend.Severity]document.Tone{recommend.Info: document.Quiet, recommend.Warning: document.Warn, recommend.Critical: document.Bad}
	var commands []document.Block
	for _, finding := range findings {
		if command, ok := finding.Command.Get(); ok { // A table would wrap it.
			commands = append(commands, document.Code{Label: "The command for " + string(finding.Code) + ":", Language: "sh", Text: command})
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: string(finding.Code), Link: "./docs/findings#" + string(finding.Code)}, {Text: string(finding.Severity), Tone: tones[finding.Severity]},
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
		return []document.Block{document.Paragraph{Text: "No node is listed.", Tone: document.Quiet}}
	}
	table := document.Table{Columns: []document.Column{
		{Name: "Node"}, {Name: "Cells", Numeric: true}, {Name: "Of cap", Numeric: true}, {Name: "Memory", Numeric: true},
		{Name: "Of threshold", Numeric: true}, {Name: "Waiting", Numeric: true}, {Name: "Sockets", Numeric: true}, {Name: "State"},
	}}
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
	state := node.State
	if node.Failure != nil {
		return document.Phrase{Text: "poll failed: " + node.Failure.Detail, Tone: document.Bad}
	} else if state == nil {
		return document.Phrase{Text: Unknown, Tone: document.Bad}
	}
	reached := func(used uint64, limit poller.Optional[uint64]) bool { return limit.Or(0) > 0 && used >= limit.Or(0) }
	atCap := reached(state.Occupied, node.Limits.MaxResidentCells)
	switch waiting := state.CapacityWaiting.Or(0); {
	case state.Shedding.Is(true):
		return document.Phrase{Text: shedding(state.SheddingReason), Tone: document.Bad}
	case state.Draining.Is(true):
		return document.Phrase{Text: "draining", Tone: document.Warn}
	case waiting > 0:
		return document.Phrase{Text: "full: " + words.Counted(waiting, "cell") + " waiting for room", Tone: document.Bad}
	case node.Ready.Is(false):
		return document.Phrase{Text: "unready", Tone: document.Warn}
	case atCap:
		return document.Phrase{Text: "at its cell cap", Tone: document.Warn}
	case state.Headroom.Is(false), reached(state.PressureBytes().Or(0), node.Limits.Threshold()):
		return document.Phrase{Text: "low on memory", Tone: document.Warn}
	}
	return document.Phrase{Text: "ok", Tone: document.Good}
}
