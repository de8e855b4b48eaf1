// Package manual lays the docs out as pages, so that an alert's runbook and a finding's
// entry open with nothing more to install. docs/NAME.md is served at /docs/NAME.
package manual

import (
	"html/template"
	"io/fs"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/celld-exporter/celld-exporter/internal/report/document"
)

// Index lists the pages, with the sections of each. A page's link is its name after base.
func Index(pages fs.FS, base string) (*document.Document, error) {
	files, err := fs.Glob(pages, "*.md")
	if err != nil {
		return nil, err
	}
	table := document.Table{Columns: []string{"Page", "Covers"}}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".md")
		page, err := Page(pages, name)
		if err != nil {
			return nil, err
		}
		var topics []string
		for _, section := range page.Sections[1:] {
			topics = append(topics, section.Title)
		}
		table.Rows = append(table.Rows, []document.Phrase{{Text: page.Title, Link: base + name}, {Text: strings.Join(topics, " · ")}})
	}
	return &document.Document{Title: "The manual", Sections: []document.Section{{Blocks: []document.Block{table}}}}, nil
}

// Page lays out the page of that name, with a section for each second-level heading.
func Page(pages fs.FS, name string) (*document.Document, error) {
	source, err := fs.ReadFile(pages, name+".md")
	if err != nil {
		return nil, err
	}
	// A table's alignment would be a style attribute, which the pages' security policy forbids.
	markdown := goldmark.New(goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))))
	tree := markdown.Parser().Parse(text.NewReader(source))
	relink(tree, pages)

	page := &document.Document{Sections: []document.Section{{}}}
	for block := tree.FirstChild(); block != nil; block = block.NextSibling() {
		if heading, ok := block.(*ast.Heading); ok {
			title := strings.ReplaceAll(string(heading.Lines().Value(source)), "`", "")
			switch heading.Level {
			case 1:
				page.Title = title
				continue
			case 2:
				page.Sections = append(page.Sections, document.Section{Anchor: anchor(title), Title: title})
				continue
			}
			heading.SetAttributeString("id", []byte(anchor(title)))
		}
		var html strings.Builder
		if err := markdown.Renderer().Render(&html, source, block); err != nil {
			return nil, err
		}
		section := &page.Sections[len(page.Sections)-1]
		section.Blocks = append(section.Blocks, document.Prose{HTML: template.HTML(html.String())})
	}
	return page, nil
}

// relink aims each link at the served page. A link or picture whose file is not served becomes its words.
func relink(parent ast.Node, pages fs.FS) {
	for node := parent.FirstChild(); node != nil; {
		next := node.NextSibling()
		relink(node, pages)
		switch node := node.(type) {
		case *ast.Image:
			unwrap(node)
		case *ast.Link:
			if to, ok := served(string(node.Destination), pages); ok {
				node.Destination = []byte(to)
			} else {
				unwrap(node)
			}
		}
		node = next
	}
}

// served returns where a link in the manual leads once it is served, if anywhere.
func served(link string, pages fs.FS) (string, bool) {
	file, _, _ := strings.Cut(link, "#")
	if file == "" || strings.HasPrefix(link, "https://") {
		return link, true
	}
	_, err := fs.Stat(pages, file)
	return strings.TrimSuffix(file, ".md") + link[len(file):], err == nil
}

// unwrap puts a node's children in its place.
func unwrap(node ast.Node) {
	parent := node.Parent()
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	parent.RemoveChild(parent, node)
}

// anchor is the one that GitHub gives a heading, so that a link works there and
// here. goldmark's own would change the underscores in a finding's code.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
