package voice_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
)

// reviewPeriod is the shortest that a review will shrink a fleet on.
const reviewPeriod = 24 * time.Hour

type reviewed = historytest.Fleet

// reviewCase is a fleet whose script takes it through part of the period. It stays as it then is for the rest.
type reviewCase struct {
	name   string
	size   int
	cells  uint64
	script func(*reviewed)
}

// briefly changes a fleet for some hours, and then changes it back.
func briefly(hours float64, change func(*reviewed)) func(*reviewed) {
	return func(f *reviewed) {
		f.Run(time.Hour)
		before := *f
		change(f)
		f.Run(time.Duration(hours * float64(time.Hour)))
		before.Now, before.Last = f.Now, f.Last
		*f = before
	}
}

// lately changes a fleet for the last hours of the period.
func lately(hours float64, change func(*reviewed)) func(*reviewed) {
	return func(f *reviewed) {
		f.Run(reviewPeriod - time.Duration(hours*float64(time.Hour)))
		change(f)
	}
}

func peakOf(cells uint64) func(*reviewed) { return briefly(1, func(f *reviewed) { f.Cells = cells }) }

func away(hours time.Duration) func(*reviewed) {
	return func(f *reviewed) { f.Now = f.Now.Add(hours * time.Hour) }
}

func each(edit func(*poller.State)) func(*reviewed) {
	return func(f *reviewed) { f.Edit = func(_ int, s *poller.State) { edit(s) } }
}

func all(scripts ...func(*reviewed)) func(*reviewed) {
	return func(f *reviewed) {
		for _, script := range scripts {
			script(f)
		}
	}
}

func ceilingOf(nodes int) []calendar.Entry {
	return []calendar.Entry{{Until: calendar.At(historytest.Monday().AddDate(0, 1, 0)), AtMost: nodes, Note: "budget"}}
}

