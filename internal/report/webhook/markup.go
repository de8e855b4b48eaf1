package webhook

import (
	"strings"
	"unicode"
)

// Markup is a message, or part of one, in Slack's format.
type Markup string

// Text is the program's own words.
func Text(words string) Markup {
	return Markup(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(words))
}

// Bold is [Text] in bold.
func Bold(words string) Markup { return "*" + Text(words) + "*" }

// Literal is what a user wrote, such as a name. The format has no escape for *, _ or
// @channel, so it is set as code, with nothing left in it that could end the code or the line.
func Literal(written string) Markup {
	return "`" + Text(strings.Map(func(r rune) rune {
		switch {
		case r == '`':
			return '\''
		case !unicode.IsGraphic(r):
			return ' '
		}
		return r
	}, written)) + "`"
}

// Link leads to a URL.
func Link(url, words string) Markup {
	return "<" + Text(strings.ReplaceAll(url, "|", "%7C")) + "|" + Text(words) + ">"
}
