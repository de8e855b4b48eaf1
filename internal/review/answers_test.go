package review_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// priced is a fleet that costs 73 a node a month, and is polled once a sample.
func priced(store *history.Store, name string, size int, cells uint64) *historytest.Fleet {
	f := historytest.New(store, name, historytest.Monday(), size, cells)
	f.Spec.CostPerNodeHour, f.Spec.Currency, f.Spec.Settings.PollInterval = poller.Known(0.1), "$", history.SampleWidth
	return f
}

func ask(t *testing.T, source history.Source, request review.Request) *review.Review {
	t.Helper()
	request.To, request.Period = historytest.Monday().Add(day), day
	r, err := review.Build(t.Context(), source, request)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantText(t *testing.T, got string, has []string, lacks ...string) {
	t.Helper()
	got = strings.Join(strings.Fields(got), " ")
	for _, part := range has {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from: %s", part, got)
		}
	}
	for _, part := range lacks {
		if strings.Contains(got, part) {
			t.Errorf("%q should not be in: %s", part, got)
		}
	}
}

func TestTheMoneyIsThatOfTheChangeItself(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	large := priced(store, "large", 20, 4300)
	large.Run(day / 2)
	large.Size = 10 // These ten are gone already, and are no saving.
	large.Run(day / 2)
	priced(store, "small", 3, 2500).Run(day)
	priced(store, "right", 3, 2000).Run(day)
	abroad := priced(store, "abroad", 3, 3400)
	abroad.Spec.Currency = "EUR"
	abroad.Run(day)

	r := ask(t, historytest.Read(t, store), review.Request{})
	wantText(t, text(t, r, review.Output{Decisions: true}), []string{
		"3 of 4 fleets need a decision", "prod/large Remove 3 nodes, one at a time: 10 → 7 -$219.00", "prod/small Add 1 node: 3 → 4 +$73.00",
		"Total: add 3 nodes and remove 3 nodes. That costs 146.00 EUR more and saves $146.00 a month.",
	}, "prod/right", "resize")
	wantText(t, text(t, r, review.Output{}), []string{"resize large 9", "resize large 8", "resize large 7"}, "at once")
	wantText(t, text(t, r, review.Output{Format: review.CSV, Decisions: true}), []string{"resize large 9"}, "resize large 7", "right")
}

func TestWithIdleEvictionOffTheSizeIsAnUpperBound(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for name, peak := range map[string]uint64{"roomy": 4300, "full": 9000} {
		f := priced(store, name, 10, peak)
		f.Limits.IdleEviction = poller.Known(false)
		f.Run(time.Hour)
		f.Cells = 2600
		f.Run(day - time.Hour)
	}
	r := ask(t, historytest.Read(t, store), review.Request{})
	wantText(t, text(t, r, review.Output{}), []string{"prod/roomy shrink to 7 10 at most 7", "may need fewer", "at most 13 nodes"}, "grow to")
}

func TestWhatIsUnknownIsNotShownAsZeroOrAsWell(t *testing.T) {
	for name, test := range map[string]struct {
		script     func(*historytest.Fleet)
		has, lacks []string
	}{
		"day one": {func(f *historytest.Fleet) { f.Now = f.Now.Add(day - time.Hour) },
			[]string{"No fleet can be judged", "--prometheus-url"}, []string{"No fleet needs a decision", "would have carried"}},
		"every node is down": {func(f *historytest.Fleet) { f.Silent = 4 },
			[]string{"Find out why no node answers", "load and cost are unknown"}, []string{"none", "Node-hours", "0.00"}},
		"three of four nodes are silent": {func(f *historytest.Fleet) { f.Silent = 3 },
			[]string{"no history with every node answering"}, []string{"if always sized to target"}},
	} {
		t.Run(name, func(t *testing.T) {
			store := historytest.Open(t, t.TempDir())
			f := priced(store, "chat", 4, 2600)
			test.script(f)
			f.Run(historytest.Monday().Add(day).Sub(f.Now))
			wantText(t, text(t, ask(t, historytest.Read(t, store), review.Request{}), review.Output{}), test.has, test.lacks...)
		})
	}
}

