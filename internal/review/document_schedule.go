package review

import (
	"al.essio.dev/pkg/shellescape"

	"github.com/celld-exporter/celld-exporter/internal/document"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/layout"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// scheduleBlocks show a schedule that is offered or kept. Only a fleet that asked for one is told why there is none.
func (f *Fleet) scheduleBlocks() []document.Block {
	s := f.Schedule
	switch {
	case s == nil, s.Steps == nil && f.entry.Settings().Strategy != recommend.Scheduled:
		return nil
	case s.Steps == nil:
		return []document.Block{document.Heading("Schedule"), document.Paragraph{Text: s.Summary}}
	case s.Kept:
		return []document.Block{document.Heading("The schedule in force"), document.Paragraph{Text: s.Summary}, layout.Week(s.Steps, s.Timezone)}
	case f.Decision == ApproveSchedule:
		return []document.Block{document.Heading("The new schedule"), document.Paragraph{Text: s.Summary}, layout.Week(s.Steps, s.Timezone)}
	}
	step := approveSchedule(f.ID(), f.entry.Profile.Owner.Resource != "")
	return []document.Block{
		document.Heading("A schedule would cost less"),
		document.Paragraph{Text: "In place of one size for the whole week, you can approve this schedule. " + s.Summary},
		layout.Week(s.Steps, s.Timezone), document.Code{Label: step.Text, Language: "sh", Text: step.Command.Or("")},
	}
}

func approveSchedule(id fleet.ID, onKubernetes bool) fleet.Step {
	words := []string{"celld-exporter", "manifest", "schedule", "--fleet=" + id.Name}
	if onKubernetes {
		words = append(words, "--namespace="+id.Namespace)
	}
	text := "Print the schedule, and add it to the configuration. Give the --server or --data-dir of this review."
	if onKubernetes {
		text = "Print the schedule, and apply it. Give the --server or --data-dir of this review, and the --prometheus-url that KEDA reads."
	}
	return fleet.Step{Text: text, Command: poller.Known(shellescape.QuoteCommand(words))}
}
