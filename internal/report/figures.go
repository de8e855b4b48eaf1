// Package report turns what we know of fleets into the blocks of a document, so that advice,
// a figure or a finding looks the same in status, the review and the pages. Package
// document writes those blocks as text, Markdown or HTML.
package report

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/words"
	"github.com/celld-exporter/celld-exporter/poller"
)

// Unknown stands for a figure that is not known.
const Unknown = "–"

// Count writes a figure with its thousands marked.
func Count[T int | uint64](figure poller.Optional[T]) string {
	return cmp.Or(ifKnown(figure, words.Number), Unknown)
}

// Bytes writes an amount of memory.
func Bytes(amount poller.Optional[uint64]) string {
	return cmp.Or(ifKnown(amount, words.Bytes), Unknown)
}

// Share writes how much of a limit, on each of so many nodes, is in use.
func Share(used, limit poller.Optional[uint64], nodes int) string {
	if !used.IsKnown() || limit.Or(0) == 0 || nodes == 0 {
		return Unknown
	}
	return words.Percent(float64(used.Or(0)) / float64(limit.Or(0)) / float64(nodes))
}

// Moment writes a time with its zone.
func Moment(t time.Time) string { return t.Format("Mon 2 Jan 15:04 MST") }

const (
	withYear = "Mon 2 Jan 2006 15:04 MST"
	week     = 7 * 24 * time.Hour
)

// money puts a symbol before the amount, and a code such as EUR after it. It has no sign.
func money(amount float64, currency poller.Optional[string]) string {
	figure, unit := humanize.FormatFloat("#,###.##", math.Abs(amount)), currency.Or("")
	if last, _ := utf8.DecodeLastRuneInString(unit); unicode.IsLetter(last) {
		return figure + " " + unit
	}
	return unit + figure
}

func inMinutes(n float64) string { return words.Duration(time.Duration(n * float64(time.Minute))) }

// spoken turns a code such as partly_followed into words.
func spoken[Code ~string](code Code) string { return strings.ReplaceAll(string(code), "_", " ") }

// ifKnown is empty for an unknown value.
func ifKnown[T comparable](o poller.Optional[T], say func(T) string) string {
	if value, ok := o.Get(); ok {
		return say(value)
	}
	return ""
}

// onlyIf is empty unless the text applies.
func onlyIf(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

// aside puts words in brackets, unless there are none.
func aside(text string) string { return onlyIf(text != "", " ("+text+")") }

// listed names as many items as a line has room for, and counts the rest.
func listed[T any](items []T, name func(T) string) string {
	const mostListed = 12
	var names []string
	for _, item := range items[:min(len(items), mostListed)] {
		names = append(names, name(item))
	}
	if len(items) > mostListed {
		names = append(names, words.Number(len(items)-mostListed)+" more")
	}
	return words.List(names, "and")
}

func paragraphs(tone document.Tone, texts ...string) (blocks []document.Block) {
	for _, text := range texts {
		blocks = append(blocks, tone.Say(text))
	}
	return blocks
}

// groupBy joins the items that have the same key, where the first of them stands. An empty key is shared with none.
func groupBy[T any](items []T, key func(*T) string) (groups [][]*T) {
	index := map[string]int{}
	for i := range items {
		item := &items[i]
		if j, found := index[key(item)]; found && key(item) != "" {
			groups[j] = append(groups[j], item)
		} else {
			index[key(item)], groups = len(groups), append(groups, []*T{item})
		}
	}
	return groups
}
