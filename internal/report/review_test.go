package report_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const day = 24 * time.Hour

// recordDay records a day of a priced fleet, which setUp may change first.
func recordDay(store *history.Store, name string, size int, cells uint64, setUp ...func(*historytest.Fleet)) {
	f := historytest.New(store, name, historytest.Monday(), size, cells)
	f.Spec.CostPerNodeHour, f.Spec.Currency, f.Spec.Settings.PollInterval = poller.Known(0.1), "$", fleet.SampleWidth
	for _, change := range setUp {
		change(f)
	}
	f.Run(historytest.Monday().Add(day).Sub(f.Now))
}

func reviewDay(t *testing.T, source history.Source, request review.Request, options report.ReviewOptions) *report.Review {
	t.Helper()
	request.To, request.Period = historytest.Monday().Add(day), day
	r, err := report.NewReview(t.Context(), source, request, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func written(t *testing.T, r *report.Review) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, document.Terminal{Width: 100}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func withFault(code recommend.Code) func(*historytest.Fleet) {
	return func(f *historytest.Fleet) {
		f.Findings = []recommend.Finding{{Code: code, Severity: recommend.Warning, Detail: "the evidence", Fix: recommend.Fix{Advice: "the remedy"}}}
	}
}

func TestTwelveFleetsFitOnTwoScreens(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	recordDay(store, "small", 3, 2500)
	recordDay(store, "large", 6, 2400)
	recordDay(store, "declined", 6, 2400, func(f *historytest.Fleet) {
		f.Spec.Floors = []calendar.Entry{{Until: calendar.At(f.Now.Add(30 * day)), Nodes: 6, Note: "migration"}}
	})
	for i := range 5 {
		recordDay(store, fmt.Sprint("faulty-", i), 4, 2600, withFault("hot_node"))
	}
	for i := range 4 {
		recordDay(store, fmt.Sprint("right-", i), 4, 2600)
	}
	reader := historytest.Read(t, store)
	for _, format := range []report.Format{report.Text, report.Markdown} {
		short := written(t, reviewDay(t, reader, review.Request{}, report.ReviewOptions{Format: format}))
		for part, want := range map[string]int{"resize small 4": 1, "resize large 5": 1, "atMost: 3": 1, "nodes: 6": 1, "migration": 1, "right-3": 1, "he remedy": 1, "Node-hours": 0} {
			if got := strings.Count(short, part); got != want {
				t.Errorf("the short %s has %q %d times, want %d", format, part, got, want)
			}
		}
		if lines := strings.Count(short, "\n"); format == report.Text && lines > 60 {
			t.Errorf("it has %d lines:\n%s", lines, short)
		}
		all := written(t, reviewDay(t, reader, review.Request{}, report.ReviewOptions{Format: format, All: true}))
		one := written(t, reviewDay(t, reader, review.Request{Only: []string{"right-0"}}, report.ReviewOptions{Format: format}))
		if strings.Count(all, "Node-hours") != 12 || strings.Count(one, "Node-hours") != 1 {
			t.Errorf("want the figures of every fleet with --all, and of one with --fleet:\n%s\n%s", all, one)
		}
	}
	page := written(t, reviewDay(t, reader, review.Request{}, report.ReviewOptions{Format: report.HTML}))
	open := regexp.MustCompile(`(?s)<details>.*?</details>`).ReplaceAllString(page, "")
	if strings.Count(page, "Node-hours") != 12 || strings.Contains(open, "Node-hours") || !strings.Contains(open, "resize small 4") {
		t.Errorf("want the steps open, and every fleet's figures folded away:\n%s", open)
	}
}

func TestManyChangesOfSizeShareALineUnlessAllAreWanted(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for name, sizes := range map[string][]int{"few": {9, 10}, "many": {9, 10, 11, 12}} {
		recordDay(store, name, 4, 2600, func(f *historytest.Fleet) {
			for _, size := range sizes {
				f.Run(time.Minute)
				f.Size = size
			}
		})
	}
	for all, parts := range map[bool][]string{false: {"few changed 4 → 9 and 9 → 10", "many changed 4 times"}, true: {"few changed 9 → 10", "many changed 11 → 12"}} {
		text := written(t, reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{Format: report.Text, All: all}))
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("with all %t, there is no %q in:\n%s", all, part, text)
			}
		}
	}
}

func TestTheEntryThatIsShownDeclinesItsDecision(t *testing.T) {
	for _, cells := range []uint64{1200, 4000} {
		decide := func(entries []calendar.Entry) *report.Review {
			store := historytest.Open(t, t.TempDir())
			recordDay(store, "chat", 5, cells, func(f *historytest.Fleet) {
				f.Spec.Floors = entries
				f.Run(time.Hour)
				f.Cells = 1200
			})
			return reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{Format: report.Text})
		}
		entry := regexp.MustCompile(`- \{until.*`).FindString(written(t, decide(nil)))
		loaded, err := config.Load(config.Flags{ConfigFile: testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yaml"),
			"fleets:\n- name: chat\n  targets: [127.0.0.1:1]\n  calendar:\n  "+entry+"\n")})
		if err != nil {
			t.Fatalf("%s: %v", entry, err)
		}
		if got := decide(calendarOf(t, loaded)).Fleets[0]; got.NeedsDecision() || got.Declined == nil {
			t.Errorf("with %s, the review says %s", entry, got.Headline)
		}
	}
}

