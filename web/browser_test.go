package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/punchcard-app/punchcard/internal/redistest"
)

// browser drives Chromium, and fails the test if anything reaches its console.
type browser struct {
	t    *testing.T
	ctx  context.Context
	site *site
	// refusal is a status that the test asks for, which Chromium reports as an error.
	refusal atomic.Int32
	// ignored is a part of another message that the test asks for.
	ignored atomic.Value
}

func (b *browser) expects(message string) bool {
	if part, isSet := b.ignored.Load().(string); isSet && strings.Contains(message, part) {
		return true
	}
	return strings.Contains(message, fmt.Sprintf("responded with a status of %d ", b.refusal.Load()))
}

func findChromium() (path string, err error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

// stopChromium does nothing until a test has started it.
var stopChromium = func() {}

// All tests share one Chromium.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := findChromium()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1360, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		// Chromium would otherwise spend much time on its own windows.
		chromedp.DisableGPU,
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"))
	allocator, stop := chromedp.NewExecAllocator(ctx, options...)
	stopChromium = stop
	firstTab, _ := chromedp.NewContext(allocator)
	check(chromedp.Do(firstTab))
	return firstTab, nil
})

// newBrowser opens a window with its own cookies and history.
func newBrowser(s *site) *browser {
	redistest.Slow(s.t)
	shared, err := chromium()
	redistest.Need(s.t, "Chromium", err)
	limited, stopLimit := context.WithTimeout(shared, 8*time.Minute)
	tab, closeTab := chromedp.NewContext(limited, chromedp.WithNewBrowserContext())
	b := &browser{t: s.t, ctx: tab, site: s}
	b.do(chromedp.Navigate("about:blank"))

	var watching sync.WaitGroup
	messages := chromedp.Console(tab)
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error" || message.Type == "warning") &&
				!b.expects(fmt.Sprint(message)) {
				s.t.Errorf("the console says: %v", message)
			}
		}
	})
	s.t.Cleanup(func() {
		closeTab()
		stopLimit()
		watching.Wait()
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(chromedp.Do(b.ctx)) // opens the tab, which must outlive the steps' deadline
	patient, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(patient, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%.80s: %v", script, err)
	}
	return value
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site.url + path))
}

// leave does something that loads another page, and waits for it.
func (b *browser) leave(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	patient, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if _, err := chromedp.RunResponse(patient, step); err != nil {
		b.t.Fatal(err)
	}
}

// click clicks the first link or button whose text starts with label, and waits for the next page.
func (b *browser) click(label string) {
	b.t.Helper()
	b.leave(chromedp.Click(chromedp.Search(fmt.Sprintf(`(//a|//button)[starts-with(normalize-space(), %q)]`, label))))
}

// tabTo presses Tab until a control whose text or name starts with label has the focus, and shows that it has.
func (b *browser) tabTo(label string) {
	b.t.Helper()
	for range 200 {
		if evaluate[bool](b, fmt.Sprintf(
			`((e) => e !== document.body && (e.innerText.trim() || e.name || "").startsWith(%q))(document.activeElement)`, label)) {
			same(b.t, label+" has a focus ring", evaluate[string](b, `getComputedStyle(document.activeElement).outlineStyle`), "solid")
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("Tab does not reach %q", label)
}

// enter uses the keyboard alone to reach a control, type into it, and press Enter.
func (b *browser) enter(label, text string) {
	b.t.Helper()
	b.tabTo(label)
	b.leave(chromedp.KeyEvent(text + kb.Enter))
}

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).value = ""`, selector))
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *browser) sees(text string) {
	b.t.Helper()
	script := chromedp.Evaluate[bool](fmt.Sprintf(`!!document.querySelector("main")?.innerText.includes(%q)`, text))
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		isShown, err := chromedp.Run(b.ctx, script) // fails while one page replaces another
		if isShown {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("the page does not show %q (%v):\n%.1500s", text, err, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// look sets the window's width and colour scheme.
func (b *browser) look(width int64, scheme string) {
	b.do(chromedp.EmulateViewport(width, 900))
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))
}

// screenshot saves the page if PUNCHCARD_SCREENSHOTS names a folder.
func (b *browser) screenshot(name string) {
	if folder := os.Getenv("PUNCHCARD_SCREENSHOTS"); folder != "" {
		check(os.WriteFile(filepath.Join(folder, name+".png"), must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))), 0o600))
	}
}

var readAxe = sync.OnceValues(func() ([]byte, error) { return os.ReadFile(os.Getenv("PUNCHCARD_AXE")) })

// checkAccessible fails the test for what axe-core finds serious or critical on the page.
func (b *browser) checkAccessible(name string) {
	b.t.Run(name+" is accessible", func(t *testing.T) {
		axe, err := readAxe()
		redistest.Need(t, "axe-core (PUNCHCARD_AXE)", err)
		page := &browser{t: t, ctx: b.ctx}
		if !evaluate[bool](page, `"axe" in window`) {
			evaluate[bool](page, string(axe)+";true")
		}
		same(t, "barriers", evaluate[[]string](page, findBarriers), []string{})
	})
}

// The rules of a lesser impact are not run.
const findBarriers = `axe.run({
	resultTypes: ["violations"],
	rules: Object.fromEntries(axe._audit.rules
		.filter(({ impact }) => impact === "minor" || impact === "moderate")
		.map(({ id }) => [id, { enabled: false }])),
}).then(({ violations }) => violations.map(({ id, nodes }) => id + ": " + nodes[0].html.slice(0, 200) + " " + nodes[0].failureSummary))`
