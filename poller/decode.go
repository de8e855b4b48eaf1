package poller

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-faster/jx"
)

// maxPhases is three times the 21 phases of v0.6; it bounds a node's series.
const maxPhases = 64

var decoders = sync.Pool{New: func() any { return jx.Decode(nil, 64<<10) }}

// decode reads a /state body. From v0.4.0 the keys are alphabetical and the
// lists of cells lie between the gauges, so it streams to the end, validating
// and skipping the lists.
func decode(r io.Reader) (*State, *Failure) {
	d := stateDecoder{json: decoders.Get().(*jx.Decoder), body: body{reader: r}, state: &State{}}
	d.json.Reset(&d.body)
	defer func() {
		d.json.Reset(nil)
		decoders.Put(d.json)
	}()

	notCelld := &Failure{CauseNotCelld, `the answer is not a JSON object with "occupied"; is this celld's internal port?`}
	if d.json.Next() != jx.Object {
		if errors.Is(d.body.err, io.EOF) {
			return nil, notCelld
		}
		return nil, d.body.failure(notCelld)
	}
	// The library's errors quote keys and bytes of the body, so none is passed on.
	if d.json.ObjBytes(d.topField) != nil || d.json.Next() != jx.Invalid || !d.body.exhausted || !errors.Is(d.body.err, io.EOF) {
		return nil, d.body.failure(&Failure{CauseMalformed, "the body is not valid JSON"})
	}

	switch {
	case d.stopped == "actor_stopped":
		return nil, &Failure{CauseStopped, "celld answered with the error actor_stopped; its runtime is not running"}
	case d.stopped != "": // Any other text could be a cell's name, or an echo of the token.
		return nil, &Failure{CauseStopped, `the node answered 200 with an "error" in place of its state`}
	case !d.sawOccupied:
		return nil, notCelld
	case !d.occupied.IsKnown():
		return nil, &Failure{CauseMalformed, `"occupied" is not a whole number of 0 or more`}
	}
	d.state.Occupied = d.occupied.Or(0)
	if d.ownedUnconfirmed {
		d.state.OwnedCells = Optional[uint64]{}
	}
	if d.state.OpenFDs.Is(0) { // celld reports 0 where it cannot count them.
		d.state.OpenFDs = Optional[uint64]{}
	}
	return d.state, nil
}

type stateDecoder struct {
	json  *jx.Decoder
	body  body
	state *State

	sawOccupied      bool
	occupied         Optional[uint64]
	stopped          string
	ownedUnconfirmed bool
}

func (d *stateDecoder) topField(_ *jx.Decoder, key []byte) error {
	if field := topCount(d.state, key); field != nil {
		return d.count(field)
	}
	switch string(key) {
	case "occupied":
		d.sawOccupied = true
		return d.count(&d.occupied)
	case "error":
		if d.json.Next() == jx.Null {
			return d.skip()
		}
		d.stopped = otherWord
		return d.word(&d.stopped)
	case "ownership":
		return d.word(&d.state.Ownership)
	case "shedding":
		d.state.Shedding, d.state.SheddingReason = Optional[bool]{}, ""
		if kind := d.json.Next(); kind == jx.Null || kind == jx.String {
			d.state.Shedding = Known(kind == jx.String)
		}
		return d.word(&d.state.SheddingReason)
	case "phases":
		return d.object(d.phase)
	case "node_load":
		return d.object(d.loadField)
	case "deployment":
		return d.object(d.deploymentField)
	}
	return d.skip()
}

// topCount returns the field for a top-level key that holds a count, or nil.
func topCount(s *State, key []byte) *Optional[uint64] {
	for _, count := range [...]struct {
		key   string
		field *Optional[uint64]
	}{
		{"restoring", &s.Restoring},
		{"activating", &s.Activating},
		{"activation_waiting", &s.ActivationWaiting},
		{"capacity_waiting", &s.CapacityWaiting},
		{"evicting", &s.Evicting},
		{"quiescing", &s.Quiescing},
		{"releasing", &s.Releasing},
		{"adopting", &s.Adopting},
		{"owned_cells", &s.OwnedCells},
		{"rss_bytes", &s.RSSBytes},
		{"in_use_bytes", &s.InUseBytes},
		{"cgroup_working_set_bytes", &s.CgroupWorkingSetBytes},
		{"cgroup_current_bytes", &s.CgroupCurrentBytes},
		{"publishes", &s.Publishes},
		{"stops", &s.Stops},
		{"handed_off", &s.HandedOff},
		{"handoff_failed", &s.HandoffFailed},
		{"rebalanced", &s.Rebalanced},
		{"rebalance_failed", &s.RebalanceFailed},
		{"remote_route_refreshes", &s.RemoteRouteRefreshes},
	} {
		if count.key == string(key) {
			return count.field
		}
	}
	return nil
}

