package report

import (
	"fmt"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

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
	if a.Blocked != nil && !summarized(a) {
		blocks = append(blocks, document.Paragraph{Text: "In the way: " + strings.TrimSuffix(a.Blocked.Detail, ".") + ".", Tone: document.Bad})
	}
	if cause, ok := stale.Get(); ok {
		blocks = append(blocks, document.Paragraph{Text: "The list of nodes may be out of date: " + cause, Tone: document.Warn})
	}
	if text := standing(a); text != "" {
		blocks = append(blocks, document.Paragraph{Text: text, Tone: document.Quiet})
	}
	return blocks
}

// summarized reports whether the summary already says what blocks the advice.
func summarized(a *fleet.Advice) bool {
	return string(a.Blocked.Reason) == string(a.Reason) || a.Blocked.Reason == recommend.BlockedAtMaximum && a.Action == recommend.ScaleUp
}

// standing says how the last week's size relates to the one that is advised now, where they differ.
func standing(a *fleet.Advice) string {
	week, known := a.StandingSize.Get()
	now, advised := a.Recommended.Get()
	switch {
	case !known || !advised || week == now:
		return ""
	case week > now && a.Blocked == nil:
		return fmt.Sprintf("%d would do now, but a fixed size would have to be %d for the last week's peak.", now, week)
	case week > now:
		return fmt.Sprintf("The last week's peak needed %d nodes.", week)
	case a.Action == recommend.ScaleDown:
		return fmt.Sprintf("%d is the next step. The last week's peak needed only %d.", now, week)
	case a.Action == recommend.ScaleUp:
		return fmt.Sprintf("The present load needs %d nodes. Before it, the last week's peak needed only %d.", now, week)
	}
	return ""
}

// Approval shows what goes with the steps: the patch for Git, and how to undo the resize. It is empty on a hold.
func Approval(a *fleet.Advice) (blocks []document.Block) {
	if a.Apply == nil {
		if a.Action == recommend.Hold || len(a.Steps) > 0 && a.Steps[len(a.Steps)-1].Command.IsKnown() {
			return nil
		}
		return []document.Block{document.Paragraph{Tone: document.Quiet, Text: "To get a command for the resize, set the fleet's owner in the configuration."}}
	}
	if patch, ok := a.Apply.Patch.Get(); ok && a.Apply.ManagedBy.IsKnown() {
		blocks = append(blocks, document.Code{Label: "The resize, as a patch for Git:", Language: "yaml", Text: patch})
	}
	if undo, ok := a.Apply.Undo.Get(); ok {
		blocks = append(blocks, document.Code{Label: "To undo the resize:", Language: "sh", Text: undo})
	}
	return blocks
}
