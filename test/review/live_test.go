package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const alert = "[role=alert]"

// liveFleet is a daemon that gives advice at once on a fleet of two nodes, whose load a test sets.
type liveFleet struct {
	nodes  [2]*node
	args   []string
	daemon *testenv.Server
}

func startLiveFleet(t *testing.T, cells uint64) *liveFleet {
	f, dir := &liveFleet{nodes: [2]*node{startNode(t, cells), startNode(t, cells)}}, t.TempDir()
	config := `defaults:
  owner: {command: "fly scale count {{.To}}"}
  autoscaling: {targets: {residentCellUtilization: 30}, scaleUp: {window: 1ms, cooldown: 1ms}}`
	f.args = append(daemonArgs(dir, f.nodes[:]...), "--config.file", testenv.WriteFile(t, filepath.Join(dir, "config.yml"), config))
	f.daemon = testenv.StartExporter(t, f.args...)
	return f
}

// load gives each node so many cells, and waits for the advice to have a command for a size.
func (f *liveFleet) load(t *testing.T, cells uint64, size int) {
	t.Helper()
	f.nodes[0].cells.Store(cells)
	f.nodes[1].cells.Store(cells)
	f.daemon.Await(t, "/api/v1/recommendations", fmt.Sprintf(`"command":"fly scale count %d"`, size))
}

// hide makes the open page a tab in the background, which does not refresh.
func (b browser) hide() {
	evaluate[bool](b, `!Object.defineProperty(document, "hidden", {value: true, configurable: true})`)
}

func (b browser) show() {
	evaluate[bool](b, `delete document.hidden, document.dispatchEvent(new Event("visibilitychange"))`)
}

// pressCopy presses the button beside a command.
func (b browser) pressCopy(command string) {
	b.Helper()
	evaluate[bool](b, fmt.Sprintf(`![...document.querySelectorAll("pre")].find(pre => pre.textContent == %q).nextElementSibling.focus()`, command))
	run(b, chromedp.KeyEvent(kb.Enter))
}

// edit presses the keys for an editing command, such as copy or paste.
func (b browser) edit(command string) {
	b.Helper()
	for _, params := range []input.DispatchKeyEventParams{{Type: "keyDown", Commands: []string{command}}, {Type: "keyUp"}} {
		if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, params); err != nil {
			b.Fatal(err)
		}
	}
}

// pasted returns what is in the clipboard at this moment.
func (b browser) pasted() string {
	b.Helper()
	evaluate[bool](b, `!document.body.appendChild(document.createElement("textarea")).focus()`)
	b.edit("paste")
	return evaluate[string](b, `{ const area = document.querySelector("textarea"); area.remove(); area.value }`)
}

// expectCopies checks that a command's button, and the keyboard, each copy it at once.
func (b browser) expectCopies(command string) {
	b.Helper()
	copyByHand := func(node string) {
		evaluate[bool](b, fmt.Sprintf(`!getSelection().selectAllChildren(%s)`, node))
		b.edit("copy")
	}
	for way, copyIt := range map[string]func(){
		"the button": func() { b.pressCopy(command) },
		"the keyboard": func() {
			copyByHand(fmt.Sprintf(`[...document.querySelectorAll("pre")].find(pre => pre.textContent == %q)`, command))
		},
	} {
		copyByHand(`document.querySelector("h1")`)
		copyIt()
		if got := b.pasted(); got != command {
			b.Errorf("%s copied %q, want %q", way, got, command)
		}
	}
}

// outdated is true if the first command has a visible warning beside it.
const outdated = `document.querySelector(".copyable").innerText.includes("out of date")`

func TestAnOpenPageFollowsTheFleetAndSaysWhenItCannotInABrowser(t *testing.T) {
	f := startLiveFleet(t, 250)
	b := startBrowser(t, "ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
	run(b, chromedp.Navigate(behindPrefix(t, f.daemon)))
	b.awaitText("h1", "No fleet needs a person")
	run(b, chromedp.SendKeys("input[name=filter]", "half typ"))

	f.load(t, 450, 3)
	b.awaitText("h1", "1 fleet needs a person")
	b.awaitText("table", "2 → 3")
	if got := evaluate[string](b, `document.activeElement.value + "; " + document.title`); !strings.HasPrefix(got, "half typ; 1 fleet needs") {
		t.Errorf("after a refresh, the field and the title are %q", got)
	}

	run(b, chromedp.Navigate(f.daemon.URL+"/fleet?fleet=default"))
	b.hide()
	f.daemon.Stop(os.Interrupt)
	b.show()
	b.awaitText(alert, "Lost contact")
	b.awaitText("title", "LOST")
	b.picture("lost", chromedp.FullScreenshot(100))
	b.await(outdated)
	b.expectCopies("fly scale count 3")

	testenv.Start(t, testenv.Binary(t), append(f.args, "--web.listen-address="+f.daemon.Address)...)
	f.load(t, 900, 6)
	b.show()
	b.awaitText("#advice", "fly scale count 6")
	b.await(`!document.querySelector("` + alert + `").textContent && !document.title.includes("LOST") && !!document.querySelector("figure")`)
}

func TestCopyNeverWaitsAndAnOldTabSaysSoInABrowser(t *testing.T) {
	f := startLiveFleet(t, 450)
	f.load(t, 450, 3)
	b := startBrowser(t)
	for _, page := range []string{"review", "fleet?fleet=default"} {
		run(b, chromedp.Navigate(behindPrefix(t, f.daemon)+page))
		b.hide()
		// The network never answers, and no time passes but what the test adds, however slow the machine.
		evaluate[bool](b, `window.realFetch = fetch, fetch = () => new Promise(() => {}), window.now = performance.timeOrigin, Date.now = () => now, true`)
		b.await("!" + outdated)
		b.expectCopies("fly scale count 3")
		evaluate[bool](b, `now += 3600_000, true`)
		b.await(outdated)
		b.expectCopies("fly scale count 3")
	}

	f.load(t, 900, 6)
	evaluate[bool](b, `fetch = realFetch, true`)
	b.show()
	b.awaitText("#advice pre", "fly scale count 6")
	b.await("!" + outdated)

	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	run(b, chromedp.Reload())
	b.awaitText("#advice pre", "fly scale count 6")
	b.await(`!document.querySelector("#advice button") && !!document.querySelector("meta[http-equiv=refresh]")`)
}
