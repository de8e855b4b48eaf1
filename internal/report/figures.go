// Package report turns what we know of fleets into the blocks of a document, so that advice,
// a figure or a finding looks the same in status, the review and the pages. Package
// document knows nothing of fleets, and writes those blocks as text, Markdown or HTML.
package report

import (
	"cmp"
	"math"
	"slices"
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

const week = 7 * 24 * time.Hour

// money puts a symbol before the amount, and a code such as EUR after it. It has no sign.
func money(amount float64, currency poller.Optional[string]) string {
	figure, unit := humanize.FormatFloat("#,###.##", math.Abs(amount)), currency.Or("")
	if last, _ := utf8.DecodeLastRuneInString(unit); unicode.IsLetter(last) {
		return figure + " " + unit
	}
	return unit + figure
}

func inMinutes(n float64) string {
	if n == 0 {
		return "none"
	}
	return words.Duration(time.Duration(n * float64(time.Minute)))
}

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

// nonEmpty leaves out the empty texts.
func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// mostListed is how many names one line has room for.
const mostListed = 12

// listed names the first items, and counts the rest.
func listed[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items[:min(len(items), mostListed)] {
		names = append(names, name(item))
	}
	if len(items) > mostListed {
		names = append(names, words.Number(len(items)-mostListed)+" more")
	}
	return words.List(names, "and")
}

// paragraphs leaves out the empty ones.
func paragraphs(tone document.Tone, texts ...string) (blocks []document.Block) {
	for _, text := range nonEmpty(slices.Clone(texts)...) {
		blocks = append(blocks, document.Paragraph{Text: text, Tone: tone})
	}
	return blocks
}