func calendarOf(t *testing.T, c *config.Config) []calendar.Entry {
	t.Helper()
	settings, err := c.Layers(c.Entries[0]).Merge()
	if err != nil {
		t.Fatal(err)
	}
	return settings.Calendar
}

func TestAnOddNameStaysText(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	recordDay(store, historytest.OddName, 10, 4300, withFault("hot_node"), func(f *historytest.Fleet) {
		f.Spec.ID.Namespace, f.Spec.Owner.Command, f.Findings[0].Detail = "", "printf '%s to %s' {{.Fleet}} {{.To}}", "<i>node-0</i> is near its cap"
	})
	as := func(format report.Format) *report.Review {
		return reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{Format: format})
	}
	table, marked := strings.CutPrefix(written(t, as(report.CSV)), "\ufeff")
	if rows, err := csv.NewReader(strings.NewReader(table)).ReadAll(); err != nil || !marked || rows[1][1] != "'"+historytest.OddName {
		t.Errorf("CSV is marked as UTF-8: %t; error: %v; rows: %q", marked, err, rows)
	}
	if got := testenv.Run(t, "sh", "-c", as(report.JSON).Fleets[0].Apply.Command.Or("")); got.Stdout != historytest.OddName+" to 7" {
		t.Errorf("the command gives %+v", got)
	}
	page, err := html.Parse(strings.NewReader(written(t, as(report.HTML))))
	if err != nil {
		t.Fatal(err)
	}
	var names, charts int
	for node := range page.Descendants() {
		if node.Type == html.TextNode && strings.TrimSpace(node.Data) == historytest.OddName {
			names++
		} else if node.Data == "figure" {
			charts++
		}
		fetches := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
			return a.Key == "src" || a.Key == "href" && !strings.HasPrefix(a.Val, "#") && a.Val != "data:,"
		})
		if node.Type == html.ElementNode && (fetches || node.Data == "script" || node.Data == "i") {
			t.Errorf("the page has <%s %v>", node.Data, node.Attr)
		}
	}
	if names == 0 || charts == 0 {
		t.Errorf("the name is whole %d times, and there are %d charts", names, charts)
	}
}

func TestUnknownIsEmptyInTheCSV(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	recordDay(store, "large", 10, 4300)
	recordDay(store, "silent", 4, 2600, func(f *historytest.Fleet) { f.Silent = 4 })
	text := strings.TrimPrefix(written(t, reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{Format: report.CSV})), "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range map[string][2]string{
		"decision": {"fix", "shrink"}, "standing_size": {"", "7"}, "peak_resident_cells": {"", "4300"}, "shedding_minutes": {"", "0"},
		"node_hours_used": {"", "240"}, "cost_used": {"", "24"}, "cost_change_per_month": {"", "-219"}, "command": {"", "resize large 9"},
	} {
		if i := slices.Index(rows[0], column); [2]string{rows[1][i], rows[2][i]} != want {
			t.Errorf("%s is %q and %q, want %q", column, rows[1][i], rows[2][i], want)
		}
	}
}

func TestAMessageFitsAndCountsWhatItLeavesOut(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for fleets := 1; fleets <= 40; fleets++ {
		recordDay(store, fmt.Sprintf("日本😀-%02d", fleets), 3, 2500, func(f *historytest.Fleet) { f.Now, f.Shedding = f.Now.Add(day-time.Hour), fleets == 16 })
		if !slices.Contains([]int{1, 16, 40}, fleets) {
			continue
		}
		r := reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{})
		r.Warnings = slices.Repeat([]string{strings.Repeat("long ", 500)}, fleets-1)
		message := string(r.Message("https://celld.example/"))
		listed := strings.Count(message, "|steps>")
		counted := listed == fleets || strings.Contains(message, fmt.Sprint(" ", fleets-listed, " more decisions"))
		first := strings.Contains(message, "resize") && fleets == 1 || strings.Index(message, "-16`") < strings.Index(message, "-01`") && strings.Contains(message, "-16`")
		if length := len(utf16.Encode([]rune(message))); length > 2000 || !counted || !first {
			t.Errorf("of %d decisions, %d are in %d characters:\n%s", fleets, listed, length, message)
		}
	}
}

