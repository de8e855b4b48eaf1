package history

import (
	"slices"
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

// buffer holds in memory each fleet's recorder, with what the file lacks of it. It never touches the disk.
type buffer struct {
	mu        sync.Mutex
	recorders map[fleet.ID]*recorder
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
func (buf *buffer) record(view *fleet.View) (pressing bool) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	r := buf.recorders[view.Spec.ID]
	if r == nil {
		r = &recorder{}
		buf.recorders[view.Spec.ID] = r
	}
	pressing = r.record(view)
	r.unwritten.pressing = r.unwritten.pressing || pressing
	r.unwritten.trim(max(backlog/len(buf.recorders), samplesAnHour))
	buf.latest, buf.interval = pollTime(view), view.Spec.Settings.PollInterval
	return pressing
}

func (buf *buffer) state(id fleet.ID) recommend.State {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	if r := buf.recorders[id]; r != nil {
		return r.state
	}
	return recommend.State{}
}

func (buf *buffer) watch(ids []fleet.ID) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	buf.watched = make(map[fleet.ID]bool, len(ids))
	for _, id := range ids {
		buf.watched[id] = true
	}
}

func (buf *buffer) noteFilled(id fleet.ID) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	if r := buf.recorders[id]; r != nil {
		r.filled = true
	}
}

func (buf *buffer) filled(id fleet.ID) bool {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	return buf.recorders[id] != nil && buf.recorders[id].filled
}

func (buf *buffer) pollInterval() time.Duration {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	return buf.interval
}

// unwritten is what one write takes from the buffer.
type unwritten struct {
	batches []*batch
	watched map[fleet.ID]bool
	latest  time.Time
}

func (buf *buffer) take(which scope) unwritten {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	u := unwritten{latest: buf.latest}
	for _, r := range buf.recorders {
		if r.unwritten != nil && (which == everyFleet || r.unwritten.pressing) {
			u.batches = append(u.batches, r.unwritten)
			r.unwritten = nil
		}
	}
	// A removed fleet's last poll must be written first, or it would undo the removal.
	if which == everyFleet {
		u.watched, buf.watched = buf.watched, nil
	}
	return u
}

// putBack returns what could not be written, ahead of what has come since.
func (buf *buffer) putBack(u unwritten) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	for _, b := range u.batches {
		r := buf.recorders[b.fleet.ID()]
		if r.unwritten != nil {
			b.add(r.unwritten)
		}
		r.unwritten = b
	}
	if buf.watched == nil {
		buf.watched = u.watched
	}
}

// forgetGone drops the fleets that are no longer polled. What the file lacks of one goes too, if the backlog has no room for it.
func (buf *buffer) forgetGone() {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	for id, r := range buf.recorders {
		// A fleet that this process has yet to poll may still be resumed, however long the process was down.
		gone := !r.covered.IsZero() && buf.latest.Sub(r.covered) > forgetAfter
		if gone && (r.unwritten == nil || len(buf.recorders) > backlog/samplesAnHour) {
			delete(buf.recorders, id)
		}
	}
}

// batch is what the file lacks of one fleet. Its samples and times are to be added to those there.
type batch struct {
	fleet  Fleet
	state  recommend.State
	openID string
	Period
	// pressing is true if it cannot wait for the next flush.
	pressing bool
}

func (b *batch) add(later *batch) {
	b.fleet, b.state, b.openID = later.fleet, later.state, later.openID
	for i := range later.Samples {
		b.Samples = fold(b.Samples, &later.Samples[i], (*fleet.Sample).Extend)
	}
	for _, advice := range later.Advice {
		b.addAdvice(advice)
	}
	for _, finding := range later.Findings {
		b.addFinding(finding)
	}
	b.Resizes = append(b.Resizes, later.Resizes...)
}

func (b *batch) addAdvice(later Advice) {
	if len(b.Advice) == 0 || b.Advice[len(b.Advice)-1].ID != later.ID {
		b.Advice = append(b.Advice, later)
		return
	}
	a := &b.Advice[len(b.Advice)-1]
	a.To, a.Summary, a.Until, a.Urgent = later.To, later.Summary, later.Until, a.Urgent || later.Urgent
	a.DeclinedBy = later.DeclinedBy
	a.Shedding += later.Shedding
	a.Queueing += later.Queueing
}

// FindingLull is the longest that a finding may clear for and still be in the same spell.
const FindingLull = time.Hour

func (b *batch) addFinding(later Finding) {
	i := slices.IndexFunc(b.Findings, func(f Finding) bool { return f.Code == later.Code })
	if i < 0 {
		b.Findings = append(b.Findings, later)
		return
	}
	if later.Since.Sub(b.Findings[i].Until) <= FindingLull {
		later.Since = b.Findings[i].Since
	}
	b.Findings[i] = later
}

// trim drops the oldest of each list beyond limit.
func (b *batch) trim(limit int) {
	b.Samples, b.Advice, b.Resizes = newest(b.Samples, limit), newest(b.Advice, limit), newest(b.Resizes, limit)
}

func newest[T any](list []T, limit int) []T {
	return slices.Delete(list, 0, max(0, len(list)-limit))
}
