package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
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

// hide makes the open page a tab in the background, which does not refresh, and has it record what is copied.
func (b browser) hide() {
	evaluate[bool](b, `{
		Object.defineProperty(document, "hidden", {value: true, configurable: true});
		window.copied = [];
		addEventListener("copy", e => copied.push(e.defaultPrevented ? e.clipboardData.getData("text/plain") : String(getSelection()).trim()));
		true
	}`)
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

// copyByHand selects the first command, and copies it as the keyboard would.
func (b browser) copyByHand() {
	evaluate[bool](b, `getSelection().selectAllChildren(document.querySelector("pre")),
		addEventListener("keydown", () => document.execCommand("copy"), {once: true}), true`)
	run(b, chromedp.KeyEvent("c"))
}

// expectCopied checks how each text that was copied since the last check begins.
func (b browser) expectCopied(want ...string) {
	b.Helper()
	b.await(fmt.Sprintf("copied.length >= %d", len(want)))
	got := evaluate[[]string](b, "copied.splice(0)")
	for i := range got {
		if i >= len(want) || !strings.HasPrefix(got[i], want[i]) {
			b.Fatalf("copied %q, want %q", got, want)
		}
	}
}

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
	b.pressCopy("fly scale count 3")
	b.awaitText(".copyable button", "Not copied")
	b.expectCopied()
	b.copyByHand()
	b.expectCopied("# Not copied")

	testenv.Start(t, testenv.Binary(t), append(f.args, "--web.listen-address="+f.daemon.Address)...)
	f.load(t, 900, 6)
	b.show()
	b.awaitText("#advice", "fly scale count 6")
	b.await(`!document.querySelector("` + alert + `").textContent && !document.title.includes("LOST") && !!document.querySelector("figure")`)
}

func TestAnOldTabCopiesNoOutdatedCommandInABrowser(t *testing.T) {
	f := startLiveFleet(t, 450)
	f.load(t, 450, 3)
	b := startBrowser(t)
	run(b, chromedp.Navigate(behindPrefix(t, f.daemon)+"fleet?fleet=default"))
	b.hide()
	f.load(t, 600, 4)
	b.pressCopy("fly scale count 3")
	b.awaitText(alert, "the advice has changed")
	b.expectCopied()

	b.pressCopy("fly scale count 4")
	b.expectCopied("fly scale count 4")
	b.pressCopy("fly scale count 2") // That is the undo.
	b.expectCopied("fly scale count 2")
	if got := evaluate[[]string](b, `[...document.querySelectorAll("#advice button")].map(b => b.textContent)`); fmt.Sprint(got) != "[Copy Copied]" {
		t.Errorf("the buttons say %q", got)
	}

	f.load(t, 900, 6)
	evaluate[bool](b, `{ const now = Date.now; Date.now = () => now() + 3600_000; true }`)
	b.copyByHand()
	b.expectCopied("# Not copied")
	b.awaitText("#advice pre", "fly scale count 6")
	evaluate[bool](b, `{ const then = Date.now(); Date.now = () => then - 20_000; true }`) // However slow the machine, no time passes.
	b.copyByHand()
	b.expectCopied("fly scale count 6")

	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	run(b, chromedp.Reload())
	b.awaitText("#advice pre", "fly scale count 6")
	b.await(`!document.querySelector("#advice button") && !!document.querySelector("meta[http-equiv=refresh]")`)
}
