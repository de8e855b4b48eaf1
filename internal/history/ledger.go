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

func (l *ledger) pollInterval() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.interval
}

func (l *ledger) take(which scope) (batches []*batch, latest time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.trackers {
		if t.unwritten != nil && (which == everyFleet || t.unwritten.pressing) {
			batches = append(batches, t.unwritten)
			t.unwritten = nil
		}
	}
	return batches, l.latest
}

// putBack returns batches that could not be written, ahead of what has come since.
func (l *ledger) putBack(batches []*batch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range batches {
		t := l.trackers[b.fleet.ID()]
		if t.unwritten != nil {
			b.add(t.unwritten)
		}
		t.unwritten = b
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
