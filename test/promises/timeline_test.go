package promises_test

import (
	"fmt"
	"slices"
	"strings"
)

// explain tells a person what broke, in what scenario, and how to see more.
func (r *run) explain(broken rule, v verdict) string {
	return fmt.Sprintf("%s: at %s, %s\n%s\n%s", broken.name, r.moments[v.at].at, v.failure, r.scenario, r.timeline(v.at, 8))
}

// timeline lists the last changes of advice or size up to moment end, which it always includes.
func (r *run) timeline(end, most int) string {
	var changes []*moment
	for i := range r.moments[:end+1] {
		m, before := &r.moments[i], &r.moments[max(i-1, 0)]
		changed := m.advice.Reason != before.advice.Reason || m.asks() != before.asks() || m.Size != before.Size ||
			m.advice.Urgent != before.advice.Urgent || !slices.Equal(m.pages, before.pages)
		if i == 0 || i == end || changed || *around > 0 && (m.at-*around).Abs() <= 10*r.settings.PollInterval {
			changes = append(changes, m)
		}
	}
	lines := []string{"Each node's cells; S sheds, R refuses, U unready, ? silent, - unlisted."}
	for _, m := range changes[max(len(changes)-most, 0):] {
		lines = append(lines, m.String())
	}
	return strings.Join(lines, "\n")
}

func (m *moment) String() string {
	nodes := make([]string, min(len(m.nodes), 12))
	for i := range nodes {
		nodes[i] = m.nodes[i].String()
	}
	line := fmt.Sprintf("%9s  size %d, demand %d (%d dormant, %d without a slot), %d refused  [%s]  %s %d→%d, %s", m.at, m.Size, m.Demand,
		m.Dormant, m.Unserved+m.Shed, m.Refused, strings.Join(nodes, " "), m.advice.Action, m.advice.Current, m.asks(), m.advice.Reason)
	if m.advice.Urgent {
		line += ", urgent"
	}
	if len(m.advice.Doubts) > 0 {
		line += fmt.Sprint(", doubts ", m.advice.Doubts)
	}
	if len(m.pages) > 0 {
		line += fmt.Sprint(", PAGES ", m.pages)
	}
	return line + ": " + m.advice.Summary
}

func (n *node) String() string {
	text := fmt.Sprintf("%.0f", n.Cells)
	for _, mark := range []struct {
		applies bool
		sign    string
	}{{n.Shedding, "S"}, {n.Refusing, "R"}, {!n.Ready, "U"}, {n.listed && !n.answered, "?"}, {!n.listed, "-"}} {
		if mark.applies {
			text += mark.sign
		}
	}
	return text
}
