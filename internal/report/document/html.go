package document

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/celld-exporter/celld-exporter/internal/report/chart"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	script string

	page = template.Must(template.New("page").Funcs(template.FuncMap{"isLong": isLong}).Parse(markup))
)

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
	if d.Menu == nil {
		d = d.withoutPageLinks()
	}
	return page.Execute(w, struct {
		*Document
		Policy string
		Style  template.CSS
		Script template.JS
	}{d, Policy(), template.CSS(pageCSS + chart.CSS), template.JS(script)})
}

// withoutPageLinks returns a copy with no links to the daemon's other pages, which would lead nowhere from a file.
func (d *Document) withoutPageLinks() *Document {
	isPageLink := func(p Phrase) bool { return strings.HasPrefix(p.Link, "./") }
	alone := *d
	alone.Sections = slices.Clone(d.Sections)
	for s := range alone.Sections {
		section := &alone.Sections[s]
		if isPageLink(section.Link) {
			section.Link = Phrase{}
		}
		section.Blocks = slices.Clone(section.Blocks)
		for b, block := range section.Blocks {
			if table, ok := block.(Table); ok {
				section.Blocks[b] = table.withoutLinks(isPageLink)
			}
		}
	}
	return &alone
}

func (t Table) withoutLinks(drop func(Phrase) bool) Table {
	t.Rows = slices.Clone(t.Rows)
	for r, row := range t.Rows {
		t.Rows[r] = slices.Clone(row)
		for c, cell := range row {
			if drop(cell) {
				t.Rows[r][c].Link = ""
			}
		}
	}
	return t
}
