package history

import (
	"sync"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

const (
	// backlog is how many samples, over all fleets, wait in memory for a failing disk: some 10 MB.
	backlog = 50_000
	// forgetAfter is how long a fleet that is no longer polled stays in memory.
	forgetAfter = time.Hour
)

// ledger holds in memory each fleet's tracker, with what the file lacks of it. It never touches the disk.
type ledger struct {
	mu       sync.Mutex
	trackers map[fleet.ID]*tracker
	// latest is the time of the last poll: history has no clock of its own.
	latest time.Time
	// interval is how often fleets are polled; 0 until one has been.
	interval time.Duration
	// watched is the fleets that the daemon polls. It is nil once the file knows of them.
	watched map[fleet.ID]bool
}

// scope is the fleets that a write is for.
type scope int

const (
	everyFleet scope = iota
	pressingFleets
)

// record reports whether the poll brought something that must be written at once.
func (l *ledger) record(view *fleet.View) (pressing bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.trackers[view.Spec.ID]
	if t == nil {
		t = &tracker{}
		l.trackers[view.Spec.ID] = t
	}
	pressing = t.record(view)
	t.unwritten.pressing = t.unwritten.pressing || pressing
	t.unwritten.trim(max(backlog/len(l.trackers), samplesAnHour))
	l.latest, l.interval = pollTime(view), view.Spec.Settings.PollInterval
	return pressing
}

func (l *ledger) state(id fleet.ID) recommend.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t := l.trackers[id]; t != nil {
		return t.state
	}
	return recommend.State{}
}

func (l *ledger) watch(ids []fleet.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watched = make(map[fleet.ID]bool, len(ids))
	for _, id := range ids {
		l.watched[id] = true
	}
}

func (l *ledger) noteFilled(id fleet.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t := l.trackers[id]; t != nil {
		t.filled = true
	}
}

func (l *ledger) filled(id fleet.ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.trackers[id] != nil && l.trackers[id].filled
}

func (l *ledger) pollInterval() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.interval
}

// unwritten is what one write takes from the ledger.
type unwritten struct {
	batches []*batch
	watched map[fleet.ID]bool
	latest  time.Time
}

func (l *ledger) take(which scope) unwritten {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := unwritten{latest: l.latest}
	for _, t := range l.trackers {
		if t.unwritten != nil && (which == everyFleet || t.unwritten.pressing) {
			u.batches = append(u.batches, t.unwritten)
			t.unwritten = nil
		}
	}
	// A removed fleet's last poll must be written first, or it would undo the removal.
	if which == everyFleet {
		u.watched, l.watched = l.watched, nil
	}
	return u
}

// putBack returns what could not be written, ahead of what has come since.
func (l *ledger) putBack(u unwritten) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range u.batches {
		t := l.trackers[b.fleet.ID()]
		if t.unwritten != nil {
			b.add(t.unwritten)
		}
		t.unwritten = b
	}
	if l.watched == nil {
		l.watched = u.watched
	}
}

// forgetGone drops the fleets that are no longer polled. What the file lacks of one goes too, if the backlog has no room for it.
func (l *ledger) forgetGone() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, t := range l.trackers {
		// A fleet that this process has yet to poll may still be resumed, however long the process was down.
		gone := !t.covered.IsZero() && l.latest.Sub(t.covered) > forgetAfter
		if gone && (t.unwritten == nil || len(l.trackers) > backlog/samplesAnHour) {
			delete(l.trackers, id)
		}
	}
}
