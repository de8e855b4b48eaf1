package document

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"reflect"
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
