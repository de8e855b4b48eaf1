package recommend

// holdReason returns the first reason for a hold that applies.
func (d *decision) holdReason() Reason {
	_, needed := d.needed()
	switch {
	case d.stopped():
		return ReasonStopped
	case d.load.Answered == 0:
		return ReasonNoData
	case d.pause != 0:
		return d.pause.reason()
	case d.futileNeed() != nil:
		return ReasonNodesWillNotHelp
	case d.beyondLimit() > 0 && d.declined():
		return ReasonDeclined
	case d.beyondLimit() > 0:
		return ReasonAtMaximum
	case d.inUpCooldown(), d.inDownCooldown() && needed <= d.current:
		return ReasonCooldown
	}
	for _, hold := range [...]Reason{ReasonIncompleteData, ReasonLimitsUnknown, ReasonNoHeadroom, ReasonChurn} {
		if d.doubtFor(hold) != nil {
			return hold
		}
	}
	_, ahead := d.largest(func(n *need) int { return n.toRemove })
	switch {
	case needed > d.current || d.urgentNow():
		return ReasonStabilizing
	case max(ahead, d.minimum()) >= d.current:
		return ReasonSteady
	case d.doubtFor(ReasonRemovalUnsafe) != nil || len(d.forbidding) > 0 || d.nodesForOtherLimits() >= d.current:
		return ReasonRemovalUnsafe
	case d.standing >= d.current:
		return ReasonStanding
	}
	return ReasonStabilizing
}
