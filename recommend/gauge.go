package recommend

// gauge is the reading of a level that says that a fleet is too small, and not by how much.
func (e *evaluation) gauge(level, target float64, detail func(side string) string) reading {
	if level > target {
		r := exactly(e.more(1), detail("above"))
		r.level = level
		return r
	}
	r := reading{detail: detail("within")}
	if level*float64(whole) > target*float64(retractShare) {
		r.toRetract = e.more(1)
	}
	if level*float64(whole) > target*float64(removeShare) {
		r.toRemove = e.current
	}
	return r
}

func slownessCure(*evaluation) string {
	return "one cell runs on one node, so look for a busy cell, slow application code or a slow bucket"
}
