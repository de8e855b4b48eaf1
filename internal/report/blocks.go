package report

import (
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// Findings lists findings with their remedies. It is empty if there is none.
func Findings(findings []recommend.Finding) []document.Block {
	if len(findings) == 0 {
		return nil
	}
	table := document.Table{Columns: []document.Column{{Name: "Finding"}, {Name: "Severity"}, {Name: "Evidence and remedy"}}}
	var commands []document.Block
	for _, finding := range findings {
		words, command := finding.Remedy, finding.Command.Or("")
		if command != "" { // A table would wrap it.
			commands = append(commands, document.Code{Label: "The command for " + string(finding.Code) + ":", Language: "sh", Text: command})
		}
		table.Rows = append(table.Rows, []document.Phrase{
			{Text: string(finding.Code), Link: "./docs/findings#" + string(finding.Code)}, {Text: string(finding.Severity), Tone: SeverityTone(finding.Severity)},
			{Text: strings.TrimSuffix(finding.Detail, ".") + ".", More: "Remedy: " + words},
		})
	}
	return append([]document.Block{table}, commands...)
}

// SeverityTone is how a finding of some severity is shown.
func SeverityTone(severity recommend.Severity) document.Tone {
	return map[recommend.Severity]document.Tone{recommend.Info: document.Quiet, recommend.Warning: document.Warn, recommend.Critical: document.Bad}[severity]
}

// Warnings shows what is wrong with history.
func Warnings(warnings []string) (blocks []document.Block) {
	for _, warning := range warnings {
		blocks = append(blocks, document.Paragraph{Text: warning, Tone: document.Bad})
	}
	return blocks
}
