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

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// startBrowser fails the test on anything in the console, such as a breach of the security
// policy or a failed fetch, but for messages that hold one of the expected texts.
func startBrowser(t *testing.T, expected ...string) browser {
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
			if err == nil && slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(message.Text, text) }) {
				continue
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

// await waits, with no reload, until a script gives true.
func (b browser) await(script string) {
	b.Helper()
	testenv.Eventually(b, func() error {
		if !evaluate[bool](b, script) {
			return fmt.Errorf("%s is false of:\n%s", script, evaluate[string](b, "document.body.innerText"))
		}
		return nil
	})
}

func (b browser) awaitText(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf("!!document.querySelector(%q)?.textContent.includes(%q)", selector, text))
}

// fill types into a form's field, and sends the form.
func (b browser) fill(name, text string) {
	b.Helper()
	evaluate[bool](b, fmt.Sprintf(`!document.querySelector("input[name=%s]:not([type=hidden])").select()`, name))
	if _, err := chromedp.RunResponse(b.ctx, chromedp.SendKeys("input[name="+name+"]:not([type=hidden])", text+kb.Enter)); err != nil {
		b.Fatal(err)
	}
}

// smallTargets lists the controls that are lower than a fingertip. Links within sentences are exempt, as in WCAG.
const smallTargets = `[...document.querySelectorAll("a:not(.prose a), button, input:not([type=hidden])")]
	.filter(e => e.getBoundingClientRect().height < 44).map(e => e.textContent || e.name)`

// inspect checks the open page, wide and at a phone's width, in light and dark.
func (b browser) inspect(name string, charts int, wants ...string) {
	b.Helper()
	// A page is of one poll, which a stalled machine may have missed.
	testenv.Eventually(b, func() error {
		text := evaluate[string](b, `document.querySelector("main").textContent`)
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
	if fetched := evaluate[[]string](b, `performance.getEntriesByType("resource").map(r => r.name).filter(name => new URL(name).pathname != location.pathname)`); len(fetched) > 0 {
		b.Errorf("%s fetched %v", name, fetched)
	}
	const light, dark = "rgb(245, 246, 248)", "rgb(14, 17, 22)"
	for _, screen := range []struct {
		scheme, background string
		width              int64
	}{{"dark", dark, 360}, {"light", light, 390}, {"dark", dark, 950}, {"light", light, 1280}} {
		b.prefer(screen.scheme)
		run(b, chromedp.EmulateViewport(screen.width, 600))
		if got := evaluate[string](b, "getComputedStyle(document.body).backgroundColor"); got != screen.background {
			b.Errorf("%s in %s has a background of %s", name, screen.scheme, got)
		}
		if got := evaluate[int64](b, "document.documentElement.scrollWidth"); got > screen.width {
			b.Errorf("%s is %d wide on a screen of %d", name, got, screen.width)
		}
		if small := evaluate[[]string](b, smallTargets); screen.width < 400 && len(small) > 0 {
			b.Errorf("%s has targets too small to touch: %q", name, small)
		}
		b.picture(fmt.Sprintf("%s-%s-%d", name, screen.scheme, screen.width), chromedp.FullScreenshot(100))
	}
}

// behindPrefix serves a daemon under a path, and nothing outside it.
func behindPrefix(t *testing.T, daemon *testenv.Server) string {
	const prefix = "/tools/celld"
	proxy := httptest.NewServer(http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: daemon.Address})))
	t.Cleanup(proxy.Close)
	return proxy.URL + prefix + "/"
}
