package recommend

import (
	"slices"
	"time"
)

// longestRestart is how long open advice down is trusted across a restart.
const longestRestart = time.Hour

// noteTime starts the windows at the first poll, and starts them again when
// time has jumped: nothing is known of a fleet while nobody was watching it.
func (e *evaluation) noteTime() {
	s := &e.state
	elapsed := e.now.Sub(s.seen)
	if !s.seen.IsZero() && elapsed < 0 {
		s.shift(elapsed)
	}
	// Two missed polls, and a second for a busy host's scheduler.
	interval := e.settings.PollInterval
	jumped := elapsed < 0 || interval > 0 && elapsed > interval*5/2+time.Second
	if first := s.started.IsZero(); first || jumped {
		if !first || elapsed > longestRestart {
			s.removal = removal{}
		}
		s.windows = windows{started: e.now, calm: calm{since: e.now}}
		s.addition.restartWindow(e.now)
	}
	e.lastPoll, s.seen = s.seen, e.now
}

// shift moves the remembered times along with a clock that has stepped, so that
// cooldowns keep their length.
func (d *durable) shift(by time.Duration) {
	times := []*time.Time{
		&d.addition.confirmedAt, &d.removal.steppedAt, &d.undone.at,
		&d.change.at, &d.change.addedAt, &d.change.readyAt, &d.denial.since, &d.denial.last,
	}
	d.reliefs, d.beforeRemoval = slices.Clone(d.reliefs), slices.Clone(d.beforeRemoval)
	for i := range d.reliefs {
		times = append(times, &d.reliefs[i].firingSince, &d.reliefs[i].firedAt)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
	for i := range d.beforeRemoval {
		d.beforeRemoval[i].at += int64(by)
	}
}
