package status

import (
	"fmt"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func verdict(a *fleet.Advice) document.Phrase {
	text := fmt.Sprintf("HOLD at %d", a.Current)
	switch a.Action {
	case recommend.ScaleUp:
		text = fmt.Sprintf("SCALE UP from %d to %d", a.Current, a.Recommended.Or(0))
	case recommend.ScaleDown:
		text = fmt.Sprintf("SCALE DOWN from %d to %d", a.Current, a.Recommended.Or(0))
	}
	text += " (" + string(a.Reason) + ")"
	if a.Urgent {
		text += ", URGENT"
	}
	return document.Phrase{Text: text, Tone: Tone(a)}
}

// Tone is how much advice needs a person.
func Tone(a *fleet.Advice) document.Tone {
	switch {
	case a.Urgent, a.Reason == recommend.ReasonNoData:
		return document.Bad
	case a.Action == recommend.ScaleDown:
		return document.Notice
	case a.Action == recommend.ScaleUp, a.Blocked != nil:
		return document.Warn
	case a.Reason == recommend.ReasonSteady:
		return document.Good
	}
	return document.Plain
}

// Why gives the reason for advice, what blocks it, and any doubt about its list of nodes.
func Why(a *fleet.Advice, stale poller.Optional[string]) []document.Block {
	blocks := []document.Block{document.Paragraph{Text: a.Summary}}
	if a.Blocked != nil {
		blocks = append(blocks, document.Paragraph{Text: fmt.Sprintf("Blocked (%s): %s", a.Blocked.Reason, a.Blocked.Detail), Tone: document.Bad})
	}
	if cause, ok := stale.Get(); ok {
		blocks = append(blocks, document.Paragraph{Text: "The list of nodes may be out of date: " + cause, Tone: document.Warn})
	}
	return blocks
}

// Approval shows how to follow advice, and how to undo that. It is empty on a hold.
func Approval(a *fleet.Advice) (blocks []document.Block) {
	if a.Action == recommend.Hold {
		return nil
	}
	if a.Removes != nil {
		blocks = append(blocks, document.Paragraph{Text: removal(a.Removes)})
	}
	blocks = append(blocks, layout.Change("To approve it", a.Apply)...)
	if a.Apply == nil {
		return blocks
	}
	if command, ok := a.Apply.Command.Get(); ok && a.Apply.ManagedBy.IsKnown() && a.Apply.Patch.IsKnown() {
		blocks = append(blocks, document.Code{Label: "In an emergency, this works until the next sync:", Language: "sh", Text: command})
	}
	if undo, ok := a.Apply.Undo.Get(); ok {
		blocks = append(blocks, document.Code{Label: "To undo that:", Language: "sh", Text: undo})
	}
	return blocks
}

func removal(r *recommend.Removal) string {
	text := "This removes " + r.Node
	if r.ResidentCells.IsKnown() {
		text += "; cells to hand over: " + layout.Count(r.ResidentCells)
	}
	if r.WebSockets.IsKnown() {
		text += "; WebSockets to close: " + layout.Count(r.WebSockets)
	}
	return text + "."
}
