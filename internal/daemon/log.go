package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// adviceLog writes one record for each change in one fleet's advice, size or findings.
type adviceLog struct {
	logger   *slog.Logger
	last     dedupKey
	findings []recommend.Finding
}

// dedupKey is the part of advice whose change is logged. It leaves out the summary, whose figures change at every poll.
type dedupKey struct {
	id          string
	reason      recommend.Reason
	recommended poller.Optional[int]
	urgent      bool
	blocked     recommend.BlockedReason
}

func dedupKeyOf(a *fleet.Advice) dedupKey {
	key := dedupKey{id: a.ID, reason: a.Reason, recommended: a.Recommended, urgent: a.Urgent}
	if a.Blocked != nil {
		key.blocked = a.Blocked.Reason
	}
	switch a.Reason {
	case recommend.ReasonCooldown, recommend.ReasonIncompleteData, recommend.ReasonLimitsUnknown,
		recommend.ReasonNoHeadroom, recommend.ReasonChurn, recommend.ReasonStanding, recommend.ReasonStabilizing:
		// These all say "nothing to do", and noise moves a fleet between them.
		key.reason = recommend.ReasonSteady
	}
	return key
}

func (l *adviceLog) write(a *fleet.Advice) {
	if a.Resized != nil {
		l.record(a, slog.LevelInfo, "size changed", "from", a.Resized.From, "to", a.Resized.To)
	}
	if key := dedupKeyOf(a); key != l.last {
		l.last = key
		l.writeAdvice(a)
	}
	for _, f := range l.findings {
		if !slices.ContainsFunc(a.Findings, func(now recommend.Finding) bool { return now.Code == f.Code }) {
			l.record(a, slog.LevelInfo, "finding ended", "code", f.Code)
		}
	}
	for _, f := range a.Findings {
		if !slices.ContainsFunc(l.findings, func(old recommend.Finding) bool { return old.Code == f.Code && old.Severity == f.Severity }) {
			l.record(a, level(f.Severity != recommend.Info), "finding started",
				"code", f.Code, "severity", f.Severity, "detail", f.Detail, "remedy", f.Remedy, "command", f.Command.Or(""))
		}
	}
	l.findings = a.Findings
}

func (l *adviceLog) writeAdvice(a *fleet.Advice) {
	attrs := []any{"headline", a.Headline}
	if len(a.Steps) > 0 {
		attrs = append(attrs, "steps", inOneLine(a.Steps))
	}
	attrs = append(attrs, "id", a.ID, "since", a.Since, "action", a.Action, "reason", a.Reason, "urgent", a.Urgent,
		"current", a.Current, count("recommended", a.Recommended), count("required", a.Required), "summary", a.Summary)
	if a.Blocked != nil {
		attrs = append(attrs, "blocked", a.Blocked.Reason)
	}
	if a.Apply != nil && a.Apply.Command.IsKnown() {
		attrs = append(attrs, "command", a.Apply.Command.Or(""))
	}
	l.record(a, level(a.Urgent), "recommendation", attrs...)
}

func inOneLine(steps []fleet.Step) string {
	lines := make([]string, len(steps))
	for i, step := range steps {
		lines[i] = strings.TrimSpace(fmt.Sprintf("%d. %s %s", i+1, step.Text, step.Command.Or("")))
	}
	return strings.Join(lines, " ")
}

func (l *adviceLog) record(a *fleet.Advice, level slog.Level, message string, attrs ...any) {
	l.logger.With("namespace", a.Namespace, "fleet", a.Fleet).Log(context.Background(), level, message, attrs...)
}

func level(alarming bool) slog.Level {
	if alarming {
		return slog.LevelWarn
	}
	return slog.LevelInfo
}

func count(key string, n poller.Optional[int]) slog.Attr {
	if value, ok := n.Get(); ok {
		return slog.Int(key, value)
	}
	return slog.Any(key, nil)
}
