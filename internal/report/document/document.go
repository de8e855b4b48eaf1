// Package document lays out a report once, and writes it for a terminal, as
// Markdown or as HTML. Every string in a [Document] is plain text: each writer
// escapes it, so that nothing a user named can become markup.
package document

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/chart"
)

// Document is a titled list of sections.
type Document struct {
	Title string
	// Lead is a line under the title.
	Lead     string
	Sections []Section
	// Menu, Controls and Refresh are for a page that is served. Only HTML shows them.
	Menu     []Phrase
	Controls *Controls
	// Refresh is how often an open page asks for itself again. It is 0 for one that never changes.
	Refresh time.Duration
}

// Shown returns the sections without their empty blocks, and leaves out those that then have none.
func (d *Document) Shown() (shown []Section) {
	for _, section := range d.Sections {
		if section.Blocks = slices.DeleteFunc(slices.Clone(section.Blocks), Block.empty); len(section.Blocks) > 0 || section.Costly {
			shown = append(shown, section)
		}
	}
	return shown
}

// Section is a run of blocks. One with no title belongs to the document as a whole.
type Section struct {
	// Anchor is what a link of "#"+Anchor leads to.
	Anchor string
	Title  string
	Badge  Phrase
	// Tone colors the section's title and edge, and Link is shown beside its title. Only HTML shows them.
	Tone Tone
	Link Phrase
	// Costly is true for a section that most refreshes go without: one that has
	// the query parameter brief=true gets no Blocks for it. It needs an Anchor.
	Costly bool
	// Folded is true for a section of which HTML shows only the title, until a reader opens it.
	Folded bool
	// Compact is true for a section whose blocks a terminal shows with no blank line between them.
	Compact bool
	Blocks  []Block
}

// Tone is how much a phrase matters. Color shows it, and the words must too.
type Tone string

// The tones.
const (
	Plain  Tone = ""
	Quiet  Tone = "quiet"
	Good   Tone = "good"
	Notice Tone = "notice"
	Warn   Tone = "warn"
	Bad    Tone = "bad"
)

// Say returns words in the tone.
func (t Tone) Say(text string) Phrase { return Phrase{Text: text, Tone: t} }

// Phrase is a few words. As a [Block] it is a paragraph, with only its Text and Tone.
type Phrase struct {
	Text string
	Tone Tone
	// Link is a relative URL. Only HTML shows it.
	Link string
	// More starts a new line under Text. A terminal shows it only in a table's last column.
	More string
}

// Block is a [Phrase], or one of the types below.
type Block interface{ empty() bool }

// Heading divides a section.
type Heading string

// Facts are labelled figures.
type Facts []Fact

// Fact is a figure, with a note that puts it in context.
type Fact struct{ Label, Value, Note string }

// Table has one phrase in each row for each column. Only the last column should hold sentences.
type Table struct {
	Columns []string
	// Figures is how many of the columns after the first hold figures.
	Figures int
	Rows    [][]Phrase
}

// Add adds a row of plain text.
func (t *Table) Add(texts ...string) {
	row := make([]Phrase, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	t.Rows = append(t.Rows, row)
}

// Numeric reports whether a column holds figures.
func (t Table) Numeric(column int) bool { return 0 < column && column <= t.Figures }

// Code is text to copy exactly.
type Code struct{ Label, Language, Text string }

// Steps is a numbered list of things to do.
type Steps []fleet.Step

// Prose is HTML from our own manual, and the one block that is not escaped. Only HTML shows it.
type Prose struct{ HTML template.HTML }

// Figure is a chart. Only HTML shows it.
type Figure struct{ *chart.Chart }

func (Heading) empty() bool  { return false }
func (p Phrase) empty() bool { return p.Text == "" }
func (Facts) empty() bool    { return false }
func (t Table) empty() bool  { return len(t.Rows) == 0 }
func (c Code) empty() bool   { return c.Text == "" }
func (s Steps) empty() bool  { return len(s) == 0 }
func (Prose) empty() bool    { return false }
func (f Figure) empty() bool { return f.Chart == nil }
func (Form) empty() bool     { return false }

// Controls let a reader choose what a page shows.
type Controls struct {
	// Groups are rows of links. The one in force has no Link.
	Groups [][]Phrase
	Form   Form
}

// Form asks for the same page with other query parameters. Only HTML shows it.
type Form struct {
	Legend string
	Fields []Field
	// Hidden are the other query parameters that the form sends.
	Hidden url.Values
	Button string
}

// Field is one query parameter of a [Form].
type Field struct{ Label, Name, Value, Placeholder string }

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	script string

	// A file leaves out the links to the daemon's other pages, which would lead nowhere.
	served = parsePage(func(link string) bool { return link != "" })
	alone  = parsePage(func(link string) bool { return strings.HasPrefix(link, "#") })
)

func parsePage(isLink func(string) bool) *template.Template {
	kind := func(b Block) string { return reflect.TypeOf(b).Name() }
	return template.Must(template.New("page").Funcs(template.FuncMap{"kind": kind, "isLink": isLink, "isLong": isLong}).Parse(markup))
}

// isLong reports whether a cell's text should wrap, where a figure or a short name is kept on one line.
func isLong(p Phrase) bool { return p.More != "" || runewidth.StringWidth(p.Text) > 28 }

// Policy returns the content security policy of a document as HTML. It allows
// the document's own style sheet and script, and nothing to be fetched but the page itself, to refresh it.
func Policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(pageCSS+chart.CSS) + "; script-src " + hash(script) +
		"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'self'"
}

// WriteHTML writes the document as one page that needs no other file. With no
// Menu it is taken to be for mail, and has no script, which filters would refuse.
func (d *Document) WriteHTML(w io.Writer) error {
	page := served
	if d.Menu == nil {
		page = alone
	}
	return page.Execute(w, struct {
		*Document
		Policy string
		Style  template.CSS
		Script template.JS
	}{d, Policy(), template.CSS(pageCSS + chart.CSS), template.JS(script)})
}
