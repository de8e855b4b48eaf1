package manual

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAPageKeepsOnlyTheLinksThatOpen(t *testing.T) {
	pages := fstest.MapFS{"other.md": {}, "page.md": {Data: []byte("# The title\n\n## hot_node\n\n### Why `--flag` fails?\n\n" +
		"[here](#hot_node), [there](other.md#a), [a *file*](../deploy/x.yml), [gone](gone.md), ![a picture](images/x.png) and `<b>`\n")}}
	page, err := Page(pages, "page")
	var html strings.Builder
	if err != nil || page.WriteHTML(&html) != nil {
		t.Fatal(err)
	}
	body := html.String()
	for _, want := range []string{
		"<h1>The title</h1>", `<section id="hot_node">`, `<h3 id="why---flag-fails">`,
		`<a href="#hot_node">here</a>, <a href="other#a">there</a>, a <em>file</em>, gone, a picture and <code>&lt;b&gt;</code>`,
	} {
		if !strings.Contains(body, want) {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
}
