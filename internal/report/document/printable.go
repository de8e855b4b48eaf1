package document

import (
	"strconv"
	"strings"
	"unicode"
)

// printable spells out the characters that would move the cursor, end a line or reorder one.
func printable(text string) string {
	acts := func(r rune) bool { return unicode.IsControl(r) || r > 0xff && unicode.Is(unicode.Bidi_Control, r) }
	if !strings.ContainsFunc(text, acts) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if acts(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
