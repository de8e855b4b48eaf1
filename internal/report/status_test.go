package report

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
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
	return written(t, colour, Status{Fleets: LiveFleets(views, time.Time{}), Whole: true})
}

func written(t *testing.T, colour bool, status Status) string {
	var out strings.Builder
	if err := status.Document().WriteText(&out, document.Terminal{Width: 100, Color: colour}); err != nil {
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
				Code: "hot_node", Severity: recommend.Warning, Detail: "chat-0 is at 100%.", Remedy: strings.Repeat("Spread the load. ", 7) + "Then wait.",
			}},
		},
		Steps:        []fleet.Step{{Text: strings.Repeat("Open the gate. ", 8) + "Then go on."}, {Text: "Add 1 node.", Command: poller.Known("kubectl scale --replicas=5")}},
		StandingSize: poller.Known(7),
		Apply: &fleet.Change{
			To: 5, ManagedBy: poller.Known("Argo CD"), Patch: poller.Known("spec:\n  replicas: 5\n"),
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

func TestManyFleetsHaveARowEachAndStepsOnlyIfTheyNeedAPerson(t *testing.T) {
	var views []fleet.View
	add := func(name string, r recommend.Recommendation, step string) {
		r.Fleet, r.Headline, r.Summary = name, "The headline", "Why-"+name
		advice := fleet.Advice{Recommendation: r}
		if step != "" {
			advice.Steps = []fleet.Step{{Text: step}}
		}
		views = append(views, view(advice, node("node-of-it", poller.State{})))
	}
	shared := []recommend.Finding{{Code: "idle_eviction_off", Severity: recommend.Warning, Detail: "Shared-detail.", Remedy: "Shared-remedy."}}
	for i := range 5 {
		add(fmt.Sprint("sharing-", i), recommend.Recommendation{Action: recommend.Hold, Findings: shared}, "Shared-remedy.")
	}
	add("calm", recommend.Recommendation{Action: recommend.Hold, Findings: []recommend.Finding{{Severity: recommend.Info, Detail: "Aside."}}}, "")
	add("declined", recommend.Recommendation{Action: recommend.Hold, Reason: "declined"}, "Step-declined.")
	add("hot", recommend.Recommendation{Action: recommend.Hold, Findings: []recommend.Finding{{Code: "hot_node", Severity: recommend.Warning, Detail: "Own-detail."}}}, "")
	add("urgent", recommend.Recommendation{Action: recommend.ScaleUp, Urgent: true, Findings: shared}, "Step-urgent.")

	out := written(t, false, Status{Fleets: LiveFleets(views, time.Time{})})
	for part, want := range map[string]int{
		"7 fleets need": 1, "\nsharing-3 ": 1, "\ncalm ": 1, "Shared-detail": 1, "Shared-remedy": 1, "Own-detail": 1, "Step-urgent": 1,
		"Why-sharing": 0, "Why-calm": 0, "Step-declined": 0, "Aside": 0, "node-of-it": 0,
	} {
		if got := strings.Count(out, part); got != want {
			t.Errorf("%q is there %d times, want %d", part, got, want)
		}
	}
	if rows := strings.Split(out, "\n"); !strings.HasPrefix(rows[2], "urgent ") || t.Failed() {
		t.Errorf("the urgent fleet must be first in:\n%s", out)
	}
	if lone := written(t, false, Status{Fleets: LiveFleets(views[5:6], time.Time{})}); !strings.Contains(lone, "node-of-it") || !strings.Contains(lone, "Aside") {
		t.Errorf("a lone fleet is not whole:\n%s", lone)
	}
}

func TestANodeIsOKOnlyIfItHasRoom(t *testing.T) {
	n := poller.Known[uint64]
	for want, states := range map[document.Tone][]poller.State{
		document.Good: {{Occupied: 999, CapacityWaiting: n(0), InUseBytes: n(1 << 30)}},
		document.Warn: {{Occupied: 1000}, {InUseBytes: n(9 << 30)}},
		document.Bad:  {{Occupied: 1000, CapacityWaiting: n(40)}, {Occupied: 5, CapacityWaiting: n(1)}},
	} {
		for _, state := range states {
			v := view(fleet.Advice{}, node("a", state))
			if got := nodeState(&v.Inventory(time.Time{}).Nodes[0]); got.Tone != want {
				t.Errorf("%+v is %+v, want %s", state, got, want)
			}
		}
	}
}

func TestAFleetOnAScheduleIsNotToldOfAStandingSize(t *testing.T) {
	for _, varies := range []bool{false, true} {
		advice := fleet.Advice{StandingSize: poller.Known(11), SizeVaries: varies}
		advice.Action, advice.Current, advice.Recommended = recommend.Hold, 3, poller.Known(3)
		if out := text(t, false, view(advice)); strings.Contains(out, "11") == varies {
			t.Errorf("where the size varies is %t:\n%s", varies, out)
		}
	}
}