func reviewCases() []reviewCase {
	churn := each(func(s *poller.State) { s.Restoring = poller.Known(s.Occupied / 4) })
	shed := func(f *reviewed) { f.Shedding = true }
	maximum := func(n int) func(*reviewed) { return func(f *reviewed) { f.Spec.Settings.MaxReplicas = n } }
	evictionOff := func(f *reviewed) { f.Limits.IdleEviction = poller.Known(false) }
	findings := func(f *reviewed) { f.Spec.Settings.SkipFindings = false }
	cpu := func(f *reviewed) {
		f.Limits.MilliCPUs = poller.Known[uint64](2000)
		each(func(s *poller.State) { s.CPUPercentX100 = poller.Known[uint64](11_000) })(f)
	}
	return []reviewCase{
		{"The size is right", 4, 2700, all()},
		{"The size is right for the peak, and reactive advice is down", 4, 1500, all(peakOf(2700), func(f *reviewed) { f.Spec.Settings.Strategy = recommend.Reactive })},
		{"The peak needs more", 4, 2400, peakOf(3400)},
		{"The peak needs more than live advice asks for", 4, 3000, peakOf(4100)},
		{"Live advice asks for the same, under GitOps", 4, 3000, func(f *reviewed) {
			f.Spec.Owner = fleet.Owner{Resource: "statefulsets.apps/chat", Path: "spec.replicas", UID: "7d1f", ManagedBy: "Argo CD"}
		}},
		{"Live advice asks for more than the peak", 4, 2700, lately(1, shed)},
		{"Memory needs more, beside a router", 4, 1500, func(f *reviewed) { f.Routers, f.Limits.MaxRSSBytes = 1, poller.Known[uint64](600<<20) }},
		{"CPU needs more", 4, 1500, all(cpu, func(f *reviewed) { f.Spec.Settings.Targets.CPU = 50 })},
		{"The peak needs more than the maximum", 4, 2700, all(maximum(5), peakOf(4100))},
		{"The fleet is at its maximum", 4, 2700, all(maximum(4), peakOf(3400))},
		{"The fleet sheds at its maximum", 4, 2700, all(maximum(4), lately(1, shed))},
		{"Fewer nodes would do", 7, 2700, all()},
		{"A removal must leave room for CPU", 6, 1500, cpu},
		{"The minimum is more than enough", 3, 500, func(f *reviewed) { f.Spec.Settings.MinReplicas = 3 }},
		{"The fleet shed at a smaller size", 6, 1500, briefly(0.05, func(f *reviewed) { f.Size, f.Shedding = 4, true })},
		{"The calendar has a floor", 6, 1500, func(f *reviewed) {
			f.Spec.Floors = []calendar.Entry{{Days: 0b0100000, End: calendar.Midnight, Nodes: 5, Note: "the weekly tournament"}}
		}},
		{"Growth is declined", 4, 2400, all(peakOf(3400), func(f *reviewed) { f.Spec.Floors = ceilingOf(4) })},
		{"The fleet must grow, and has a dead node", 4, 2400, all(findings, peakOf(4100), func(f *reviewed) { f.Run(21 * time.Hour); f.Silent = 1 })},
		{"The fleet follows a schedule", 4, 1500, func(f *reviewed) {
			f.Spec.Settings.Strategy, f.Spec.Floors = recommend.Scheduled, calendar.Week{{At: 0, Size: 4}, {At: 6 * calendar.Midnight, Size: 9}}.Entries()
		}},
		{"Idle eviction is off", 5, 2400, evictionOff},
		{"Idle eviction is off, and the peak was over target", 4, 2400, all(evictionOff, peakOf(3400))},
		{"A doubt is in force", 6, 1500, lately(0.1, churn)},
		{"A doubt lasted hours", 6, 1500, briefly(3, churn)},
		{"The exporter missed the time next to the peak", 6, 1500, all(peakOf(2400), func(f *reviewed) { f.Now = f.Now.Add(30 * time.Minute) })},
		{"A node ran short of memory, with no threshold", 6, 1500, briefly(0.3, func(f *reviewed) {
			f.Findings = []recommend.Finding{{Code: "join_blocked", Severity: recommend.Warning, Detail: "A new node would stay unready."}}
		})},
		{"More nodes will not help", 3, 900, all(findings, lately(3, shed), func(f *reviewed) {
			for ; f.Size < 5; f.Size++ {
				f.Run(time.Hour)
			}
		})},
		{"A node is unreachable", 4, 2700, all(findings, lately(1, func(f *reviewed) { f.Silent = 1 }))},
		{"Every node is down", 4, 2700, all(findings, func(f *reviewed) { f.Silent = 4 })},
		{"Day one", 4, 2700, away(21)},
		{"Day one, with a peak that needs more", 4, 2700, all(away(21), peakOf(3400))},
		{"No limit is known", 4, 2700, func(f *reviewed) { f.Limits.MaxResidentCells = poller.Optional[uint64]{} }},
		{"The list of nodes is partial", 3, 1500, func(f *reviewed) { f.Spec.Stale = "a target file cannot be read" }},
		{"The exporter has stopped", 4, 2700, lately(2, away(2))},
		{"The fleet has no nodes", 4, 2700, lately(1, func(f *reviewed) { f.Size, f.Spec.Workload = 0, &recommend.Workload{} })},
		{"The fleet left the configuration", 4, 3400, func(f *reviewed) { f.Spec.ID.Name = "gone" }},
	}
}

