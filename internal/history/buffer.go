package history

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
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

// buffer holds each fleet's recorder, with what the file lacks of it. It never touches the disk.
type buffer struct {
	mu        sync.Mutex
	recorders map[fleet.ID]*recorder
	// latest is the time of the last poll: history has no clock of its own.
	latest time.Time
	// interval is how often fleets are polled, in nanoseconds; 0 until one has been.
	interval atomic.Int64
	// watched is the fleets that the daemon polls. It is nil once the file knows of them.
	watched []fleet.ID
	// wake tells the store that something cannot wait.
	wake chan struct{}
}

// Record takes in one poll. It never waits for the disk.
func (buf *buffer) Record(view fleet.View) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	r := cmp.Or(buf.recorders[view.Spec.ID], &recorder{id: view.Spec.ID})
	buf.recorders[view.Spec.ID] = r
	if r.record(&view) {
		select {
		case buf.wake <- struct{}{}:
		default:
		}
	}
	r.unwritten.trim(max(backlog/len(buf.recorders), samplesAnHour))
	buf.latest = pollTime(&view)
	buf.interval.Store(int64(view.Spec.Settings.PollInterval))
}

// Resume returns what the policy last remembered of a fleet: the zero State if nothing.
func (buf *buffer) Resume(id fleet.ID) recommend.State {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	return cmp.Or(buf.recorders[id], &recorder{}).state
}

// Watch says which fleets the daemon polls from now on. Any other is recorded as removed,
// unless a fleet that is new has the very same nodes. Then it was renamed, and keeps its history.
func (buf *buffer) Watch(specs []fleet.Spec) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	buf.watched = make([]fleet.ID, len(specs))
	unwatched, newByNodes := maps.Clone(buf.recorders), map[string]fleet.ID{}
	for i, spec := range specs {
		delete(unwatched, spec.ID)
		if buf.watched[i] = spec.ID; buf.recorders[spec.ID] == nil {
			newByNodes[nodesKey(&specs[i])] = spec.ID
		}
	}
	for id, r := range unwatched {
		if renamed, ok := newByNodes[r.nodes]; ok && r.nodes != "" {
			buf.recorders[renamed] = r
			delete(buf.recorders, id)
			delete(newByNodes, r.nodes)
		} else {
			r.nodes = "" // Whatever has its addresses later is another fleet.
		}
	}
}

// unwritten is what one write takes from the buffer.
type unwritten struct {
	batches map[*recorder]*batch
	watched []fleet.ID
	latest  time.Time
}

func (buf *buffer) take() unwritten {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	u := unwritten{batches: map[*recorder]*batch{}, watched: buf.watched, latest: buf.latest}
	for _, r := range buf.recorders {
		if r.unwritten != nil {
			u.batches[r], r.unwritten = r.unwritten, nil
		}
	}
	buf.watched = nil
	return u
}

// putBack returns what could not be written, ahead of what has come since.
func (buf *buffer) putBack(u unwritten) {
	buf.mu.Lock()
	defer buf.mu.Unlock()
	for r, b := range u.batches {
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
	maps.DeleteFunc(buf.recorders, func(_ fleet.ID, r *recorder) bool {
		// A fleet that this process has yet to poll may still be resumed, however long the process was down.
		gone := !r.covered.IsZero() && buf.latest.Sub(r.covered) > forgetAfter
		return gone && (r.unwritten == nil || len(buf.recorders) > backlog/samplesAnHour)
	})
}

// batch is what the file lacks of one fleet.
type batch struct {
	lastPoll
	// Period's samples and times are to be added to those in the file.
	Period
	// renamedFrom is the name that the file has the fleet under, if that is no longer its name.
	renamedFrom fleet.ID
}

// lastPoll replaces the fleet's row.
type lastPoll struct {
	fleet         Fleet
	state         recommend.State
	openID, nodes string
}

func (b *batch) add(later *batch) {
	b.lastPoll, b.renamedFrom = later.lastPoll, cmp.Or(b.renamedFrom, later.renamedFrom)
	b.Samples = fold(b.Samples, (*fleet.Sample).Extend, later.Samples...)
	for _, advice := range later.Advice {
		b.addAdvice(advice)
	}
	for _, finding := range later.Findings {
		b.AddFinding(finding)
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

// trim drops the oldest of each list beyond limit.
func (b *batch) trim(limit int) {
	b.Samples, b.Advice, b.Resizes = newest(b.Samples, limit), newest(b.Advice, limit), newest(b.Resizes, limit)
}

func newest[T any](list []T, limit int) []T {
	return slices.Delete(list, 0, max(0, len(list)-limit))
}
