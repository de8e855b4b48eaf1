package recommend

// calendar passes on the floors that people have set.
func calendar(f *facts) reading {
	due, kept := min(f.obs.Calendar.Due.Size, mostNodes), f.floor()
	return reading{nodes: due, toRetract: due, toRemove: kept, toKeep: kept}
}

// floor is the size that the calendar lets no advice go below, or 0.
func (f *facts) floor() int {
	return min(max(f.obs.Calendar.Due.Size, f.obs.Calendar.Kept.Size), mostNodes)
}

// scheduled reports whether a scheduler, and not a person, is expected to resize the fleet.
func (f *facts) scheduled() bool { return f.settings.Strategy == Scheduled && f.obs.Calendar.Scheduled }

// carriedBySchedule reports whether a schedule allows for this time's load, so that the targets can be higher.
func (f *facts) carriedBySchedule() bool { return f.scheduled() && f.floor() > 0 && !f.idleEvictionOff }

// leftToScheduler reports whether a removal that is proved safe should still be waited for, and not asked for.
func (s *situation) leftToScheduler() bool {
	if !s.scheduled() {
		return false
	}
	ignored := s.obs.Calendar.Automatic && WithinTolerance(s.current, s.floor())
	return ignored || !s.Lasted(s.provedSince, s.settings.ScaleUp.Window+s.settings.ScaleDown.Cooldown)
}

// WithinTolerance reports whether a Kubernetes autoscaler would ignore a change of size. By default, it ignores one of a tenth or less.
func WithinTolerance(from, to int) bool { return max(to-from, from-to) <= from/10 }

const noSchedule = "advice follows the present load, because no schedule has been approved"

func describeCalendar(f *facts, r *reading, _ tense) string {
	switch c := &f.obs.Calendar; {
	case r.nodes > f.current || r.nodes > 0 && r.nodes == f.floor():
		return c.Due.Detail
	case f.floor() > 0:
		return c.Kept.Detail
	}
	return "the calendar has no floor for now"
}
