package review

import (
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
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
		return []document.Block{document.Heading("The schedule in force"), document.Paragraph{Text: s.Summary}, report.Week(s.Steps, s.Timezone)}
	case f.Decision == ApproveSchedule:
		return []document.Block{document.Heading("The new schedule"), document.Paragraph{Text: s.Summary}, report.Week(s.Steps, s.Timezone)}
	}
	heading, lead := "A schedule would cost less", "In place of one size for the whole week, you can approve this schedule. "
	if onSchedule(&f.entry.Fleet) {
		heading, lead = "Another schedule", "In place of the schedule in force, you can approve this one. "
	}
	var how document.Block = document.Paragraph{Text: f.approveSchedule.Text}
	if command, ok := f.approveSchedule.Command.Get(); ok {
		how = document.Code{Label: f.approveSchedule.Text, Language: "sh", Text: command}
	}
	return []document.Block{document.Heading(heading), document.Paragraph{Text: lead + s.Summary}, report.Week(s.Steps, s.Timezone), how}
}
