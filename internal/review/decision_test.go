package review_test

import (
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// Each fleet has four nodes and 2,600 cells, which need four, until its last ten minutes.
func TestHeadlinesAgreeWithTheCalendarAndLiveAdvice(t *testing.T) {
	end := historytest.Monday().Add(day)
	floor := func(size int, from time.Duration) []calendar.Entry {
		return []calendar.Entry{{From: calendar.At(end.Add(from)), Until: calendar.At(end.Add(from + day)), Nodes: size, Note: "launch"}}
	}
	for name, test := range map[string]struct {
		last       func(*historytest.Fleet)
		has, lacks []string
	}{
		"a floor in force": {func(f *historytest.Fleet) { f.Spec.Floors = floor(9, -time.Hour) },
			[]string{"Add 5 nodes: 4 → 9", "The calendar calls for 9 nodes until", "launch"}, nil},
		"a floor in three days": {func(f *historytest.Fleet) { f.Spec.Floors = floor(9, 3*day) },
			[]string{"Keep 4 nodes until Fri 6 Mar 00:00 UTC, when the calendar calls for 9"}, []string{"resize chat"}},
		"a floor above the maximum": {func(f *historytest.Fleet) { f.Spec.Floors, f.Spec.Settings.MaxReplicas = floor(9, 3*day), 6 },
			[]string{"Raise the maximum: 6 → 9 nodes"}, nil},
		"a peak above the maximum": {func(f *historytest.Fleet) { f.Cells, f.Spec.Settings.MaxReplicas = 3900, 5 },
			[]string{"4 → 5, and raise the maximum to 6", "resize chat 5"}, []string{"resize chat 6"}},
		"an addition that has not settled": {func(f *historytest.Fleet) { f.Run(5 * time.Minute); f.Size, f.Cells = 5, 4500 },
			[]string{"once the last addition settles: 5 → 7"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			store := historytest.Open(t, t.TempDir())
			f := withCalendar(priced(store, "chat", 4, 2600))
			f.Run(day - 10*time.Minute)
			test.last(f)
			f.Run(end.Sub(f.Now))
			wantText(t, text(t, ask(t, historytest.Read(t, store), review.Request{}), review.Output{}), test.has, test.lacks...)
		})
	}
}

func TestTheGateIsTheFirstStepUnlessItIsOff(t *testing.T) {
	for gate, want := range map[poller.Optional[bool]]bool{{}: true, poller.Known(true): true, poller.Known(false): false} {
		store := historytest.Open(t, t.TempDir())
		f := priced(store, "chat", 4, 8000)
		f.Limits.ReadinessGate = gate
		f.Run(time.Hour)
		f.Cells = 2000
		f.Run(day - time.Hour - 5*time.Minute)
		f.Shedding = true
		f.Run(5 * time.Minute)
		got := ask(t, historytest.Read(t, store), review.Request{}).Fleets[0]
		if got.Decision != review.Grow || strings.Contains(got.Steps[0].Text, "CELLD_READY_FLEET_GATE_MS") != want {
			t.Errorf("with the gate %v: %s: %+v", gate, got.Headline, got.Steps)
		}
	}
}

func TestAFaultIsNamedInWordsWhateverItsCode(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	for _, code := range recommend.Codes() {
		f := priced(store, string(code), 4, 2600)
		f.Now, f.Findings = f.Now.Add(day-time.Hour), []recommend.Finding{{Code: code, Severity: recommend.Warning, Detail: "the evidence"}}
		f.Run(time.Hour)
	}
	for _, f := range ask(t, historytest.Read(t, store), review.Request{}).Fleets {
		if f.Decision != review.Fix || strings.Contains(f.Headline, f.Name) {
			t.Errorf("%s: %s", f.Name, f.Headline)
		}
	}
}

func TestAWhatIfFromLittleHistoryNeverPromisesFewerNodes(t *testing.T) {
	store := historytest.Open(t, t.TempDir())
	f := priced(store, "chat", 10, 2600)
	f.Now = f.Now.Add(day - time.Hour)
	f.Run(time.Hour)
	reader := historytest.Read(t, store)
	for scale, want := range map[string]string{"1": "No answer: there is too little history", "5": "At least 19 nodes"} {
		question, err := review.Question{Scale: scale}.Parse()
		if err != nil {
			t.Fatal(err)
		}
		if got := ask(t, reader, review.Request{WhatIf: question}).Fleets[0].WhatIf; got.Headline != want || got.CostChangePerMonth.IsKnown() {
			t.Errorf("at %s times the load: %+v", scale, got)
		}
	}
}

func TestTheCommandForAScheduleReadsTheReviewsHistory(t *testing.T) {
	t.Parallel()
	store, f := recordFortnight(t, dailyWave)
	for flag, want := range map[string]string{"--data-dir=my data": "schedule --fleet=chat '--data-dir=my data'", "": "this review read only Prometheus"} {
		request := review.Request{To: f.Now, Period: week, Plans: true, FlagOf: func(history.Source) string { return flag }}
		r, err := review.Build(t.Context(), historytest.Read(t, store), request)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, text(t, r, review.Output{Format: review.Markdown}), []string{want})
	}
}
