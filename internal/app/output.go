package app

import (
	"cmp"
	"encoding/json"
	"os"

	"golang.org/x/term"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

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
