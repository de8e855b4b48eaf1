package recommend

import "time"

// regret is how long a size is kept after a removal had to be undone in a hurry.
// Without it, a fault that returns a little less often than the scale-down
// window would have a node added and removed all day.
const regret = 6 * time.Hour

// undone is an urgent addition that came within an hour of a removal.
type undone struct {
	at   time.Time
	size int
}

// noteUndone is for an addition that has just been observed, while its advice is still open.
func (e *evaluation) noteUndone() {
	if s := &e.state; s.addition.urgent() && len(s.beforeRemoval) > 0 {
		s.undone = undone{e.now, e.current}
	}
}

// regrettedSize is the size that a recent removal had to be undone to, or 0.
func (e *evaluation) regrettedSize() int {
	return when(e.within(e.state.undone.at, regret), e.state.undone.size)
}
