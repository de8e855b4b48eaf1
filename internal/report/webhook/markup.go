package webhook

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Markup is a message, or part of one, in Slack's format.
type Markup string

// longestMessage is Discord's limit, which is the lowest of the chats that take Slack's format.
const longestMessage = 2000

// Fits reports whether a message is short enough to post. Chats count characters as UTF-16 does.
func (m Markup) Fits() bool { return len(utf16.Encode([]rune(string(m)))) <= longestMessage }

// Lines joins the lines that are not empty.
func Lines(lines ...Markup) Markup {
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(string(line) + "\n")
		}
	}
	return Markup(strings.TrimSuffix(text.String(), "\n"))
}

// plainWord is a word that no chat takes for a mention, a link, an emoji or a style.
var plainWord = regexp.MustCompile(`^[("]?(?:[\pL\pN\p{Sc}→%+'/-]|\pN[.,:]\pN)*[)".,;:]*$`)

// Text is sentences, which may hold what a user wrote, such as a note or a currency.
// Each word that a chat might act on is set as a [Literal], so that no caller has to know whose words are whose.
func Text(sentences string) Markup {
	all := strings.Split(sentences, " ")
	for i, word := range all {
		if !plainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,;")
			all[i] = string(Literal(bare)) + word[len(bare):]
		}
	}
	return Markup(strings.Join(all, " "))
}

// Bold is [Text] in bold.
func Bold(words string) Markup { return "*" + Text(words) + "*" }

// Literal sets text as code, since the format has no escape for *, _ or @channel.
// Nothing is left in it that could end the code or the line.
func Literal(text string) Markup {
	return "`" + escape(strings.Map(func(r rune) rune {
		switch {
		case r == '`':
			return '\''
		case !unicode.IsGraphic(r):
			return ' '
		}
		return r
	}, text)) + "`"
}

// Verbatim reports whether every chat shows a [Literal] of the text exactly as it is.
func Verbatim(text string) bool { return string(Literal(text)) == "`"+text+"`" }

// Link leads to a URL.
func Link(url, words string) Markup {
	return "<" + escape(strings.ReplaceAll(url, "|", "%7C")) + "|" + Text(words) + ">"
}

func escape(text string) Markup {
	return Markup(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text))
}
