// Package app has the commands. Each is a struct of its flags, whose Run method puts the parts together.
// This file has what they share: the errors that choose an exit code, and output.
package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/term"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// ErrUsage is in every error that is the fault of a flag or of the configuration.
var ErrUsage = errors.New("bad usage")

// Usage marks err as [ErrUsage], and keeps its text.
func Usage(err error) error { return usageError{err} }

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{e.error, ErrUsage} }

// ErrDecisionsPending is what a review with --exit-code returns if a fleet needs a decision.
var ErrDecisionsPending = errors.New("a fleet needs a decision")

// format is the choice of an --output flag.
type format string

const (
	formatJSON format = "json"
	formatHTML format = "html"
)

// printable is the result of a command, which is also its JSON.
type printable interface{ Document() *document.Document }

func (f format) print(r printable) error {
	switch f {
	case formatJSON:
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case formatHTML:
		return r.Document().WriteHTML(os.Stdout)
	}
	return r.Document().WriteText(os.Stdout, terminal())
}

// terminal describes stdout. It has colour only if it is a terminal whose user has not opted out.
func terminal() document.Terminal {
	const usual, widest = 100, 120
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	return document.Terminal{
		Width: min(cmp.Or(max(width, 0), usual), widest),
		Color: err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
}

// progress tells stderr how far a slow command is: on one line of a terminal, and otherwise in a line now and then.
type progress struct {
	last  time.Time
	drawn bool
}

const clearLine = "\r\x1b[K"

// of returns a function that reports with a format, which takes how many are done and how many there are.
func (p *progress) of(format string) func(done, total int) {
	const pause = 2 * time.Second
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	return func(done, total int) {
		if onTerminal {
			fmt.Fprintf(os.Stderr, clearLine+format, done, total)
			p.drawn = true
		} else if time.Since(p.last) >= pause && done < total {
			fmt.Fprintf(os.Stderr, format+"\n", done, total)
			p.last = time.Now()
		}
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(os.Stderr, clearLine)
	}
}

// defaultGOGC sets how far the heap may grow between collections, unless the user has.
func defaultGOGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
