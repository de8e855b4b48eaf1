package recommend

import (
	"slices"
	"time"
)

// floor is a size that no removal may go below, until a time.
type floor struct {
	Size  int         `json:"size"`
	Until time.Time   `json:"until"`
	Why   floorReason `json:"why"`
}

type floorReason string

const (
	// hiddenLoad is the size that was needed before a removal, a restart, a drain or a rollout.
	// Each leaves cells dormant until their next request, so the load dips and then returns.
	hiddenLoad floorReason = "hidden_load"
	// risingLoad is one node more than that, since load that rises meanwhile may be new, and come on top of what is hidden.
	risingLoad floorReason = "rising_load"
	// undoneRemoval is the size that a removal had to be undone to, in a hurry.
	undoneRemoval floorReason = "undone_removal"
	// raisedSchedule is the size that a fleet was raised to, above its schedule.
	raisedSchedule floorReason = "raised_schedule"
)

const (
	// cellsReturnWithin is how long hidden load is expected back for, if none is seen returning.
	cellsReturnWithin = time.Hour
	// keptAfterUndoing keeps a fault that returns a little less often than the scale-down
	// window from having a node added and removed all day.
	keptAfterUndoing = 6 * time.Hour
	// RaisedFor is how long a size is kept once it has been raised above a schedule.
	RaisedFor = 24 * time.Hour
)

// floors are those that have yet to end. A method returns a new list, and leaves the old one as it was.
type floors []floor

// highest returns the highest floor that has one of some reasons, or of any if none is given.
func (all floors) highest(reasons ...floorReason) (top floor) {
	for _, f := range all {
		if f.Size > top.Size && (len(reasons) == 0 || slices.Contains(reasons, f.Why)) {
			top = f
		}
	}
	return top
}

func (all floors) without(drop func(floor) bool) floors {
	if !slices.ContainsFunc(all, drop) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), drop)
}

// with adds a floor, in place of those that it makes redundant.
func (all floors) with(added floor) floors {
	covered := func(f floor) bool { return f.Why == added.Why && f.Size <= added.Size && !f.Until.After(added.Until) }
	return append(slices.Clip(all.without(covered)), added)
}

// hiddenUntil returns when the last floor for hidden load ends, which is zero if there is none.
func (all floors) hiddenUntil() (until time.Time) {
	for _, f := range all {
		if f.Why == hiddenLoad && f.Until.After(until) {
			until = f.Until
		}
	}
	return until
}

// prolonged makes the hidden load that would outlast one time last until another.
func (all floors) prolonged(outlasting, until time.Time) floors {
	for _, f := range all {
		if f.Why == hiddenLoad && f.Until.After(outlasting) && f.Until.Before(until) {
			all = all.with(floor{f.Size, until, hiddenLoad})
		}
	}
	return all
}

// kept is what the fleet's recent past keeps it from going below.
type kept struct {
	Floors floors `json:"floors,omitempty"`
	// Returned is the load, in full nodes, that the fleet has come back to since load was last hidden.
	Returned float64 `json:"returned,omitzero"`
}

// next takes in a poll. neededBefore is the most nodes that were needed in the scale-down window before it.
func (k kept) next(f *measured, neededBefore int) kept {
	// Whoever removes a node from a fleet that was raised has taken the raise back.
	k.Floors = k.Floors.without(func(old floor) bool {
		return !old.Until.After(f.Now) || old.Why == raisedSchedule && f.resize.kind == removed
	})
	if f.resize.To > f.resize.From {
		if f.asked.urgent && f.Within(f.change.RemovedAt, recentChange) {
			k.Floors = k.Floors.with(floor{f.current, f.Now.Add(keptAfterUndoing), undoneRemoval})
		}
		// While nobody was watching, a step of the schedule may have begun and ended.
		if f.scheduled && f.current > f.obs.Calendar.floor() && f.gap == noGap {
			k.Floors = k.Floors.with(floor{f.current, f.Now.Add(RaisedFor), raisedSchedule})
		}
	}
	k = k.followHiddenLoad(f, neededBefore)
	if until := k.Floors.hiddenUntil(); f.tighter && !until.IsZero() {
		k.Floors = k.Floors.with(floor{f.current, until, hiddenLoad}) // It was counted in larger nodes.
	}
	return k
}

func (k kept) followHiddenLoad(f *measured, neededBefore int) kept {
	// Rollouts that are closer together than this hide the same load, and cells are
	// still returning for as long as the load rises by a twentieth in this time.
	const sameRun, rise = cellsReturnWithin / 2, 1.05

	fill, measured := f.Capacity.Fill(f.Movable).Get()
	until := k.Floors.hiddenUntil()
	replacing := f.replacingCells()
	crashed := f.roll.Restarted+f.roll.FoundDown > 0 && !replacing
	// Nodes may have restarted while they were silent, or during a short break in our own polls.
	unwatched := f.roll.Gaps > 0 || f.gap != noGap && f.Within(f.lastPoll, cellsReturnWithin)
	switch {
	case crashed || replacing || unwatched || f.roll.Left > 0 || f.resize.kind == removed:
		until = f.Now.Add(cellsReturnWithin)
		switch {
		case crashed: // It may be the returning cells that crash a node, so no poll has seen them.
			k.Floors = k.Floors.prolonged(f.Now, until)
		case replacing:
			k.Floors = k.Floors.prolonged(until.Add(-sameRun), until)
		case f.resize.kind == removed: // Its dip may mask the cells that return from the removals before it.
			k.Floors = k.Floors.prolonged(f.Now, f.Now.Add(sameRun))
		}
		if crashed && f.load.Answered == 0 { // Any load may have felled them all.
			neededBefore = mostNodes
		} else if f.roll.FoundDown > 0 { // Unknown is not zero, so each such node is taken to have been needed.
			neededBefore = max(neededBefore, min(plus(f.nodesToRemove(), f.roll.FoundDown), f.current))
		}
		k.Floors, k.Returned = k.Floors.with(floor{neededBefore, until, hiddenLoad}), fill
	case until.IsZero() || !measured:
	case fill > rise*k.Returned:
		k.Floors, k.Returned = k.Floors.prolonged(f.Now, f.Now.Add(sameRun)), fill
		k.Floors = k.Floors.with(floor{plus(k.Floors.highest(hiddenLoad).Size, 1), f.Now.Add(f.settings.ScaleDown.Window), risingLoad})
	case f.Within(until.Add(-cellsReturnWithin), f.settings.ScaleDown.Window):
		k.Returned = min(k.Returned, fill) // The dip may show only after the restart does.
	}
	return k
}
