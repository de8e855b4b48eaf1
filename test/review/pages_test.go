package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestTheDemoInABrowser(t *testing.T) {
	demo := testenv.StartExporter(t, "demo")
	defer demo.Stop(os.Interrupt) // A demo that is killed leaves its history behind.
	b := startBrowser(t)
	run(b, chromedp.Navigate(behindPrefix(t, demo)+"?tz=Asia/Tokyo"))
	b.inspect("fleets", 0, "simulated/sessions", "JST", "need a person", "3 → 6", "urgent")

	b.follow("simulated/chat")
	b.follow("7d")
	b.inspect("fleet", 3, "chat-3", "JST", "fly scale count")
	b.follow("This fleet's review")
	b.inspect("one-review", 2, "simulated/chat", "JST")
	b.follow("This fleet now")
	b.awaitText("h1", "simulated/chat")

	b.follow("Fleets")
	b.follow("simulated/games")
	const code = "join_blocked"
	b.inspect("shedding", 3, "urgent", "games-0", code)
	b.prefer("light")
	run(b, chromedp.EmulateViewport(1100, evaluate[int64](b, `Math.ceil(document.querySelector("figure").getBoundingClientRect().bottom + scrollY) + 8`)))
	b.picture("docs", chromedp.CaptureScreenshot())
	b.follow(code)
	b.awaitText(":target", code)
	b.inspect("findings", 0, code)
	b.follow("Fleets")
	b.fill("tz", "Asia/Tokyo")

	b.follow("Review")
	b.inspect("review", 8, "followed", "JST")
	b.fill("scale", "3")
	b.inspect("what-if", 0, "What if", "simulated/games", "JST")
	if got := evaluate[int](b, `document.querySelectorAll("pre").length`); got > 0 {
		t.Errorf("a what-if has %d commands", got)
	}

	mail := runReview(t, "--server", demo.URL, "--output=html")
	run(b, chromedp.Navigate("file://"+testenv.WriteFile(t, filepath.Join(t.TempDir(), "review.html"), mail.Stdout)))
	b.inspect("mail", 8, "followed")
	if dead := evaluate[[]string](b, `[...document.links].map(a => a.getAttribute("href")).filter(to => to.startsWith("."))`); len(dead) > 0 {
		t.Errorf("a file links to %v", dead)
	}
}

func TestAnOddNameAndAGapInABrowser(t *testing.T) {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, historytest.OddName, time.Now().Add(-day), 3, 2520)
	f.Spec.ID.Namespace = ""
	f.Run(10 * time.Hour)
	f.Now = f.Now.Add(4 * time.Hour)
	f.Run(10 * time.Hour)
	store.Close()
	daemon := testenv.StartExporter(t, append(daemonArgs(dir, startNode(t, 100)), "--fleet", historytest.OddName, "--target", testenv.FreeAddress(t))...)

	b := startBrowser(t)
	run(b, chromedp.Navigate(behindPrefix(t, daemon)))
	b.follow(historytest.OddName)
	b.inspect("gap", 2, historytest.OddName, "no data", "refused")
	if got := evaluate[string](b, `document.querySelector("h1").innerText`); got != historytest.OddName {
		t.Errorf("the heading is %q", got)
	}
	filled := evaluate[[]bool](b, `{
		const area = document.querySelector("path.fill"), box = area.ownerSVGElement.viewBox.baseVal;
		[0.2, 0.5, 0.8].map(across => area.isPointInFill(new DOMPoint(across * box.width, box.height - 1)))
	}`)
	if fmt.Sprint(filled) != "[true false true]" {
		t.Errorf("before, in and after the gap the chart is filled: %v", filled)
	}
	b.follow("Review")
	b.inspect("odd-review", 2, historytest.OddName)
}

func TestManyFleetsAndLongNamesInABrowser(t *testing.T) {
	const longName = "payments-and-settlement-realtime-collaboration-rooms-europe-west4-canary-b"
	calm, full := startNode(t, 600), startNode(t, 990)
	full.shedding.Store(true)
	config := fmt.Sprintf(`defaults: {resources: {maxResidentCells: 1000, idleEviction: true}, owner: {command: "fly scale count {{.To}}"}}
fleets:
  - {namespace: prod, name: %s, targets: [%q]}
  - {namespace: prod, name: capped, targets: [%[2]q], autoscaling: {maxReplicas: 1}}
  - {namespace: prod, name: dark, targets: [%q], labels: {team: video}}
`, longName, full.address, testenv.FreeAddress(t))
	for i := range 197 {
		config += fmt.Sprintf("  - {namespace: team-%d, name: app-%d, targets: [%q]}\n", i%10, i, calm.address)
	}
	dir := t.TempDir()
	daemon := testenv.StartExporter(t, "--config.file", testenv.WriteFile(t, filepath.Join(dir, "config.yml"), config), "--data-dir", dir,
		"--state-poll-interval=5s", "--web.external-url=https://ops.example/celld")

	b := startBrowser(t, "status of 400")
	run(b, chromedp.Navigate(daemon.URL+"/celld"))
	b.inspect("many", 0, "200 fleets", "3 fleets need a person")
	for _, width := range []int64{950, 1280} {
		run(b, chromedp.EmulateViewport(width, 600))
		box := evaluate[struct{ Width, Height float64 }](b, fmt.Sprintf(
			`[...document.querySelectorAll("td")].find(td => td.textContent.includes(%q)).parentElement.lastElementChild.getBoundingClientRect().toJSON()`, longName))
		if box.Width < 300 || box.Height > 250 {
			t.Errorf("on a screen of %d, the advice beside a long name has a box of %+v", width, box)
		}
	}
	b.follow("those that need a person")
	b.awaitFleets("prod/"+longName, "prod/capped", "prod/dark")
	b.fill("filter", "team=video")
	b.awaitFleets("prod/dark")
	b.follow("all fleets")
	b.fill("filter", " APP-19 team-3")
	b.awaitFleets("team-3/app-193")

	b.fill("tz", "Europe/Pairs")
	b.inspect("mistyped-zone", 0, "did you mean Europe/Paris")
	if got := evaluate[string](b, `document.querySelector("input[name=tz]").value`); got != "Europe/Pairs" {
		t.Errorf("the form has %q", got)
	}
	b.follow("Use Europe/Paris")
	b.awaitFleets("team-3/app-193")
	b.fill("tz", "asia/tokyo ")
	b.awaitText("header p", "JST")

	// These fleets are seconds old, and their charts must still be wide enough to read.
	run(b, chromedp.Navigate(daemon.URL+"/celld/fleet?fleet=prod/"+longName))
	b.inspect("long-name", 2, longName, "fly scale count")
	b.follow("This fleet's review")
	b.inspect("day-one-review", 2, longName)
	b.follow("Review")
	b.inspect("many-review", 0, longName, "app-196")
}
