package status

import (
	"fmt"
	"io"
	"slices"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// WriteText writes the report for a person, in 100 columns. Only a command to
// copy may be longer, since wrapping would break it.
func (r Report) WriteText(w io.Writer, colour bool) error {
	s := &screen{colour: colour}
	if len(r.Recommendations.Recommendations) == 0 {
		s.line("No fleet was found.")
	}
	for i, advice := range r.Recommendations.Recommendations {
		if i > 0 {
			s.line("")
		}
		s.advice(&advice)
		at := slices.IndexFunc(r.Fleets.Fleets, func(f web.Fleet) bool {
			return f.Namespace == advice.Namespace && f.Fleet == advice.Fleet
		})
		if at >= 0 {
			s.nodes(r.Fleets.Fleets[at].Nodes)
		}
		s.findings(advice.Findings)
	}
	_, err := io.WriteString(w, s.String())
	return err
}

func (s *screen) advice(a *fleet.Advice) {
	verdict, tone := fmt.Sprintf("HOLD at %d", a.Current), plain
	switch a.Action {
	case recommend.ScaleUp:
		verdict, tone = fmt.Sprintf("SCALE UP from %d to %d", a.Current, a.Recommended.Or(0)), yellow
	case recommend.ScaleDown:
		verdict, tone = fmt.Sprintf("SCALE DOWN from %d to %d", a.Current, a.Recommended.Or(0)), cyan
	}
	verdict += " (" + string(a.Reason) + ")"
	if a.Urgent {
		verdict += ", URGENT"
	}
	if a.Urgent || a.Reason == recommend.ReasonNoData {
		tone = red
	}
	s.paragraph(tone+bold, "", fleet.ID{Namespace: a.Namespace, Name: a.Fleet}.String()+": "+verdict)
	s.paragraph(plain, "  ", a.Summary)
	if a.Blocked != nil {
		s.paragraph(red, "  blocked: ", string(a.Blocked.Reason)+": "+a.Blocked.Detail)
	}
	if r := a.Removes; r != nil {
		removal := r.Node
		if r.ResidentCells.IsKnown() {
			removal += "; cells to hand over: " + figure(r.ResidentCells)
		}
		if r.WebSockets.IsKnown() {
			removal += "; WebSockets to close: " + figure(r.WebSockets)
		}
		s.paragraph(plain, "  removes: ", removal)
	}
	if a.Apply == nil {
		return
	}
	if manager, ok := a.Apply.ManagedBy.Get(); ok {
		s.paragraph(plain, "  ", manager+" manages this fleet and would revert a command, so make this change at its source:")
		s.verbatim("    ", a.Apply.Patch.Or(""))
	}
	s.verbatim("  apply:   ", a.Apply.Command.Or(""))
	s.verbatim("  undo:    ", a.Apply.Undo.Or(""))
}

func (s *screen) findings(findings []recommend.Finding) {
	for _, f := range findings {
		tone := map[recommend.Severity]style{recommend.Warning: yellow, recommend.Critical: red}[f.Severity]
		s.line("")
		s.paragraph(tone, "  ", string(f.Severity)+": "+string(f.Code))
		s.paragraph(plain, "    ", f.Detail)
		s.paragraph(plain, "    remedy: ", f.Remedy)
	}
}
