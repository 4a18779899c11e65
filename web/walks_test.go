package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/sample"
	"github.com/punchcard-app/punchcard/views"
)

// onSample returns a browser that has signed in to the demo's data.
func onSample(t *testing.T, role bitstore.Role) *browser {
	s := newSite(t)
	b := newBrowser(s)
	check(sample.Load(ctx, s.options))
	must(s.Accounts.Create(ctx, bitstore.NewAccount{Name: "mei", Password: password, Role: role}))
	b.open("/")
	b.screenshot("signin")
	b.fill("[name=name]", "mei")
	b.fill("[name=password]", password)
	b.click("Sign in")
	return b
}

// chartsDrawn returns how many of the page's charts have the first series' colour on their canvas.
func (b *browser) chartsDrawn() int {
	return evaluate[int](b, `[...document.querySelectorAll(".chart canvas")].filter((canvas) => {
		const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		return data.some((_, i) => i % 4 === 0 && data[i + 2] > 200 && data[i + 2] - data[i] > 60 && data[i + 3] > 200);
	}).length`)
}

func TestOperationsWalk(t *testing.T) {
	b := onSample(t, bitstore.Operator)
	b.site.load("checkin", "张三 2026-01-08 2026-01-09 2026-01-11 2026-01-12 2026-01-13 2026-01-14")
	b.click("Users")
	b.fill("[name=q]", "张三")
	b.click("Search")
	b.click("No check-in on 10 Jan")
	b.fill("[name=reason]", "our outage")
	b.click("Grant this day")
	b.click("Check in for today")
	b.sees("The streak is 8")
	b.click("Leaderboards")
	b.click("7 days in a row")
	csv := evaluate[string](b, `fetch(document.querySelector("a[href*=csv]").href).then((response) => response.text())`)
	same(t, "on the list", strings.Contains(csv, "\n张三\n"), true)
}

func TestProductWalk(t *testing.T) {
	b := onSample(t, bitstore.Viewer)
	b.click("Active users")
	point := evaluate[[2]float64](b, `(() => {
		const element = document.querySelector(".chart"), chart = echarts.getInstanceByDom(element), box = element.getBoundingClientRect();
		const [x, y] = chart.convertToPixel("grid", [20, chart.getOption().series[0].data[20].value]);
		return [box.left + x, box.top + y];
	})()`)
	b.leave(chromedp.MouseClickXY(point[0], point[1]))
	b.sees("Users who were active on 6 Jan 2026")

	b.click("Retention")
	b.leave(chromedp.Click(chromedp.CSS(".heat tbody td a")))
	b.fill("[name=name]", "A weak cohort")
	b.click("Save")
	b.click("Their retention")
	b.sees("Cohorts: A weak cohort")

	b.open("/audiences/new")
	b.fill("[name=last0]", "365")
	b.sees(views.Count(must(b.site.Users.Count(ctx)), "user")) // without sending the form
}

func TestAdminWalk(t *testing.T) {
	b := onSample(t, bitstore.Admin)
	b.click("Accounts")
	b.fill("[name=name]", "sam")
	b.fill("[name=password]", password)
	b.click("Add")
	b.click("API keys")
	b.fill("[name=name]", "app")
	b.do(chromedp.Click(chromedp.CSS("[value=read]")))
	b.click("Create key")
	key := "Bearer " + evaluate[string](b, `document.querySelector("#secret").innerText`)

	b.click("Flags")
	b.fill("#flag-new-homepage [name=percent]", "10")
	b.leave(chromedp.Click(chromedp.CSS("#flag-new-homepage button.small")))
	b.leave(chromedp.Click(chromedp.CSS("#flag-new-homepage .switch")))
	b.site.expect("GET flags/new-homepage", "", 200, `{"enabled":true,"percent":10}`, "Authorization", key)

	b.click("streak-reminder")
	b.sees("With the flag, more users were active on day 7")
	b.do(chromedp.SendKeys(chromedp.CSS("[type=range]"), kb.ArrowRight))
	b.click("Preview")
	b.sees("and 0 would lose")
	b.click("Save")
	b.site.expect("GET flags/streak-reminder", "", 200, `{"percent":31}`)
	b.click("Roll back")
	b.site.expect("GET flags/streak-reminder", "", 200, `{"percent":30}`)
}

func TestEveryPageInTheBrowser(t *testing.T) {
	b := onSample(t, bitstore.Admin)
	b.site.newKey(bitstore.ScopeRead, bitstore.ScopeCheckins)
	b.site.load(strings.Repeat("很长的名字", 8), strings.Repeat("very-long-id-", 15)+" 2026-01-15")
	top := must(b.site.Boards.Top(ctx, bitstore.DaysThisMonth, bitstore.Page{Offset: 90, Limit: 1}))[0].User
	pages := []struct {
		name, path string
		charts     int
	}{
		{"overview", "/", 1}, {"users", "/users?q=e", 0}, {"user", views.UserLink(top, "day", "2026-01-13"), 0},
		{"leaderboards", "/leaderboards", 0}, {"repair", "/repair", 0},
		{"active", "/active", 1}, {"trailing", "/trailing", 2}, {"retention", "/retention", 1},
		{"lifecycle", "/lifecycle", 1}, {"stickiness", "/stickiness", 1}, {"online", "/online", 1},
		{"audiences", "/audiences", 0}, {"builder", "/audiences/new?add=yes", 0}, {"events", "/events", 0},
		{"members", views.MembersLink(bitstore.Rule{Op: bitstore.OpStreak, Min: 60}), 0}, {"flags", "/flags", 0},
		{"flag", "/flags/streak-reminder?user=ada", 1}, {"flag-new", "/flags/new-homepage", 0},
		{"import", "/import", 0}, {"storage", "/storage", 0}, {"planner", "/storage/planner", 0}, {"inspector", "/storage/inspector?user=" + top, 0},
		{"settings", "/settings", 0}, {"accounts", "/accounts", 0}, {"keys", "/keys", 0}, {"audit", "/audit", 0}, {"password", "/password", 0},
	}
	for scheme, width := range map[string]int64{"light": 1360, "dark": 390} {
		b.look(width, scheme)
		for _, p := range pages {
			b.open(p.path)
			b.screenshot(fmt.Sprint(p.name, "-", width))
			same(t, p.name+": charts drawn", b.chartsDrawn(), p.charts)
			same(t, fmt.Sprint(p.name, " is wider than ", width), evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth"), false)
		}
	}
}