func (d *stateDecoder) loadField(_ *jx.Decoder, key []byte) error {
	switch string(key) {
	case "host_websockets":
		return d.count(&d.state.WebSockets)
	case "cpu_percent_x100":
		return d.count(&d.state.CPUPercentX100)
	case "open_fds":
		return d.count(&d.state.OpenFDs)
	case "fd_limit":
		return d.count(&d.state.FDLimit)
	case "shed_cells":
		return d.count(&d.state.Evictions)
	case "memory_headroom":
		return d.flag(&d.state.Headroom)
	case "draining":
		return d.flag(&d.state.Draining)
	case "rebalance_paused":
		return d.flag(&d.state.RebalancePaused)
	case "owned_cells": // While this is null, the top-level count under-reports.
		d.ownedUnconfirmed = d.json.Next() == jx.Null
	}
	return d.skip()
}

func (d *stateDecoder) deploymentField(_ *jx.Decoder, key []byte) error {
	if string(key) == "swapping" {
		return d.count(&d.state.Swapping)
	}
	return d.skip()
}

func (d *stateDecoder) phase(_ *jx.Decoder, key []byte) error {
	name := string(key)
	var cells Optional[uint64]
	err := d.count(&cells)
	listed := slices.ContainsFunc(d.state.Phases, func(p Phase) bool { return p.Name == name })
	if n, ok := cells.Get(); ok && isWord(name) && !listed && len(d.state.Phases) < maxPhases {
		d.state.Phases = append(d.state.Phases, Phase{name, n})
	}
	return err
}

// The readers below leave a value of the wrong type unknown, and fail only on invalid JSON.

func (d *stateDecoder) object(field func(*jx.Decoder, []byte) error) error {
	if d.json.Next() != jx.Object {
		return d.skip()
	}
	return d.json.ObjBytes(field)
}

func (d *stateDecoder) count(into *Optional[uint64]) error {
	*into = Optional[uint64]{}
	if d.json.Next() != jx.Number {
		return d.skip()
	}
	raw, err := d.json.Raw()
	if err != nil {
		return err
	}
	if n, err := strconv.ParseUint(strings.TrimSpace(string(raw)), 10, 64); err == nil {
		*into = Known(n)
	}
	return nil
}

func (d *stateDecoder) flag(into *Optional[bool]) error {
	*into = Optional[bool]{}
	if d.json.Next() != jx.Bool {
		return d.skip()
	}
	value, err := d.json.Bool()
	*into = Known(value)
	return err
}

// otherWord stands in for text that is unfit for a label or a log.
const otherWord = "other"

func (d *stateDecoder) word(into *string) error {
	if d.json.Next() != jx.String {
		return d.skip()
	}
	text, err := d.json.Str()
	if !isWord(text) {
		text = otherWord
	}
	*into = text
	return err
}

const maxWord = 40

// isWord accepts celld's own identifiers, and no cell name: those hold a colon.
func isWord(s string) bool {
	return s != "" && len(s) <= maxWord && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func (d *stateDecoder) skip() error {
	d.body.skipping = true
	err := d.json.Skip()
	d.body.skipping = false
	return err
}

const (
	// maxBodyBytes has room for 100,000 cells with the longest names that celld allows (78 MB).
	maxBodyBytes = 128 << 20
	// maxKeptBytes bounds what is read outside skipped values. Only that can
	// be held in memory, and in a real body it is about 2 KB.
	maxKeptBytes = 1 << 20
)

func bodyTooLarge() *Failure {
	return &Failure{CauseTooLarge, fmt.Sprintf(
		"the body is over the limit of %d MiB, or of %d MiB apart from lists of cells", maxBodyBytes>>20, maxKeptBytes>>20)}
}

// body thins a stream and enforces the limits on it. It remembers how the stream ended, so that a
// cut body can be told from a malformed one.
type body struct {
	reader      io.Reader
	thinner     thinner
	total, kept int
	skipping    bool
	err         error
	// exhausted is true once the decoder has asked for bytes that did not come.
	exhausted bool
}

func (b *body) Read(p []byte) (int, error) {
	n := 0
	for n == 0 && b.err == nil {
		n, b.err = b.reader.Read(p)
	}
	b.total += n
	n = b.thinner.thin(p[:n])
	if !b.skipping {
		b.kept += n
	}
	if b.total > maxBodyBytes || b.kept > maxKeptBytes {
		n, b.err = 0, bodyTooLarge()
	} else if b.thinner.tooDeep() {
		n, b.err = 0, &Failure{CauseTooLarge, fmt.Sprintf("the body nests deeper than the limit of %d levels", maxDepth)}
	}
	if n > 0 {
		return n, nil
	}
	b.exhausted = true
	return 0, b.err
}

// failure explains a decode that stopped, or returns otherwise if the stream was not at fault.
func (b *body) failure(otherwise *Failure) *Failure {
	limit, pastLimit := errors.AsType[*Failure](b.err)
	switch {
	case !b.exhausted:
		return otherwise
	case pastLimit:
		return limit
	case interrupted(b.err):
		return transportFailure(b.err)
	}
	return &Failure{CauseTruncated, fmt.Sprintf("the body ended early, after %d bytes", b.total)}
}
