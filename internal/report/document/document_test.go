package document

import (
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		`=chat<b>"; ü`:    `=chat\<b\>"; ü`,
		"a|b *c* `d` [e]": "a\\|b \\*c\\* \\`d\\` \\[e\\]",
		"1. one":          `1\. one`,
		"- one":           `\- one`,
		"3.5 &amp; -2":    `3.5 \&amp; -2`,
		"a\n# b":          `a\\n\# b`,
	} {
		if got := escape(text); got != want {
			t.Errorf("%q becomes %s, want %s", text, got, want)
		}
	}
	var out strings.Builder
	writeMarkdownBlock(&out, Code{Text: "a\n```\nb"})
	if !strings.HasSuffix(out.String(), "\n````\na\n```\nb\n````\n") {
		t.Errorf("code can close its fence:%s", out.String())
	}
}

func TestTextFitsTheTerminalAndCannotSteerIt(t *testing.T) {
	const odd = "\x1b[2J\r\u202e"
	long := strings.Repeat("many words ", 30)
	d := Document{Title: odd, Lead: long, Sections: []Section{{Title: odd, Badge: Phrase{Text: "keep"}, Blocks: []Block{
		Heading(odd), Phrase{Text: odd + long}, Code{Text: odd}, Facts{{"a", odd, long}},
		Table{Columns: []string{"Name", "N", "Why"}, Figures: 1, Rows: [][]Phrase{
			{{Text: "日本語"}, {Text: "1"}, {Text: long, More: odd + long}}, {{Text: odd}, {Text: "22"}, {Text: ""}},
		}},
	}}}}
	for _, width := range []int{40, 80, 120} {
		var out strings.Builder
		if err := d.WriteText(&out, Terminal{Width: width}); err != nil || strings.ContainsAny(out.String(), "\x1b\r\u202e") {
			t.Fatalf("error %v, in %q", err, out.String())
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if runewidth.StringWidth(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
		if !strings.Contains(out.String(), "\n日本語"+strings.Repeat(" ", 12)+"1") {
			t.Errorf("wide characters are out of line:\n%s", out.String())
		}
	}
}
