package recommend

// measureCalendar passes on the floors that people have set.
func measureCalendar(f *facts) reading {
	due, kept := min(f.obs.Calendar.Due.Size, mostNodes), f.obs.Calendar.floor()
	return reading{nodes: due, toRetract: due, toRemove: kept, toKeep: kept}
}

// floor is the size that the calendar lets no advice go below, or 0.
func (c *Calendar) floor() int { return min(max(c.Due.Size, c.Kept.Size), mostNodes) }

// leftToScheduler reports whether a removal that is proved safe should still be waited for, and not asked for.
func (s *situation) leftToScheduler() bool {
	return s.scheduled && (s.closeEnoughForHPA() || !s.Lasted(s.provedSince, s.settings.ScaleUp.Window+s.settings.ScaleDown.Cooldown))
}

// closeEnoughForHPA reports whether an autoscaler carries out the schedule, and may take the present size for its step.
func (s *situation) closeEnoughForHPA() bool {
	return s.obs.Calendar.Automatic && WithinTolerance(s.current, s.obs.Calendar.floor())
}

// WithinTolerance reports whether a Kubernetes autoscaler would ignore a change of size. By default, it ignores one of a tenth or less.
func WithinTolerance(from, to int) bool { return max(to-from, from-to) <= from/10 }

func describeCalendar(f *facts, r *reading, _ tense) string {
	switch c := &f.obs.Calendar; {
	case r.nodes > f.current || r.nodes > 0 && r.nodes == f.obs.Calendar.floor():
		return c.Due.Detail
	case f.obs.Calendar.floor() > 0:
		return c.Kept.Detail
	}
	return "the calendar has no floor for now"
}
