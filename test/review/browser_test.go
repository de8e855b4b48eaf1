package review_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/celld-exporter/celld-exporter/internal/history/historytest"
	"github.com/celld-exporter/celld-exporter/internal/testenv"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// startBrowser fails the test on anything in the console, such as a breach of the security policy or a failed fetch.
func startBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.NoSandbox, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	ctx, expire := context.WithTimeout(context.Background(), 15*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := browser{t, ctx}
	console := chromedp.Console(ctx)
	t.Cleanup(func() {
		defer expire()
		defer quit()
		defer closeTab()
		const last = "the end"
		evaluate[bool](b, fmt.Sprintf("!console.log(%q)", last))
		for message, err := range console {
			if err == nil && message.Text == last {
				return
			}
			t.Errorf("the console has %v (error: %v)", message, err)
		}
	})
	return b
}

func run[T any](b browser, action chromedp.Action[T]) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.Fatal(err)
	}
	return result
}

func evaluate[T any](b browser, script string) T {
	b.Helper()
	return run(b, chromedp.Evaluate[T](script))
}

// tabTo presses Tab until something with the given text has the focus.
func (b browser) tabTo(text string) {
	b.Helper()
	for range 40 {
		run(b, chromedp.KeyEvent(kb.Tab))
		if evaluate[string](b, "document.activeElement.textContent") == text {
			return
		}
	}
	b.Fatalf("the keyboard does not reach %q", text)
}

func (b browser) follow(text string) {
	b.Helper()
	b.tabTo(text)
	if _, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(kb.Enter)); err != nil {
		b.Fatal(err)
	}
}

func (b browser) prefer(scheme string) {
	b.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}); err != nil {
		b.Fatal(err)
	}
}

// picture saves one if SCREENSHOTS names a folder.
func (b browser) picture(name string, take chromedp.Action[[]byte]) {
	b.Helper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		testenv.WriteFile(b, filepath.Join(dir, name+".png"), string(run(b, take)))
	}
}

// inspect checks the open page, wide and at a phone's width, in light and dark.
func (b browser) inspect(name string, charts int, wants ...string) {
	b.Helper()
	// A page is of one poll, which a stalled machine may have missed.
	testenv.Eventually(b, func() error {
		text := evaluate[string](b, "document.body.textContent")
		if i := slices.IndexFunc(wants, func(want string) bool { return !strings.Contains(text, want) }); i >= 0 {
			run(b, chromedp.Reload())
			return fmt.Errorf("%s lacks %q:\n%s", name, wants[i], text)
		}
		return nil
	})
	drawn := `[...document.querySelectorAll("figure")].filter(f => f.querySelector("g:not(.band) path")?.getBoundingClientRect().width > 100).length`
	if got := evaluate[int](b, drawn); got < charts {
		b.Errorf("%s draws %d charts, want %d", name, got, charts)
	}
	if fetched := evaluate[[]string](b, `performance.getEntriesByType("resource").map(r => r.name)`); len(fetched) > 0 {
		b.Errorf("%s fetched %v", name, fetched)
	}
	for scheme, background := range map[string]string{"light": "rgb(245, 246, 248)", "dark": "rgb(14, 17, 22)"} {
		b.prefer(scheme)
		for _, width := range []int64{360, 850, 1100} {
			run(b, chromedp.EmulateViewport(width, 600))
			if got := evaluate[string](b, "getComputedStyle(document.body).backgroundColor"); got != background {
				b.Errorf("%s in %s has a background of %s", name, scheme, got)
			}
			if got := evaluate[int64](b, "document.documentElement.scrollWidth"); got > width {
				b.Errorf("%s is %d wide on a screen of %d", name, got, width)
			}
			b.picture(fmt.Sprintf("%s-%s-%d", name, scheme, width), chromedp.FullScreenshot(100))
		}
	}
}

// behindPrefix serves a daemon under a path, and nothing outside it.
func behindPrefix(t *testing.T, daemon *testenv.Server) string {
	const prefix = "/tools/celld"
	proxy := httptest.NewServer(http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: daemon.Address})))
	t.Cleanup(proxy.Close)
	return proxy.URL + prefix + "/"
}

func TestTheDemoInABrowser(t *testing.T) {
	demo := testenv.StartExporter(t, "demo")
	defer demo.Stop(os.Interrupt) // A demo that is killed leaves its history behind.
	b := startBrowser(t)
	run(b, chromedp.Navigate(behindPrefix(t, demo)+"?tz=Asia/Tokyo"))
	b.inspect("fleets", 0, "4 fleets", "JST", "grow 4 →", "shrink 10 →", "urgent", "steady")

	b.follow("simulated/chat")
	b.follow("7d")
	b.inspect("fleet", 3, "chat-3", "JST", "To approve it")
	b.prefer("light")
	run(b, chromedp.EmulateViewport(1100, evaluate[int64](b, `Math.ceil(document.querySelector("section:has(figure)").getBoundingClientRect().bottom + scrollY) + 12`)))
	b.picture("docs", chromedp.CaptureScreenshot())
	b.tabTo("Copy")
	run(b, chromedp.KeyEvent(kb.Enter))
	if got := evaluate[string](b, `document.activeElement.textContent + ": " + getSelection()`); !strings.HasPrefix(got, "Copied: fly scale count") {
		t.Errorf("the copy button gives %q", got)
	}

	b.follow("Fleets")
	b.follow("simulated/games")
	b.inspect("shedding", 3, "urgent", "games-0")

	b.follow("Review")
	b.inspect("review", 8, "need a decision", "followed", "JST")
	run(b, chromedp.Clear("input[name=tz]"))
	run(b, chromedp.SendKeys("input[name=tz]", "UTC"))
	b.follow("Show")
	if lead := evaluate[string](b, `document.querySelector("header p").textContent`); !strings.Contains(lead, "UTC") {
		t.Errorf("after a change of zone the page says %q", lead)
	}

	mail := runReview(t, "--server", demo.URL, "--output=html")
	run(b, chromedp.Navigate("file://"+testenv.WriteFile(t, filepath.Join(t.TempDir(), "review.html"), mail.Stdout)))
	b.inspect("mail", 8, "need a decision")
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
