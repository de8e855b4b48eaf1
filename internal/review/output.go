package review

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/document"
)

// Format is a way to write a review.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	JSON     Format = "json"
	CSV      Format = "csv"
	HTML     Format = "html"
)

// Output is how to write a review.
type Output struct {
	Format Format
	// All lists every recommendation, as JSON always does.
	All      bool
	Terminal document.Terminal
}

// Write writes the review.
func (r *Review) Write(w io.Writer, output Output) error {
	switch output.Format {
	case Text:
		return r.Document(output.All).WriteText(w, output.Terminal)
	case Markdown:
		return r.Document(output.All).WriteMarkdown(w)
	case HTML:
		return r.Document(output.All).WriteHTML(w)
	case CSV:
		return r.writeCSV(w)
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	return fmt.Errorf("the output %q is not one of text, markdown, json, csv and html", output.Format)
}

// Zone returns the time zone of a name, or the machine's own for an empty one.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; give one such as UTC or Europe/Paris", name)
	}
	return zone, nil
}
