package plan

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Unit turns demand back into what a person would count: cells or, where that is the tighter limit, memory.
type Unit struct {
	Memory bool
	// PerNode is the cells, or the bytes, of one full node.
	PerNode float64
}

// Describe gives demand to no more figures than a forecast can stand behind.
func (u Unit) Describe(demand float64) string {
	amount := min(demand*u.PerNode, 1e18)
	if u.Memory {
		return humanize.IBytes(uint64(amount)) + " of memory"
	}
	grain := math.Pow(10, max(math.Floor(math.Log10(amount))-2, 0))
	return humanize.Comma(int64(math.Round(amount/grain)*grain)) + " resident cells"
}

// describe says, in whole sentences, what a plan expects and when.
func describe(stretches []Stretch, size int, unit Unit, zone *time.Location) string {
	moment := func(t time.Time) string { return t.In(zone).Format("Monday at 15:04 MST") }
	now := stretches[0]
	peak := fmt.Sprintf("about %s on %s. That would fill %.0f%% of %s.",
		unit.Describe(now.Peak), moment(now.PeakAt), 100*now.Peak/float64(max(now.Size, 1)), english.Plural(now.Size, "node", ""))
	switch {
	case now.Size > size:
		return "Demand is forecast to reach " + peak
	case len(stretches) == 1:
		return "The forecast peaks at " + peak + " No other change is planned for a day."
	}
	next := stretches[1]
	return fmt.Sprintf("The forecast peaks at %s The next planned change is to %s, on %s.", peak, english.Plural(next.Size, "node", ""), moment(next.From))
}
