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
// is the only sign. But a proxy may add it to every answer, or to some, and
// that must not pass for a drain.
type drainHint struct {
	answered bool
	// closingSince is when the present run of closed connections began. interrupted
	// is true if the process may have ended since, as it does after a real drain.
	closingSince time.Time
	interrupted  bool
	// fromProxy is true once the header is known not to be celld's: it came with
	// the first answer of a node that says it is not draining, or the same process took it back.
	fromProxy bool
	// publishes goes down when the process is a new one.
	publishes uint64
}

// ofProcess takes in an answer's count of publishes.
func (h drainHint) ofProcess(publishes uint64) drainHint {
	h.interrupted, h.publishes = h.interrupted || publishes < h.publishes, publishes
	return h
}

// next takes in an answer, and returns whether the node is draining.
func (h drainHint) next(resp *http.Response, flag Optional[bool], now time.Time) (drainHint, Optional[bool]) {
	first := !h.answered
	h.answered = true
	// celld speaks HTTP/1.1; under 1.0 every connection closes.
	if !resp.Close || !resp.ProtoAtLeast(1, 1) {
		h.fromProxy = h.fromProxy || !h.closingSince.IsZero() && !h.interrupted
		h.closingSince = time.Time{}
		return h, flag
	}
	if h.closingSince.IsZero() {
		h.closingSince, h.interrupted = now, false
		h.fromProxy = h.fromProxy || first && flag.Is(false)
	}
	if h.fromProxy || now.Sub(h.closingSince) > longestDrain {
		return h, flag
	}
	return h, Known(true)
}