func TestAFleetThatShedsAtItsMaximumComesFirstEvenOnDayOne(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	priced(store, "a-small", 3, 2500).Run(day)
	f := priced(store, "full", 3, 1500)
	f.Now, f.Shedding, f.Spec.Settings.MaxReplicas = f.Now.Add(day-time.Hour), true, 3
	f.Run(time.Hour)
	got := ask(t, historytest.Read(t, store), review.Request{}).Fleets[0]
	if got.Name != "full" || got.Decision != review.RaiseMaximum || !got.Urgent || !strings.Contains(got.Reason, "maximum is 3") || len(got.Steps) == 0 {
		t.Errorf("the first fleet is %s, with %s: %s", got.Name, got.Headline, got.Reason)
	}
}

func TestWhatIf(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 6, 1800)
	f.Spec.Settings.MaxReplicas, f.Limits.MemoryBytes, f.CellBytes = 10, poller.Known[uint64](8<<30), 4<<20
	f.Run(day / 2)
	f.Cells = 3700
	f.Run(day / 2)
	reader := historytest.Read(t, store)
	for _, test := range []struct {
		question review.Question
		nodes    int
		cost     float64
		says     string
	}{
		{review.Question{Scale: "1"}, 6, 0, "with the same load"},
		{review.Question{Scale: " 3x"}, 16, 730, "16 nodes; your maximum is 10"},
		{review.Question{Scale: "3"}, 16, 730, "8 nodes of twice the size"},
		{review.Question{Scale: "0.1"}, 2, -292, "Nodes of half the size"},
		{review.Question{Memory: "16Gi"}, 6, 438, "The cell cap stays at 1,000"},
		{review.Question{Memory: "4Gi"}, 7, -182.5, "threshold of 3.2 GiB"},
		{review.Question{MaxResidentCells: "4000"}, 4, -146, "threshold of 6.4 GiB"},
		{review.Question{Scale: "3", Memory: "16Gi", MaxResidentCells: "2000"}, 8, 730, "3 times the load, 16 GiB of memory on each node and a cap of 2,000 cells"},
		{review.Question{Autoscale: "2:20:50"}, 8, 146, "4 to 8 nodes, and 6.0 on average (no change"},
	} {
		question, err := test.question.Parse()
		if err != nil {
			t.Fatal(err)
		}
		r := ask(t, reader, review.Request{WhatIf: question})
		if got := r.Fleets[0].WhatIf; !got.Nodes.Is(test.nodes) || !got.CostChangePerMonth.Is(test.cost) {
			t.Errorf("%+v: want %d nodes and %v a month, got %+v", test.question, test.nodes, test.cost, got)
		}
		wantText(t, text(t, r, review.Output{}), []string{"This is a what-if", test.says})
		for _, format := range []review.Format{review.Text, review.JSON, review.CSV, review.HTML} {
			wantText(t, text(t, r, review.Output{Format: format}), nil, "resize chat")
		}
	}
}

