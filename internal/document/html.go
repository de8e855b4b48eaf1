package document

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/celld-exporter/celld-exporter/internal/chart"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	pageCSS string
	//go:embed copy.js
	copyScript string

	page = template.Must(template.New("page").Parse(markup))
)

// Policy returns the content security policy of a document as HTML. It allows
// the document's own style sheet and its copy buttons, and nothing to be fetched.
func Policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(pageCSS+chart.CSS) + "; script-src " + hash(copyScript) +
		"; img-src data:; base-uri 'none'; form-action 'self'"
}

// WriteHTML writes the document as one page that needs no other file. With no
// Menu it is taken to be for mail, and has no script, which filters would refuse.
func (d *Document) WriteHTML(w io.Writer) error {
	return page.Execute(w, struct {
		*Document
		Policy string
		Style  template.CSS
		Script template.JS
	}{d, Policy(), template.CSS(pageCSS + chart.CSS), template.JS(copyScript)})
}
