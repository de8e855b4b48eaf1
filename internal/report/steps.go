package report

import (
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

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
