package recommend

import "strings"

// signalUnreadable reports the configured signals that have no data.
func signalUnreadable(e *evaluation, _ suspicion) Finding {
	var details, remedies []string
	for i := range e.needs {
		if n := &e.needs[i]; n.unreadable() {
			details, remedies = append(details, n.detail), append(remedies, n.ifUnread)
		}
	}
	if len(details) == 0 {
		return Finding{}
	}
	return Finding{
		Severity: Warning,
		Detail:   strings.Join(details, "; "),
		Remedy:   strings.Join(remedies, "; ") + "; until then, no removal is advised",
	}
}