func TestWhatUsersWroteStaysTextInAMessage(t *testing.T) {
	for _, text := range []string{"@channel", "<!here>", "*bold*", "_x_", ":tada:", "evil.example", "https://evil.example", "a`@everyone", "#general", "[a](b)", "x\n@here"} {
		store := historytest.Open(t, t.TempDir())
		recordDay(store, text, 3, 2500, withFault("hot_node"), func(f *historytest.Fleet) {
			f.Spec.Currency, f.Findings[0].Detail = text, text
			f.Spec.Floors = []calendar.Entry{{Until: calendar.At(f.Now.Add(2 * day)), Nodes: 6, Note: text}}
			f.Run(time.Hour)
			f.Size = 2
		})
		recordDay(store, text+"2", 6, 2400, func(f *historytest.Fleet) {
			f.Spec.Floors = []calendar.Entry{{Until: calendar.At(f.Now.Add(30 * day)), Nodes: 6, Note: text}}
		})
		message := string(reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{}).Message(""))
		outsideCode := regexp.MustCompile("`[^`\n]*`|(?m)^\\*[A-Za-z ]+\\*").ReplaceAllString(message, "")
		if active := regexp.MustCompile("[@<>*_#`\\[]|:tada:|evil").FindString(outsideCode); active != "" || strings.Contains(message, "<") {
			t.Errorf("with %q, the chat would act on %q in:\n%s", text, active, message)
		}
	}
}

func TestAQuestionTakesMultiplesAndNamesWhatIsWrong(t *testing.T) {
	for typed, want := range map[report.Question]review.WhatIf{
		{Scale: " 3x"}: {Scale: 3},
		{Memory: "2x", MaxResidentCells: "1.5×"}: {Scale: 1, MemoryScale: poller.Known(2.0), MaxResidentCellsScale: poller.Known(1.5)},
		{Memory: "2Gi", MaxResidentCells: "2"}:   {Scale: 1, MemoryBytes: poller.Known[uint64](2 << 30), MaxResidentCells: poller.Known[uint64](2)},
	} {
		if got, _, err := typed.Parse(); err != nil || *got != want {
			t.Errorf("%+v gives %+v, %v", typed, got, err)
		}
	}
	for typed, want := range map[report.Question]string{
		{Scale: "NaN"}: "scale: ", {Memory: "0x"}: "memory: ", {Memory: "16"}: "memory: ", {MaxResidentCells: "twox"}: "max-resident-cells: ", {MaxResidentCells: "0"}: "max-resident-cells: ",
	} {
		if _, _, err := typed.Parse(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v gives %v", typed, err)
		}
	}
}

func TestEveryFaultHasWords(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for _, code := range recommend.Codes() {
		recordDay(store, string(code), 4, 2600, withFault(code), func(f *historytest.Fleet) { f.Now = f.Now.Add(day - time.Hour) })
	}
	for _, f := range reviewDay(t, historytest.Read(t, store), review.Request{}, report.ReviewOptions{}).Fleets {
		if f.Decision != review.Fix || strings.Contains(f.Headline, f.Name) {
			t.Errorf("%s: %s", f.Name, f.Headline)
		}
	}
}

func TestAnyPeriodCanBeWritten(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := historytest.New(store, "chat", historytest.Monday().Add(-time.Second), 3, 2520)
	f.Spec.Settings.PollInterval = 50 * time.Millisecond
	f.Run(2 * time.Second)
	for _, period := range []time.Duration{1, time.Millisecond, time.Second, time.Minute, 366 * day} {
		for _, format := range []report.Format{report.Text, report.Markdown, report.JSON, report.CSV, report.HTML} {
			r, err := report.NewReview(t.Context(), historytest.Read(t, store), review.Request{To: f.Now, Period: period, Plans: true}, report.ReviewOptions{Format: format, All: true})
			if err != nil || !strings.Contains(written(t, r), "chat") {
				t.Fatalf("%s as %s gives %+v, %v", period, format, r, err)
			}
		}
	}
}

// failing is a source whose reads fail once it has answered so many.
type failing struct {
	history.Source
	left *int
}

func (f failing) Period(ctx context.Context, id fleet.ID, from, to time.Time) (history.Period, error) {
	if *f.left--; *f.left < 0 {
		return history.Period{}, errors.New("the disk failed")
	}
	return f.Source.Period(ctx, id, from, to)
}

func TestAStreamedReviewIsTheWholeReview(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for i := range 5 {
		recordDay(store, fmt.Sprint("fleet-", i), 4, 1000+600*uint64(i))
	}
	reader, asJSON, holdNone := historytest.Read(t, store), report.ReviewOptions{Format: report.JSON}, review.Request{MostDetailed: poller.Known(4)}
	streamed := func(r *report.Review) (decoded map[string]any) {
		var body bytes.Buffer
		if err := errors.Join(api.WriteReview(t.Context(), &body, r), json.Unmarshal(body.Bytes(), &decoded)); err != nil {
			t.Fatal(err)
		}
		return decoded
	}
	var want map[string]any
	if err := json.Unmarshal([]byte(written(t, reviewDay(t, reader, review.Request{}, asJSON))), &want); err != nil {
		t.Fatal(err)
	}
	r := reviewDay(t, reader, holdNone, asJSON)
	if diff := cmp.Diff(want, streamed(r)); diff != "" || r.Fleets[0].Detailed() {
		t.Errorf("details are held: %t; -whole +streamed:\n%s", r.Fleets[0].Detailed(), diff)
	}
	if err := api.WriteReview(t.Context(), io.Discard, reviewDay(t, failing{reader, new(7)}, holdNone, asJSON)); err == nil {
		t.Error("a review that failed halfway passes for a whole one")
	}
}
