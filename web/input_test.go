package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestEveryFieldReadsPastedIDsAlike(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	s := newSite(t)
	s.load("checkin", "ada 2026-01-15", "+8613800 2026-01-15", "x,y 2026-01-15")
	admin := s.staff(access.Admin)
	for i, pasted := range []string{
		"ada, '+8613800 ,typo,", "user\r\nada \r\n'+8613800\r\n\r\ntypo", "\u200bada，+8613800；typo\u00a0",
		"rank,user,days\n1,ada,1\n1,'+8613800,1\n3,typo,0", "User ID\tName\nada\tAda L\n+8613800\tLi\ntypo\t", `"ada","+8613800","typo"`,
	} {
		const unseen = "1 ID has never been seen: “typo”"
		flag := fmt.Sprint("flags/f", i)
		s.expect("PUT "+flag, `{"enabled":true,"percent":100}`, 201, "")
		admin.open("/"+flag).press("Save", "deny", pasted, "allow", pasted).shows(unseen)
		s.expect("GET "+flag, "", 200, `{"deny":["+8613800","ada","typo"],"allow":["+8613800","ada","typo"]}`)
		admin.open("/"+flag).press("Explain", "user", pasted).shows("ada Off They are on the deny list", "+8613800 Off")
		admin.open("/leaderboards").press("Look up", "user", pasted).shows("ada has rank 1", "+8613800 has rank 1", unseen)
		same(t, "many at once", admin.open("/users/months").press("Show", "users", pasted).shows(unseen).texts("td.text"),
			[]string{"ada", "+8613800", "typo"})
		same(t, "search", admin.open("/users").press("Search", "q", pasted).texts("td.text a"), []string{"ada", "+8613800", "typo"})
		for field, form := range map[string][2]string{"file": {pasted, ""}, "text": {"", pasted}} {
			body, kind := multipartForm(form[0], "name", fmt.Sprint(field, i), "users", form[1])
			list := admin.send(http.MethodPost, "/audiences/upload", body, "Content-Type", kind).shows(unseen)
			same(t, fmt.Sprintf("%s %q", field, pasted), slices.Sorted(slices.Values(list.texts("td.text a"))),
				[]string{"+8613800", "ada", "typo"})
		}
	}
	admin.open("/flags/f0").press("Save", "deny", "x,y\nada").press("Save", "percent", "50")
	s.expect("GET flags/f0", "", 200, `{"deny":["ada","x,y"]}`)
	s.expect("PUT flags/f0", `{"enabled":true,"percent":5,"deny":[" a, b","NULL"]}`, 200, "")
	admin.open("/flags/f0").press("Save", "percent", "6").press("Save", "deny", "ada\t1\nbob\t2").shows("may be a table")
	s.expect("GET flags/f0", "", 200, `{"percent":6,"deny":[" a, b","NULL"]}`)
}

func TestNumbersAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin := s.staff(access.Admin)
	refused := admin.open("/settings").press("Save settings", "presence_window", " ").shows("This is empty")
	same(t, "the field with the focus", refused.Find("[autofocus]").AttrOr("name", ""), "presence_window")
	s.expect("GET settings", "", 200, `{"presence_window":150}`)
	planner := admin.open("/storage/planner")
	for _, typed := range []string{"2,000,000", "2 000 000", "２，０００，０００"} {
		same(t, typed, planner.press("Calculate", "users", typed).texts(".stat"),
			planner.press("Calculate", "users", "2000000").texts(".stat"))
	}
	planner.press("Calculate", "users", "2,5").shows("not a whole number")
}

func TestLoweringOnesOwnRoleAsksFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(s.Accounts.Create(ctx, access.NewAccount{Name: "zoe", Password: password, Role: access.Admin}))
	asked := s.staff(access.Admin).open("/accounts").press("Set", "new_role", "viewer").shows("Lower your own role to Viewer?")
	same(t, "the role", must(s.Accounts.Get(ctx, "admin")).Role, access.Admin)
	asked.press("Lower my role").shows("admin now has the Viewer role")
}
