package review

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/poller"
)

func nodes(n int) string { return english.Plural(n, "node", "") }

// percent rounds down, so that 100% means all.
func percent(share float64) string { return humanize.Ftoa(math.Floor(share*1000+1e-6)/10) + "%" }

func wholePercent(share float64) string { return fmt.Sprintf("%.0f%%", share*100) }

func signedPercent(share float64) string {
	if math.Abs(share) < 0.005 {
		return "0%"
	}
	return fmt.Sprintf("%+.0f%%", share*100)
}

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

// money puts a symbol before the amount, and a code such as EUR after it.
func money(amount float64, currency poller.Optional[string]) string {
	figure, unit := humanize.FormatFloat("#,###.##", amount), currency.Or("")
	if last, _ := utf8.DecodeLastRuneInString(unit); unicode.IsLetter(last) {
		return figure + " " + unit
	}
	return unit + figure
}

func signedMoney(amount float64, currency poller.Optional[string]) string {
	switch {
	case amount > 0:
		return "+" + money(amount, currency)
	case amount < 0:
		return "-" + money(-amount, currency)
	}
	return "no change"
}

func (e *evidence) moment(t time.Time) string { return report.Moment(e.local(t)) }

// sentences are a paragraph in the making.
type sentences []string

func (s *sentences) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s sentences) String() string { return strings.Join(s, " ") }

// when is empty for an unknown value.
func when[T comparable](o poller.Optional[T], say func(T) string) string {
	if value, ok := o.Get(); ok {
		return say(value)
	}
	return ""
}
