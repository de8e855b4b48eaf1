package recommend

// cells sizes the fleet so that its resident cells stay within the target share of the cap.
func cells(e *evaluation) reading {
	if !e.load.CellCap.IsKnown() {
		return reading{detail: "no cell cap is known"}
	}
	n := e.load.Cells.Or(0)
	return e.cellCapacity().reading(e, number(n)+agreeing(n, " resident cell is", " resident cells are"))
}

func cellsOutcome(e *evaluation, size int) string { return e.cellCapacity().outcome(e, size) }

func (e *evaluation) cellCapacity() capacity {
	return capacity{e.load.Cells, e.load.CellCap, e.targets.Cells}
}
