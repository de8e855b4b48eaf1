package review

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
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
	All bool
	// Decisions leaves out all but the decisions and their total.
	Decisions bool
	// Served is true for a page of the daemon, which can link to the others.
	Served   bool
	Terminal document.Terminal
}

// Write writes the review.
func (r *Review) Write(w io.Writer, output Output) error {
	if output.Decisions && (output.Format == JSON || output.Format == CSV) {
		r = r.OnlyDecisions()
	}
	switch output.Format {
	case Text:
		return r.Document(output).WriteText(w, output.Terminal)
	case Markdown:
		return r.Document(output).WriteMarkdown(w)
	case HTML:
		return r.Document(output).WriteHTML(w)
	case CSV:
		return r.writeCSV(w)
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	return fmt.Errorf("the output %q is not one of text, markdown, json, csv and html", output.Format)
}

// OnlyDecisions returns the review without the fleets that need no decision. A what-if keeps them all, since each has an answer.
func (r *Review) OnlyDecisions() *Review {
	only := *r
	if r.WhatIf == nil {
		only.Fleets = r.Decisions()
	}
	return &only
}

// Zone returns the time zone of a name, or the machine's own for an empty one.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	return calendar.ParseZone(name)
}
