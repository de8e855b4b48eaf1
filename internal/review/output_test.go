package review_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// example has a fleet to grow under GitOps, one to shrink with an odd name, and a new one.
func example(t *testing.T) *review.Review {
	store, start := historytest.Open(t, t.TempDir()), historytest.Monday()
	api := historytest.New(store, "api", start, 3, 1900)
	api.Spec.Settings.PollInterval, api.Spec.Settings.MaxReplicas = history.SampleWidth, 8
	api.Spec.Owner = fleet.Owner{Resource: "statefulsets.apps/api", Path: "spec.replicas", Scale: true, ManagedBy: "Argo CD"}
	api.Run(week)
	play([]stage{{minutes: 60, size: 3, cells: 2900}, {minutes: 10, size: 3, cells: 2700, shedding: true}, {minutes: 10010, size: 4, cells: 2300}})(api)

	odd := historytest.New(store, historytest.OddName, start.Add(week), 10, 4300)
	odd.Spec.ID.Namespace, odd.Spec.Settings.PollInterval, odd.Spec.CostPerNodeHour = "", history.SampleWidth, poller.Known(0.07)
	odd.Spec.Owner.Command = "printf '%s to %s' {{.Fleet}} {{.To}}"
	odd.Findings = []recommend.Finding{{Code: "hot_node", Severity: recommend.Warning, Detail: "<i>node-0</i> | is near its cap", Fix: recommend.Fix{Advice: "Spread the traffic."}}}
	odd.Run(week)
	historytest.New(store, "new", start.Add(2*week-time.Hour), 3, 1700).Run(time.Hour)

	zone, err := review.Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return build(t, historytest.Read(t, store), start.Add(2*week).In(zone), week)
}

func TestOutputs(t *testing.T) {
	r := example(t)
	written := func(format review.Format) string {
		var out strings.Builder
		if err := r.Write(&out, review.Output{Format: format, Terminal: document.Terminal{Width: 100}}); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for format, file := range map[review.Format]string{review.Text: "txt", review.Markdown: "md", review.JSON: "json", review.CSV: "csv"} {
		testenv.Golden(t, "testdata/review."+file, written(format))
	}

	t.Run("an odd name is text in CSV", func(t *testing.T) {
		text, marked := strings.CutPrefix(written(review.CSV), "\ufeff")
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || !marked || rows[2][1] != "'"+historytest.OddName {
			t.Errorf("marked as UTF-8: %t; error: %v; rows: %q", marked, err, rows)
		}
	})
	t.Run("and in a shell", func(t *testing.T) {
		if got := testenv.Run(t, "sh", "-c", r.Fleets[1].Apply.Command.Or("")); got.Stdout != historytest.OddName+" to 7" {
			t.Errorf("the command gives %+v", got)
		}
	})
	t.Run("and in HTML, which needs no other file", func(t *testing.T) {
		page, err := html.Parse(strings.NewReader(written(review.HTML)))
		if err != nil {
			t.Fatal(err)
		}
		var names, charts int
		for node := range page.Descendants() {
			if node.Type == html.TextNode && strings.TrimSpace(node.Data) == historytest.OddName {
				names++
			}
			if node.Data == "figure" {
				charts++
			}
			fetches := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
				return a.Key == "src" || a.Key == "href" && !strings.HasPrefix(a.Val, "#") && a.Val != "data:,"
			})
			if node.Type == html.ElementNode && (fetches || node.Data == "script" || node.Data == "i") {
				t.Errorf("the page has <%s %v>", node.Data, node.Attr)
			}
		}
		if names != 3 || charts != 9 {
			t.Errorf("the name is whole %d times, want 3; there are %d charts, want 9", names, charts)
		}
	})
}
