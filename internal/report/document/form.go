package document

import (
	"net/url"
	"slices"
)

// Form asks for the same page with other query parameters. Only HTML shows it.
type Form struct {
	Legend string
	Fields []Field
	// Kept are the query parameters that sending the form keeps, besides its own fields.
	Kept   url.Values
	Button string
}

// Field is one query parameter of a [Form].
type Field struct {
	Label, Name, Value, Placeholder string
	// Checkbox makes it a box that sends "true", and is ticked if Value is that.
	Checkbox bool
}

// Kind implements [Block].
func (Form) Kind() string { return "form" }

// Hidden is for page.html. It returns what is kept and is no field.
func (f Form) Hidden() url.Values {
	hidden := url.Values{}
	for name, values := range f.Kept {
		if !slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Name == name }) {
			hidden[name] = values
		}
	}
	return hidden
}
