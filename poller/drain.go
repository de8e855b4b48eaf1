package poller

import (
	"net/http"
	"time"
)

// longestDrain is well above the 30 s that celld waits for the drain token plus
// the 40 s that it allows the handover.
const longestDrain = 2 * time.Minute

// drainHint follows a node's "Connection: close" header. celld sends it from
// the stop signal on, up to 30 s before its draining flag, and before v0.4.1 it
// is the only sign. But a proxy may add it to every answer, and that must not
// pass for an endless drain.
type drainHint struct {
	answered     bool
	closingSince time.Time
	fromProxy    bool
}

// next takes in an answer, and returns whether the node is draining.
func (h drainHint) next(resp *http.Response, flag Optional[bool], now time.Time) (drainHint, Optional[bool]) {
	// celld speaks HTTP/1.1; under 1.0 every connection closes.
	if !resp.Close || !resp.ProtoAtLeast(1, 1) {
		return drainHint{answered: true}, flag
	}
	if h.closingSince.IsZero() {
		h = drainHint{answered: true, closingSince: now, fromProxy: !h.answered && flag.Is(false)}
	}
	if h.fromProxy || now.Sub(h.closingSince) > longestDrain {
		return h, flag
	}
	return h, Known(true)
}
