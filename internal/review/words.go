package review

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/poller"
)

// none stands for a figure that is unknown.
const none = "–"

func nodes(n int) string { return english.Plural(n, "node", "") }

// Count writes a figure with its thousands marked, or a dash if it is unknown.
func Count[T int | uint64](figure poller.Optional[T]) string {
	if n, ok := figure.Get(); ok {
		return humanize.BigComma(new(big.Int).SetUint64(uint64(n)))
	}
	return none
}

// Bytes writes an amount of memory, or a dash if it is unknown.
func Bytes(amount poller.Optional[uint64]) string {
	if n, ok := amount.Get(); ok {
		return humanize.IBytes(n)
	}
	return none
}

// percent rounds down, so that 100% means all.
func percent(share float64) string { return humanize.Ftoa(math.Floor(share*1000+1e-6)/10) + "%" }

func wholePercent(share float64) string { return fmt.Sprintf("%.0f%%", share*100) }

func signedPercent(share float64) string {
	if math.Abs(share) < 0.005 {
		return "0%"
	}
	return fmt.Sprintf("%+.0f%%", share*100)
}

// Moment writes a time with its zone.
func Moment(t time.Time) string { return t.Format("Mon 2 Jan 15:04 MST") }

// span writes a length of time in its two largest units.
func span(d time.Duration) string {
	if d.Round(time.Second) < time.Minute {
		return max(d.Round(time.Second), min(d, time.Second).Round(time.Millisecond)).String()
	}
	minutes := int(d.Round(time.Minute).Minutes())
	large, small, units := minutes/60, minutes%60, "hm"
	if large >= 48 {
		large, small, units = large/24, large%24, "dh"
	}
	switch {
	case large == 0:
		return fmt.Sprintf("%dm", small)
	case small == 0:
		return fmt.Sprintf("%d%c", large, units[0])
	}
	return fmt.Sprintf("%d%c %d%c", large, units[0], small, units[1])
}

func minutes(n float64) string {
	if n == 0 {
		return "none"
	}
	return span(time.Duration(n * float64(time.Minute)))
}

func money(amount float64) string { return humanize.FormatFloat("#,###.##", amount) }
