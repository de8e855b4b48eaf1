// Package words writes numbers, counts, amounts of memory and durations for people to read.
// Text that a program parses, such as PromQL or a setting, does not come from here.
package words

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number writes a count with separators, as in 2,520.
func Number[N int | uint64](n N) string {
	if n < 0 {
		return humanize.Comma(int64(n))
	}
	return humanize.BigComma(new(big.Int).SetUint64(uint64(n)))
}

// Decimal writes a number with separators and at most two decimal places, as in 1,250.5.
func Decimal(n float64) string { return humanize.Commaf(math.Round(n*100) / 100) }

// Bytes writes an amount of memory, as in 1.1 GiB.
func Bytes(n uint64) string { return humanize.IBytes(n) }

// Percent writes a ratio, where 1 is 100%.
func Percent(ratio float64) string { return strconv.FormatFloat(ratio*100, 'f', 0, 64) + "%" }

// Duration writes a length of time, as in "250 milliseconds", "2 hours 30 minutes" or "12 days".
// It is within a tenth of the truth: from five of a unit upwards, the next smaller unit is rounded away.
func Duration(d time.Duration) string {
	if d = max(d, 0).Round(time.Millisecond); 0 < d && d < time.Second {
		return Counted(int(d/time.Millisecond), "millisecond")
	}
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}
	for i, large := range units[:len(units)-1] {
		small := units[i+1]
		rounded := d.Round(small.size)
		switch {
		case rounded < large.size:
			continue
		case rounded >= 5*large.size || rounded%large.size == 0:
			return Counted(int(d.Round(large.size)/large.size), large.name)
		}
		return Counted(int(rounded/large.size), large.name) + " " + Counted(int(rounded%large.size/small.size), small.name)
	}
	return Counted(int(d.Round(time.Second)/time.Second), "second")
}

// Agreeing returns the wording that goes with a count.
func Agreeing[N int | uint64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Counted writes a count with its noun, as in "2 cells".
func Counted[N int | uint64](n N, noun string) string {
	return Number(n) + " " + noun + Agreeing(n, "", "s")
}

// Nodes writes a count of nodes.
func Nodes(n int) string { return Counted(n, "node") }

// SomeNodes names a part of a fleet: "2 of 5 nodes", "all 5 nodes" or "the only node".
func SomeNodes(some, all int) string {
	switch {
	case some < all:
		return Number(some) + " of " + Nodes(all)
	case some == 1:
		return "the only node"
	case some == 2:
		return "both nodes"
	}
	return "all " + Nodes(some)
}

// List joins items with a conjunction, as in "a, b and c".
func List(items []string, conjunction string) string { return english.WordSeries(items, conjunction) }

// Sentences joins clauses as whole sentences, and leaves out the empty ones.
// A clause must not begin with a name, because its first letter becomes a capital.
func Sentences(clauses ...string) string {
	var text strings.Builder
	for _, clause := range clauses {
		if clause == "" {
			continue
		}
		if text.Len() > 0 {
			text.WriteByte(' ')
		}
		first, width := utf8.DecodeRuneInString(clause)
		text.WriteRune(unicode.ToUpper(first))
		text.WriteString(strings.TrimSuffix(clause[width:], "."))
		if !strings.HasSuffix(clause, "?") {
			text.WriteByte('.')
		}
	}
	return text.String()
}
