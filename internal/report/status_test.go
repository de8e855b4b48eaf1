package report

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func view(advice fleet.Advice, nodes ...poller.Node) fleet.View {
	return fleet.View{
		Spec: fleet.Spec{ID: fleet.ID{Namespace: advice.Namespace, Name: advice.Fleet}}, Advice: advice,
		Observation: recommend.Observation{Snapshot: poller.Snapshot{Nodes: nodes}},
	}
}

func node(name string, state poller.State) poller.Node {
	limits := poller.Limits{MaxResidentCells: poller.Known[uint64](1000), MemoryBytes: poller.Known[uint64](10 << 30)}
	return poller.Node{Target: poller.Target{Name: name, Limits: limits}, State: &state}
}

func text(t *testing.T, colour bool, views ...fleet.View) string {
	var out strings.Builder
	if err := (Status{api.NewStatus(views)}).Document().WriteText(&out, document.Terminal{Width: 100, Color: colour}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	n, yes := poller.Known[uint64], poller.Known(true)
	views := []fleet.View{view(fleet.Advice{
		Recommendation: recommend.Recommendation{
			Namespace: "prod", Fleet: "chat", Action: recommend.ScaleUp, Reason: recommend.ReasonShedding, Urgent: true,
			Current: 4, Recommended: poller.Known(5), Headline: "Add 1 node now: 4 → 5", Summary: "1 of 4 nodes is shedding.",
			Blocked: &recommend.Blocked{Reason: recommend.BlockedQuota, Detail: "the namespace has no memory left"},
			Findings: []recommend.Finding{{
				Code: "hot_node", Severity: recommend.Warning, Detail: "chat-0 is at 100%", Remedy: strings.Repeat("Spread the load. ", 7) + "Then wait.",
			}},
		},
		Steps:        []fleet.Step{{Text: strings.Repeat("Open the gate. ", 8) + "Then go on."}, {Text: "Add 1 node.", Command: poller.Known("kubectl scale --replicas=5")}},
		StandingSize: poller.Known(7),
		Apply: &fleet.Change{
			ManagedBy: poller.Known("Argo CD"), Patch: poller.Known("spec:\n  replicas: 5\n"),
			Command: poller.Known("kubectl scale --replicas=5"), Undo: poller.Known("kubectl scale --replicas=4"),
		},
	},
		node("chat-0", poller.State{Occupied: 700, Shedding: yes, InUseBytes: n(8 << 30), CapacityWaiting: n(3), WebSockets: n(12_000)}),
		node("chat-1", poller.State{Occupied: 1000, Draining: yes}),
		node("chat-2", poller.State{Headroom: poller.Known(false)}),
		poller.Node{Target: poller.Target{Name: "chat-3"}, Failure: &poller.Failure{Cause: poller.CauseTimeout, Detail: "no answer"}},
	), view(fleet.Advice{Recommendation: recommend.Recommendation{
		Fleet: "docs", Action: recommend.ScaleDown, Reason: recommend.ReasonUnderused, Current: 2, Recommended: poller.Known(1),
		Headline: "Remove 1 node: 2 → 1", Summary: "The peak fits on 1 node.",
	}}, node("docs-0", poller.State{Occupied: 9}), node("docs-1", poller.State{Occupied: 5}))}
	views[0].Spec.Stale = "DNS timed out"

	plain, coloured := text(t, false, views[1], views[0]), text(t, true, views...)
	testenv.Golden(t, filepath.Join("testdata", "report.txt"), plain)
	if stripped := regexp.MustCompile("\x1b\\[[\\d;]+m").ReplaceAllString(coloured, ""); coloured == plain || stripped != plain {
		t.Errorf("colour ought to add escapes and nothing else:\n%q", coloured)
	}
}

func TestAnyTextFits100ColumnsAndCannotSteerTheTerminal(t *testing.T) {
	large := poller.Known[uint64](999_999)
	for _, name := range []string{strings.Repeat("long-", 60), strings.Repeat("長い名前", 40), "a\x1b[2J\r\n\u202eb", strings.Repeat("a b ", 70)} {
		full := node(name, poller.State{Occupied: 999_999, InUseBytes: poller.Known[uint64](1000 << 30), CapacityWaiting: large, WebSockets: large})
		failed := poller.Node{Target: poller.Target{Name: name + "-7"}, Failure: &poller.Failure{Cause: poller.CauseUnauthorized, Detail: name}}
		advice := fleet.Advice{Recommendation: recommend.Recommendation{
			Namespace: name, Fleet: name, Headline: name, Summary: name, Findings: []recommend.Finding{{Detail: name, Remedy: name}},
		}, Steps: []fleet.Step{{Text: name}}}
		if out := text(t, false, view(advice, failed)); !strings.Contains(out, "-7  ") {
			t.Errorf("the end of the node's name is lost:\n%s", out)
		}
		for line := range strings.SplitSeq(text(t, false, view(advice, full, failed)), "\n") {
			if runewidth.StringWidth(line) > 100 || strings.ContainsAny(line, "\x1b\r\u202e") {
				t.Errorf("got the line %q", line)
			}
		}
	}
}

func TestOnly(t *testing.T) {
	var views []fleet.View
	for _, id := range []fleet.ID{{Namespace: "prod", Name: "chat"}, {Namespace: "test", Name: "chat"}, {Name: "docs"}} {
		views = append(views, view(fleet.Advice{Recommendation: recommend.Recommendation{Namespace: id.Namespace, Fleet: id.Name}}))
	}
	for name, want := range map[string]int{"chat": 2, "test/chat": 1, "docs": 1, "prod": 0} {
		got, err := api.NewStatus(views).Only(name)
		if len(got.Recommendations.Recommendations) != want || len(got.Fleets.Fleets) != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %+v (%v), want %d fleets", name, got, err, want)
		}
	}
}
