package manual

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/celld-exporter/celld-exporter/docs"
	"github.com/celld-exporter/celld-exporter/recommend"
)

func get(pages fs.FS, path string) (code int, body string) {
	mux, response := http.NewServeMux(), httptest.NewRecorder()
	for pattern, handler := range Routes(pages) {
		mux.Handle(pattern, handler)
	}
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response.Code, response.Body.String()
}

func TestAPageKeepsOnlyTheLinksThatOpen(t *testing.T) {
	pages := fstest.MapFS{"other.md": {}, "page.md": {Data: []byte("# The title\n\n## hot_node\n\n### Why `--flag` fails?\n\n" +
		"[here](#hot_node), [there](other.md#a), [a *file*](../deploy/x.yml), [gone](gone.md), ![a picture](images/x.png) and `<b>`\n")}}
	_, body := get(pages, "/docs/page")
	for _, want := range []string{
		"<h1>The title</h1>", `<section id="hot_node">`, `<h3 id="why---flag-fails">`,
		`<a href="#hot_node">here</a>, <a href="other#a">there</a>, a <em>file</em>, gone, a picture and <code>&lt;b&gt;</code>`,
	} {
		if !strings.Contains(body, want) {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
	for _, path := range []string{"/docs/gone", "/docs/..%2Fpage"} {
		if code, _ := get(pages, path); code != http.StatusNotFound {
			t.Errorf("%s: got status %d", path, code)
		}
	}
}

func TestEveryLinkInTheManualOpens(t *testing.T) {
	files, _ := fs.Glob(docs.Pages, "*.md")
	bodies := map[string]string{}
	for _, file := range files {
		path := "/docs/" + strings.TrimSuffix(file, ".md")
		_, bodies[path] = get(docs.Pages, path)
	}
	opens := func(from, link string) {
		to, err := (&url.URL{Path: from}).Parse(link)
		if err == nil && (to.Host != "" || to.Path == "/" || to.Path == "/review") {
			return
		}
		if err != nil || bodies[to.Path] == "" || to.Fragment != "" && !strings.Contains(bodies[to.Path], ` id="`+to.Fragment+`"`) {
			t.Errorf("%s links to %s, which is not there", from, link)
		}
	}
	for path, body := range bodies {
		for _, link := range regexp.MustCompile(`<a href="(.*?)"`).FindAllStringSubmatch(body, -1) {
			opens(path, link[1])
		}
	}
	for _, code := range recommend.Codes() {
		opens("/", "docs/findings#"+string(code))
	}
}
