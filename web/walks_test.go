package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/views/ui"
)

// onSample returns a browser that has signed in to the demo's data.
func onSample(t *testing.T, role access.Role) *browser {
	s := newSampleSite(t)
	b := newBrowser(s)
	must(s.Accounts.Create(ctx, access.NewAccount{Name: "mei", Password: password, Role: role}))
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

func TestOperationsWalkByKeyboard(t *testing.T) {
	t.Parallel()
	b := onSample(t, access.Operator)
	b.site.load("checkin", "张三 2026-01-08 2026-01-09 2026-01-11 2026-01-12 2026-01-13 2026-01-14")
	b.enter("Users", "")
	b.enter("q", "张三")
	b.enter("No check-in on 10 Jan", "")
	b.enter("reason", "our outage")
	b.enter("Check in for today", "")
	b.sees("The streak is 8")
	b.enter("Leaderboards", "")
	b.enter("7 days in a row", "")
	csv := evaluate[string](b, `fetch(document.querySelector("a[href*=csv]").href).then((response) => response.text())`)
	same(t, "on the list", strings.Contains(csv, "\n张三,8,"), true)
}

func TestProductWalk(t *testing.T) {
	t.Parallel()
	b := onSample(t, access.Viewer)
	b.click("Reports")
	point := evaluate[[2]float64](b, `(() => {
		const element = document.querySelector(".chart"), chart = echarts.getInstanceByDom(element), box = element.getBoundingClientRect();
		const [x, y] = chart.convertToPixel("grid", [20, chart.getOption().series[0].data[20].value]);
		return [box.left + x, box.top + y];
	})()`)
	b.leave(chromedp.MouseClickXY(point[0], point[1]))
	b.sees("Users who were active on 6 Jan 2026")

	b.click("Reports")
	b.click("Retention")
	b.sees("Is it improving?")
	b.leave(chromedp.Click(chromedp.CSS(".heat tbody td a")))
	b.fill("[name=name]", "A weak cohort")
	b.click("Save")
	b.click("Compare their retention")
	b.sees("Cohorts: A weak cohort")

	b.open("/audiences/new")
	b.fill("[name=last0]", "365")
	b.sees(message.NewPrinter(language.English).Sprintf("%d users", must(b.site.Users.Count(ctx)))) // without sending the form
}

func TestAdminWalk(t *testing.T) {
	t.Parallel()
	b := onSample(t, access.Admin)
	b.click("Settings")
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
	b.look(390, "light")
	b.click("Preview")
	b.sees("and 0 would lose")
	same(t, "the preview is in sight on a phone",
		evaluate[bool](b, `document.querySelector("#preview").getBoundingClientRect().top < innerHeight`), true)
	b.click("Save")
	b.site.expect("GET flags/streak-reminder", "", 200, `{"percent":31}`)
	b.click("Roll back to this")
	b.screenshot("rollback")
	b.click("Roll back")
	b.site.expect("GET flags/streak-reminder", "", 200, `{"percent":30}`)
}

func TestProgramWalk(t *testing.T) {
	t.Parallel()
	b := onSample(t, access.Operator)
	b.click("Programs")
	b.click("Habit")
	b.fill("[name=key]", "shop")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=event]"), "purchase"))
	b.enter("key", "") // Enter reviews, and does not save
	b.sees("give streaks at once")
	b.screenshot("program-review")
	b.click("Save the program")
	b.sees("How far streaks get")
}

func TestImportWalk(t *testing.T) {
	t.Parallel()
	b, file := onSample(t, access.Admin), filepath.Join(t.TempDir(), "签到.csv")
	check(os.WriteFile(file, []byte("用户ID,签到日期\n张三,2026年1月5日\n张三,2026/1/6\n"), 0o600))
	// The page reloads itself while the server works, so each step waits for the next one's button.
	await := func(button string) {
		b.do(chromedp.WaitVisible(chromedp.Search(fmt.Sprintf(`//*[starts-with(text(), %q)]`, button))))
	}
	b.open("/import")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{file}))
	b.click("Upload and preview")
	await("Import 2 rows")
	b.screenshot("import-preview")
	b.click("Import 2 rows")
	await("Imported 2 new user-days")

	b.open(ui.UserLink("张三"))
	b.click("Erase this user")
	b.sees("2 check-ins")
	b.screenshot("confirm")
}
