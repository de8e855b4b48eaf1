package pages

import (
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/docs"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

func steady(namespace, name string) fleet.View {
	view := fleet.View{Spec: fleet.Spec{ID: fleet.ID{Namespace: namespace, Name: name}}}
	view.Observation.Snapshot.Time = time.Now().Add(time.Hour) // It is not overdue, however slow the machine.
	view.Advice.Action, view.Advice.Reason = recommend.Hold, recommend.ReasonSteady
	view.Advice.Headline = "advice for [" + namespace + "][" + name + "]"
	return view
}

func get(t *testing.T, target string, views ...fleet.View) (code int, page string) {
	t.Helper()
	store := historytest.Open(t, t.TempDir())
	defer store.Close()
	mux := http.NewServeMux()
	for pattern, handler := range Routes(Options{Views: func() []fleet.View { return views }, Store: store}) {
		mux.Handle(pattern, handler)
	}
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, target, nil))
	_, page, _ = strings.Cut(response.Body.String(), "<main")
	page, _, _ = strings.Cut(page, "</main>")
	return response.Code, html.UnescapeString(page)
}

func TestTheWaysToNameAFleet(t *testing.T) {
	views := []fleet.View{steady("a", "b"), steady("", "a/b"), steady("prod", "chat"), steady("test", "chat"), steady("prod", "games")}
	for query, want := range map[string]struct {
		code int
		text string
	}{
		"namespace=prod&fleet=chat":  {http.StatusOK, "[prod][chat]"},
		"fleet=test/chat":            {http.StatusOK, "[test][chat]"},
		"fleet=games":                {http.StatusOK, "[prod][games]"},
		"fleet=a/b":                  {http.StatusOK, "[][a/b]"},
		"namespace=a&fleet=b":        {http.StatusOK, "[a][b]"},
		"fleet=chat":                 {http.StatusNotFound, "./fleet?fleet=chat&namespace=test"},
		"namespace=test&fleet=games": {http.StatusNotFound, "No such fleet"},
	} {
		if code, page := get(t, "/fleet?"+query, views...); code != want.code || !strings.Contains(page, want.text) {
			t.Errorf("%s gives %d, want %+v:\n%s", query, code, want, page)
		}
	}
}

func TestWhichFleetsNeedAPerson(t *testing.T) {
	finding := func(severity recommend.Severity) func(*fleet.View) {
		return func(v *fleet.View) { v.Advice.Findings = []recommend.Finding{{Severity: severity}} }
	}
	for name, c := range map[string]struct {
		change func(*fleet.View)
		needs  bool
	}{
		"advice up":          {func(v *fleet.View) { v.Advice.Action = recommend.ScaleUp }, true},
		"advice down":        {func(v *fleet.View) { v.Advice.Action = recommend.ScaleDown }, true},
		"dark":               {func(v *fleet.View) { v.Advice.Reason = recommend.ReasonNoData }, true},
		"shedding on a hold": {func(v *fleet.View) { v.Advice.Urgent = true }, true},
		"at its maximum":     {func(v *fleet.View) { v.Advice.Blocked = &recommend.Blocked{} }, true},
		"a step on a hold":   {func(v *fleet.View) { v.Advice.Steps = []fleet.Step{{}} }, true},
		"a partial list":     {func(v *fleet.View) { v.Spec.Stale = "b.json is empty" }, true},
		"no longer polled":   {func(v *fleet.View) { v.Observation.Snapshot.Time = time.Now().Add(-time.Hour) }, true},
		"a critical finding": {finding(recommend.Critical), true},
		"a warning":          {finding(recommend.Warning), true},
		"a cooldown":         {func(v *fleet.View) { v.Advice.Reason = recommend.ReasonCooldown }, false},
	} {
		view := steady("prod", "z")
		c.change(&view)
		_, page := get(t, "/", steady("prod", "a"), view)
		if got := strings.Contains(page, "1 fleet needs a person"); got != c.needs || c.needs && strings.Index(page, "prod/z") > strings.Index(page, "prod/a") {
			t.Errorf("%s: want it counted, and listed first: %v\n%s", name, c.needs, page)
		}
	}
}

func TestAFleetThatIsNoLongerPolledOffersNoCommand(t *testing.T) {
	view := steady("", "chat")
	view.Advice.Steps = []fleet.Step{{Text: "Add a node.", Command: poller.Known("fly scale count 3")}}
	if _, page := get(t, "/fleet?fleet=chat", view); !strings.Contains(page, "fly scale") {
		t.Fatalf("a fresh page has no command:\n%s", page)
	}
	view.Observation.Snapshot.Time = time.Now().Add(-time.Hour)
	if _, page := get(t, "/fleet?fleet=chat", view); strings.Contains(page, "fly scale") || !strings.Contains(page, `data-tone="bad"`) {
		t.Errorf("got\n%s", page)
	}
}

func TestTheFilterMatchesPartsOfNamesAndWholeLabels(t *testing.T) {
	var views []fleet.View
	for name, team := range map[string]string{"rooms": "chat", "bots": "chatops", "board": "real time"} {
		view := steady("prod", name)
		view.Spec.Labels = map[string]string{"team": team}
		views = append(views, view)
	}
	for typed, want := range map[string]string{
		"team=chat": "rooms", "team = chat": "rooms", `team="real time"`: "board", "BO": "board bots", "bo team=chatops": "bots",
		"team=chat team=chatops": "bots rooms", "team=cha": "",
	} {
		_, page := get(t, "/?filter="+url.QueryEscape(typed), views...)
		var got []string
		for _, row := range regexp.MustCompile(`>prod/(\w+)</a>`).FindAllStringSubmatch(page, -1) {
			got = append(got, row[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s finds %q, want %s", typed, got, want)
		}
	}
	if code, _ := get(t, "/?filter=team!%3Dchat", views...); code != http.StatusBadRequest {
		t.Errorf("a matcher that we do not have gives %d", code)
	}
}

func TestEveryLinkInTheManualOpens(t *testing.T) {
	files, _ := fs.Glob(docs.Pages, "*.md")
	bodies := map[string]string{}
	for _, file := range append(files, "") {
		path := "/docs/" + strings.TrimSuffix(file, ".md")
		_, bodies[path] = get(t, path)
	}
	_, bodies["/docs"] = get(t, "/docs")
	opens := func(from, link string) {
		to, err := (&url.URL{Path: from}).Parse(link)
		if err == nil && to.Host != "" {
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
	for _, path := range []string{"/docs/gone", "/docs/..%2Fapi", "/docs/images/fleet.png"} {
		if code, _ := get(t, path); code != http.StatusNotFound {
			t.Errorf("%s: got status %d", path, code)
		}
	}
}

func TestAFleetsPageIsInItsOwnZoneUnlessTheReaderChooses(t *testing.T) {
	view := steady("", "chat")
	view.Spec.Timezone = time.FixedZone("JST", 9*60*60)
	for query, want := range map[string]string{"": " JST.", "&tz=utc": " UTC."} {
		if _, page := get(t, "/fleet?fleet=chat"+query, view); !strings.Contains(page, want) {
			t.Errorf("%q lacks %q:\n%s", query, want, page)
		}
	}
}
