package recommend

import (
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"
)

func number[N int | uint64](n N) string { return humanize.Comma(int64(min(uint64(n), math.MaxInt64))) }

func byteSize(n uint64) string { return humanize.IBytes(n) }

// percent formats a ratio, where 1 is 100%.
func percent(ratio float64) string { return strconv.FormatFloat(ratio*100, 'f', 0, 64) + "%" }

// span formats a duration to the precision that a person wants.
func span(d time.Duration) string {
	switch {
	case d >= 10*time.Minute:
		d = d.Round(time.Minute)
	case d >= time.Second:
		d = d.Round(time.Second)
	}
	return model.Duration(max(d, 0)).String()
}

// agreeing returns the wording that goes with a count.
func agreeing[N int | uint64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func counted[N int | uint64](n N, noun string) string {
	return number(n) + " " + noun + agreeing(n, "", "s")
}

func nodeCount(n int) string { return counted(n, "node") }

// someNodesAre begins a sentence such as "2 of 5 nodes are".
func (e *evaluation) someNodesAre(n int) string {
	return number(n) + " of " + nodeCount(e.load.Nodes) + agreeing(n, " is", " are")
}