func reviewMessages(t *testing.T) (messages []message) {
	end := historytest.Monday().Add(reviewPeriod)
	record := func(store *history.Store, c reviewCase) *reviewed {
		f := historytest.New(store, c.name, historytest.Monday(), c.size, c.cells)
		f.Spec.Settings.PollInterval, f.Spec.CostPerNodeHour, f.Spec.Currency = 150*time.Second, poller.Known(0.07), "$"
		f.Spec.Owner.Command = "fly scale count {{.To}} --app chat"
		f.Planner = new(plan.Planner)
		c.script(f)
		f.Run(end.Sub(f.Now))
		return f
	}
	worded := func(store *history.Store, request review.Request) *report.Review {
		request.To, request.Period = end, cmp.Or(request.Period, reviewPeriod)
		r, err := report.NewReview(t.Context(), historytest.Read(t, store), request, report.ReviewOptions{Format: report.Text})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	// titled returns the blocks of some sections, with each one's title as a heading.
	titled := func(sections ...document.Section) (blocks []document.Block) {
		for _, s := range sections {
			if s.Title != "" {
				blocks = append(blocks, document.Heading(cmp.Or(s.Badge.Text, s.Title)))
			}
			blocks = append(blocks, s.Blocks...)
		}
		return blocks
	}

	store := historytest.Open(t, t.TempDir())
	var watched []fleet.Spec
	for _, c := range reviewCases() {
		if spec := record(store, c).Spec; spec.ID.Name == c.name {
			watched = append(watched, spec)
		}
	}
	store.Watch(watched)
	for _, c := range reviewCases() {
		name := c.name
		if !slices.ContainsFunc(watched, func(spec fleet.Spec) bool { return spec.ID.Name == name }) {
			name = "gone"
		}
		// The decision ends where the figures begin.
		blocks := titled(worded(store, review.Request{Only: []string{name}}).Document().Sections[1])
		if i := slices.IndexFunc(blocks, func(b document.Block) bool { _, is := b.(document.Facts); return is }); i >= 0 {
			blocks = blocks[:i]
		}
		messages = append(messages, message{name: c.name, blocks: blocks})
	}

	store = historytest.Open(t, t.TempDir())
	daily := func(days int, strategy recommend.Strategy) func(*reviewed) {
		return func(f *reviewed) {
			f.Spec.Settings.Strategy, f.Spec.Settings.PollInterval, f.Now = strategy, fleet.SampleWidth, end.Add(-time.Duration(days)*reviewPeriod)
			for i := range days * 48 {
				f.Cells = uint64(6500 - 3500*math.Cos(2*math.Pi*float64(i)/48))
				f.Run(30 * time.Minute)
			}
		}
	}
	in := func(namespace string) func(*reviewed) { return func(f *reviewed) { f.Spec.ID.Namespace = namespace } }
	faulty := all(func(f *reviewed) { f.Spec.Settings.SkipFindings = false }, lately(1, func(f *reviewed) { f.Silent = 1 }))
	for _, c := range []reviewCase{
		{"chat", 4, 2700, all(func(f *reviewed) { f.Spec.Settings.MaxReplicas, f.Limits.MemoryBytes = 10, poller.Known[uint64](8<<30) }, peakOf(3400))},
		{"games", 3, 2000, lately(1, func(f *reviewed) { f.Shedding = true })},
		{"documents", 6, 2400, func(f *reviewed) { f.Spec.CostPerNodeHour = poller.Optional[float64]{} }},
		{"rooms", 3, 2500, lately(12, func(f *reviewed) { f.Size = 4 })},
		{"boards", 3, 2000, all(peakOf(3400), func(f *reviewed) { f.Spec.Floors = ceilingOf(3) })},
		{"forms", 4, 2700, faulty}, {"polls", 4, 2700, faulty},
		{"new", 1, 300, all(in("first"), away(21))},
		{"unlimited", 1, 300, func(f *reviewed) { f.Limits.MaxResidentCells = poller.Optional[uint64]{} }},
		{"daily", 16, 0, all(in("waves"), daily(15, recommend.Standing))},
		{"planned", 13, 0, all(in("waves"), daily(5, recommend.Planned))},
	} {
		record(store, c)
	}
	add := func(name string, request review.Request) {
		messages = append(messages, message{name: name, blocks: titled(worded(store, request).Document().Sections...)})
	}
	prod := review.Request{Namespaces: []string{"prod"}}
	add("The short review", prod)
	messages = append(messages, message{name: "The review in a chat", blocks: []document.Block{
		document.Code{Text: string(worded(store, prod).Message("https://celld.example"))},
	}})
	add("The whole of one fleet's review", review.Request{Only: []string{"chat"}})
	add("One node on its first day", review.Request{Namespaces: []string{"first"}, Period: 7 * reviewPeriod})
	add("A fleet that has no history", review.Request{Only: []string{"typo"}})
	add("A schedule is offered, and a fleet is planned", review.Request{Only: []string{"daily", "planned"}, Plans: true})
	for _, c := range []struct {
		name     string
		question report.Question
		fleets   []string
	}{
		{"What if the load tripled", report.Question{Scale: "3"}, []string{"chat", "games", "new"}},
		{"What if the nodes were smaller", report.Question{Memory: "1Gi"}, []string{"chat", "games"}},
		{"What if the nodes were twice the size", report.Question{Memory: "2x", MaxResidentCells: "2x"}, []string{"chat"}},
		{"What if the cap and target changed", report.Question{MaxResidentCells: "2000", Autoscale: "2:20:60"}, []string{"daily"}},
		{"What if the minimum were above the maximum", report.Question{Autoscale: "15::"}, []string{"chat"}},
	} {
		question, _, err := c.question.Parse()
		if err != nil {
			t.Fatal(err)
		}
		add(c.name, review.Request{Only: c.fleets, WhatIf: question})
	}
	return messages
}