func TestAMessageKeepsNamesAsTextAndStaysShort(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for i := range 22 {
		f := priced(store, fmt.Sprintf("<!channel> *%02d*", i), 3, 2500)
		f.Now = f.Now.Add(day - time.Hour)
		f.Run(time.Hour)
	}
	wantText(t, string(ask(t, historytest.Read(t, store), review.Request{}).Message("https://celld.example/")), []string{
		"• `prod/&lt;!channel&gt; *00*` Add 1 node: 3 → 4 (+$73.00 a month) <https://celld.example/review?fleet=prod%2F%3C%21channel%3E+%2A00%2A&amp;period=1d|steps>",
		"The review has 2 more. Total: add 22 nodes",
	}, "<!channel>", "*20*")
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
		priced(store, fmt.Sprint("fleet-", i), 4, 1000+600*uint64(i)).Run(day)
	}
	reader := historytest.Read(t, store)
	streamed := func(r *review.Review) (decoded review.Review) {
		var body bytes.Buffer
		if err := errors.Join(r.StreamJSON(t.Context(), &body), json.Unmarshal(body.Bytes(), &decoded)); err != nil {
			t.Fatal(err)
		}
		return decoded
	}
	asJSON := review.Output{Format: review.JSON}
	want := text(t, ask(t, reader, review.Request{}), asJSON)
	for _, held := range []int{0, 2, 5} {
		r := ask(t, reader, review.Request{MostDetailed: poller.Known(held)})
		got := streamed(r)
		if diff := cmp.Diff(want, text(t, &got, asJSON)); diff != "" || held < 5 && r.Fleets[held].Recommendations != nil {
			t.Errorf("with the details of %d fleets held, -whole +streamed:\n%s", held, diff)
		}
	}
	got := streamed(ask(t, failing{reader, new(7)}, review.Request{MostDetailed: poller.Known(0)}))
	if len(got.Fleets) != 5 || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "the disk failed") {
		t.Errorf("after a failure halfway there are %d fleets, and the warnings %q", len(got.Fleets), got.Warnings)
	}
}

func TestStandingsFollowLiveAdviceBetweenRefreshes(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 10, 4300)
	f.Run(week)
	var standings review.Standings
	size := func() int { return standings.Of(f.Spec.ID, &f.Last.Advice.Recommendation).Or(-1) }
	if err := store.Flush(t.Context()); err != nil || size() != -1 {
		t.Fatal(err, size())
	}
	if standings.Refresh(t.Context(), store, f.Now); size() != 7 {
		t.Errorf("a calm fleet has %d, want 7", size())
	}
	f.Edit = churning
	if f.Run(1); size() != 10 || f.Last.Advice.Action != recommend.Hold {
		t.Errorf("under doubt it has %d, want 10", size())
	}
}

func TestReplicasThatDisagreeOftenAreRefused(t *testing.T) {
	server := func(size int, cells uint64, differs time.Duration) history.Source {
		store := historytest.Open(t, t.TempDir())
		f := priced(store, "chat", size, cells)
		f.Run(differs)
		f.Size, f.Cells = 4, 2500
		f.Run(day - differs)
		return historytest.Read(t, store)
	}
	usual := server(4, 2500, 0)
	for _, test := range []struct {
		other history.Source
		want  string
	}{
		{server(10, 2500, day), "one had 4 nodes and another 10"},
		{server(4, 3300, 6*time.Hour), "one had 2500 resident cells and another 3300"},
		{server(4, 2560, day), ""},
		{server(5, 3300, 15*time.Minute), ""},
	} {
		_, err := review.Build(t.Context(), history.Merged{usual, test.other}, review.Request{To: historytest.Monday().Add(day), Period: day})
		if (err == nil) != (test.want == "") || err != nil && (!strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), "--cluster")) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
}

func TestLargerNodesAreSuggestedWhereEachNodesOwnMemoryIsMostOfTheCost(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 8, 400)
	f.Limits.MaxRSSBytes = poller.Known[uint64](1000 << 20)
	f.Run(1)
	view := f.Last
	view.Advice.Assessment.Movable.MemoryBytes, view.Advice.Assessment.Movable.BaselineBytes = poller.Known[uint64](1800<<20), 400<<20
	for at := f.Now; at.Before(historytest.Monday().Add(day)); at = at.Add(history.SampleWidth) {
		view.Observation.Snapshot.Time = at
		store.Record(view)
	}
	wantText(t, ask(t, historytest.Read(t, store), review.Request{}).Fleets[0].Reason, []string{"twice the size would cost about 25% less, since 3 of them"})
}
