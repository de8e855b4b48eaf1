package review_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// TestThePagesCannotBeMisreadInABrowser has the states in which a page could tell a person that all is well, or give a wrong figure.
func TestThePagesCannotBeMisreadInABrowser(t *testing.T) {
	calm := func() string { return fakenode.Start(t, fakenode.Holding(400)).Address }
	full := fakenode.Start(t, fakenode.Answer(`{"occupied":1000,"shedding":null,"capacity_waiting":40}`)).Address
	const limits = "resources: {maxResidentCells: 1000, idleEviction: true}, autoscaling: {scaleUp: {window: 1ms}}"
	launch := time.Now().UTC().AddDate(0, 0, 9)
	fleets := fmt.Sprintf(`
- {name: a-dead-node, targets: [%[2]q, %[3]q, %[4]q], %[1]s, labels: {team: chatops}}
- {name: calm, targets: [%[2]q, %[3]q], %[1]s, labels: {team: chat}}
- {name: waiting, targets: [%[5]q], %[1]s}
- name: dated
  targets: [%[2]q, %[3]q]
  timezone: Asia/Tokyo
  calendar:
  - {days: Mon-Fri, from: "08:30", until: "19:00", nodes: 2}
  - {from: "%[6]s 16:00", until: "%[6]s 20:00", nodes: 9, note: launch}
  - {until: "%[6]s 12:00", atMost: 4, note: budget}
`, limits, calm(), calm(), testenv.FreeAddress(t), full, launch.Format(time.DateOnly))
	daemon, configFile := startFleets(t, fleets)
	tab, site := startBrowser(t), behindPrefix(t, daemon)
	// Each case has the one tab, on a phone's screen.
	at := func(name, address string, check func(browser)) {
		t.Run(name, func(t *testing.T) {
			b := browser{t, tab.ctx}
			run(b, chromedp.EmulateViewport(390, 800))
			run(b, chromedp.Navigate(address))
			check(b)
		})
	}

	at("a dead node needs a person, after the urgent", site, func(b browser) {
		b.awaitText("h1", "2 fleets")
		b.awaitFleets("waiting", "a-dead-node", "calm", "dated")
	})
	at("a label matches whole, and the heading counts what matches", site, func(b browser) {
		b.fill("filter", "team=chat")
		b.awaitFleets("calm")
		b.awaitText("h1", "No fleet")
		b.awaitText("h1", "team=chat")
	})
	at("a full node is not ok", site+"fleet?fleet=waiting", func(b browser) {
		b.awaitText("#nodes td.bad", "40 cells")
		b.await(`!document.querySelector("#nodes .good")`)
	})
	at("the calendar", site+"fleet?fleet=dated", func(b browser) {
		// This is what a person sees, with the labels that the style sheet adds.
		seen := evaluate[string](b, `[...document.querySelectorAll("#calendar :is(h3, td)")]
			.map(e => getComputedStyle(e, "::before").content.replace(/^none$|"/g, "") + e.innerText).join("\n")`)
		date := launch.Format("Mon 2 Jan 2006")
		for _, want := range []string{"From " + date + " 16:00 JST", "Until " + date + " 20:00 JST", "at most 4 nodes", "budget", "Asia/Tokyo", "no floor until 08:30"} {
			if !strings.Contains(seen, want) {
				b.Errorf("no %q in:\n%s", want, seen)
			}
		}
		b.inspect("calendar", 2)
	})
	at("the manual has an index", site+"docs", func(b browser) {
		b.inspect("manual", 0)
		b.follow("Glossary")
		b.awaitText("h1", "Glossary")
		b.follow("Manual")
	})

	past := recordADeadNode(t)
	at("a silent node's load stands in, and an unknown size is a gap", past+"fleet?fleet=chat", func(b browser) {
		b.inspect("silent", 3)
		// The charts are of cells, memory and nodes. The nodes are all seen for the first third, one is silent for the second, and then the size is unknown.
		for _, figure := range []int{0, 1} {
			if before, during := b.chartAt(figure, ".area", 0.2), b.chartAt(figure, ".area", 0.5); before <= 0 || math.Abs(during/before-1) > 0.01 {
				b.Errorf("chart %d has a load of %v, and of %v while a node is silent", figure, before, during)
			}
			if before, during := b.chartAt(figure, ".band.orange", 0.2), b.chartAt(figure, ".band.orange", 0.5); before >= 0 || during < 0 {
				b.Errorf("chart %d does not mark only the silent stretch", figure)
			}
		}
		if known, unknown := b.chartAt(2, ".steps.blue", 0.2), b.chartAt(2, ".steps.blue", 0.8); known <= 0 || unknown >= 0 {
			b.Errorf("the size is charted at %v, and at %v while it is unknown", known, unknown)
		}
	})
	at("it stands in for the typical load too", past+"review?fleet=chat&period=1d", func(b browser) {
		if text := evaluate[string](b, `document.querySelector("main").textContent`); !strings.Contains(text, "1,200") || strings.Contains(text, "800") {
			b.Errorf("want 1,200 cells and never 800:\n%s", text)
		}
	})

	testenv.WriteFile(t, configFile, "fleets:\n"+fleets+"  tragets: []\n")
	daemon.Await(t, "/metrics", "celld_exporter_config_last_reload_successful 0")
	for _, page := range []string{"", "fleet?fleet=calm", "review", "docs/runbooks"} {
		at("a refused reload shows on /"+page, site+page, func(b browser) { b.awaitText("main > section:first-of-type", "tragets") })
	}
	at("and goes once the file is mended", site, func(b browser) {
		testenv.WriteFile(b, configFile, "fleets:\n"+fleets)
		b.await(`!document.body.textContent.includes("tragets")`)
	})
}

// recordADeadNode serves a day of 1,200 cells on three nodes with no limits. One node is silent for
// most of the time that the size is known. It returns the address of the pages.
func recordADeadNode(t *testing.T) string {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, "chat", time.Now().Add(-day), 3, 1200)
	f.Spec.ID.Namespace, f.Limits = "", poller.Limits{}
	f.Run(6 * time.Hour)
	f.Silent = 1
	f.Run(10 * time.Hour)
	f.Size, f.Silent, f.Spec.Stale, f.Last.State = 0, 0, "the lookup failed", recommend.State{}
	f.Run(8 * time.Hour)
	store.Close()
	return testenv.StartExporter(t, "--data-dir", dir, "--fleet=chat", "--target", testenv.FreeAddress(t)).URL + "/"
}

// chartAt returns how high a layer of a chart is at some share of the way across, or -1 where nothing of it is drawn.
func (b browser) chartAt(figure int, layer string, across float64) float64 {
	b.Helper()
	return evaluate[float64](b, fmt.Sprintf(`{
		const path = document.querySelectorAll("figure")[%d].querySelector("g%s path:not(.fill)"), box = path.ownerSVGElement.viewBox.baseVal;
		const at = (height) => new DOMPoint(%f * box.width, box.height - height);
		[...Array(box.height + 1).keys()].findLast(height => path.matches(".band *") ? path.isPointInFill(at(height)) : path.isPointInStroke(at(height))) ?? -1
	}`, figure, layer, across))
}

// awaitFleets waits until the list of fleets has just these, in this order.
func (b browser) awaitFleets(want ...string) {
	b.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll("td:first-child")].map(td => td.textContent).join(" ") == %q`, strings.Join(want, " ")))
}
