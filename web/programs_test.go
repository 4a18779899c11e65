package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/access"
)

func TestProgramsByTheAPI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/plain", `{}`, 201, `{"name":"plain","user_zones":true,"daily_points":10,"makeup_days":3,"max_freezes":0}`)
	const rules = `{"name":"Spring","to":"2026-01-17","cycle":[5,20],"makeup_days":1,"makeup_cost":6,"max_freezes":1,"freeze_cost":4,
		"milestones":[{"days":2,"prize":"coupon"}]}`
	s.expect("PUT programs/spring", s.expect("PUT programs/spring", rules, 201, "").body, 200, `{"cycle":[5,20]}`)
	s.expect("GET users/ada/programs/spring", "", 200, `{"today":"2026-01-15","done":false,"streak":{"current":0},"points":0,"rank":0,
		"next":[{"date":"2026-01-15","points":5},{"points":20,"prize":"coupon"},{"points":5}]}`)

	const checkIn = "POST users/ada/programs/spring/checkins"
	s.expect(checkIn, `{"timezone":"Mars/Olympus"}`, 422, `{"code":"user_zone_unknown"}`)
	s.expect(checkIn, `{"timezone":"Pacific/Honolulu"}`, 201, `{"date":"2026-01-14","points":5}`)
	s.expect(checkIn, `{"date":"2026-01-13"}`, 422, `{"code":"insufficient_points"}`)
	s.expect(checkIn, `{"date":"2026-01-12"}`, 422, `{"code":"makeup_window"}`)
	s.expect("POST users/ada/checkins", "", 201, `{"date":"2026-01-14"}`)
	s.expect(checkIn, `{"date":"2026-01-13"}`, 201, `{"streak":2,"points":20,"cost":6,"prize":"coupon"}`)
	s.expect("POST users/ada/programs/spring/freezes", `{"id":"order-9"}`, 201, `{"freezes":1,"balance":25}`)
	s.expect("POST users/ada/programs/spring/freezes", `{"id":"order-9"}`, 200, `{"freezes":1,"balance":25}`)
	s.expect("POST users/nobody/programs/spring/freezes", `{"id":"order-9"}`, 422, `{"code":"insufficient_points"}`)
	s.expect("GET users/ada/programs/spring", "", 200,
		`{"done":true,"deadline":"2026-01-17T00:00:00-10:00","points":25,"freezes":1,"rank":1}`)
	s.expect("GET programs/spring/leaderboards/current", "", 200, `{"entries":[{"user":"ada","streak":2}]}`)
	s.expect("GET programs/spring/report", "", 200, `{"points":{"count":25},"makeups":{"count":1},"prizes":[{"count":1}]}`)
	s.expect("POST programs/new/estimate?history=checkin:spring", `{"daily_points":7}`, 200,
		`{"new":{"points":14},"present":{"points":25}}`)

	s.expect("PATCH users/bob", `{"timezone":"Asia/Tokyo"}`, 200, `{"timezone":"Asia/Tokyo"}`)
	s.expect("PATCH users/bob", `{"timezone":"Local"}`, 422, "")
	s.clock.Advance(4 * 24 * time.Hour)
	s.expect(checkIn, "", 422, `{"code":"program_closed"}`)

	s.expect("PUT flags/f", `{"enabled":true,"percent":5,"min_streak":2,"streak_program":"spring"}`, 201, "")
	s.expect("PUT flags/f", `{"enabled":true,"percent":6,"min_streak":2}`, 200, `{"streak_program":"spring"}`)
	s.refuses("DELETE programs/spring", "", 409, "the flag f uses it")
	s.expect("DELETE programs/plain", "", 204, "")
	s.expect("POST users/ada/programs/plain/checkins", "", 404, `{"code":"program_not_found"}`)
}

func TestAProgramIsSavedOnlyAfterItsCostIsShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "ada 2026-01-12 2026-01-13 2026-01-14", "bob 2026-01-14")
	operator := s.staff(access.Operator)
	form := operator.open("/programs").follow("Seven-day cycle").lacks("Save the program").
		press("Review", "key", "my week").shows("1 to 64 letters").
		press("Review", "key", "checkin").shows("exists already").
		press("Review", "key", " week ", "name", "<b>Week", "cycle", "1,000").shows("without one").
		press("Review", "cycle", "1， 2、4", "days0", "2", "prize0", "cup").shows("exact for that history", "may behave differently")
	same(t, "the cost", form.texts("#review tbody tr"), []string{
		"Users22", "Check-ins44", "Points given840", "Freezes earned00", "Prize “cup”10",
		"cupNever: it is not in the catalogue1No limit10",
	})
	changed := form.press("Save the program", "cycle", "3").shows("Points given1240", "Nothing is saved yet")
	s.expect("GET programs/week", "", 404, "")
	report := changed.press("Save the program").
		shows("Saved “<b>Week”", "“cup” the first time at 2 days in a row", "Nobody has checked in yet")

	s.expect("POST users/ada/programs/week/checkins", "", 201, "")
	mine, theirs := report.follow("Edit"), report.follow("Edit")
	theirs.press("Review", "makeup_cost", "9").press("Save the program")
	mine.press("Review", "day_starts_at", "4").
		shows("Running streaks go on (1 now)", "No deadline comes earlier", "Cost of a make-up: from 0 to 9").press("Save the program")
	s.expect("GET programs/week", "", 200, `{"makeup_cost":9,"day_starts_at":4}`)
	same(t, "a copy", report.follow("Copy").value("makeup_cost"), "9")
	operator.open("/programs").follow("Habit").press("Review", "key", "h").shows("Choose the event that counts")

	report.press("End").shows("1 running streak will end").press("End the program").shows("Ended “<b>Week”")
	report.press("Delete").shows("its 1 check-in").press("Delete the program").shows("Deleted “<b>Week”")
	s.staff(access.Admin).open("/audit").shows("operatorDeleted a program week", "A day starts at: 4")
}

func TestAUsersPageExplainsFreezesAndFlights(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/p", `{"name":"Study","max_freezes":1}`, 201, "")
	operator := s.staff(access.Operator)
	checkIn := func(at, body string) { s.clock.Set(at); s.expect("POST users/ada/programs/p/checkins", body, 201, "") }
	checkIn("2026-01-15T20:00:00-08:00", `{"timezone":"America/Los_Angeles"}`)
	operator.open("/user?id=ada&program=").follow("Study").press("Give", "freezes_reason", "a gift").shows("Gave 1 freeze")
	checkIn("2026-01-17T10:00:00+11:00", `{"timezone":"Australia/Sydney"}`)
	s.clock.Set("2026-01-21T10:00:00+11:00")
	page := s.stranger().open("/user?id=ada&program=p").press("Sign in", "name", "operator", "password", password).
		shows("Times are in Australia/Sydney")
	same(t, "the story", page.texts("#gaps a"), []string{
		"No check-in for 2 days, 19 Jan 2026 – 20 Jan 2026", "A freeze was used for 18 Jan 2026",
		"17 Jan 2026, 10:00: The zone changed from America/Los_Angeles to Australia/Sydney", "The user never had 16 Jan 2026",
	})
	page.shows("This ended a streak of 2 days").press("Check in for today").
		shows("Checked in for 21 Jan 2026", "23 Jan 2026, 00:00, Australia/Sydney").
		press("Set the zone", "timezone", "Sydney").shows("is not a time zone")

	viewer := s.staff(access.Viewer)
	report := viewer.open("/programs").follow("Study").lacks("Delete")
	report.follow("Freezes used").shows("1 user", "have used a freeze in “Study”")
	same(t, "its board", report.follow("Leaderboards").follow("Longest").texts("tbody td"), []string{"1", "ada", "2"})
	same(t, "CSV", viewer.open(report.path+"&format=csv").body, "\uFEFFdays,reached,stopped\n1,1,0\n2,1,0\n")
}

func TestImportingWithZones(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/p", `{"day_starts_at":4}`, 201, "")
	file := strings.Join([]string{
		"user,time,tz", "ada,2026-01-10T03:00:00Z,America/New_York", "ada,2026-01-11 03:59,", "ada,2026-01-11 00:00:00,America/New_York",
		"bob,1768010400,", "eve,2026-01-10,Mars",
	}, "\n")
	s.staff(access.Admin).preview(file).press("Preview again", "event", "checkin:p", "timezone_column", "tz").
		settled().shows(`"Mars" is not a time zone`).
		press("Preview again", "skip_bad_rows", "true").settled().press("Import").settled().shows("Imported 4 new")
	s.expect("GET users/ada/programs/p/history", "", 200, `{"runs":[{"start":"2026-01-09","end":"2026-01-11"}]}`)
	s.expect("GET users/bob/programs/p/history", "", 200, `{"runs":[{"start":"2026-01-09","end":"2026-01-09"}]}`) // 02:00 on the 10th
	s.expect("GET users/ada", "", 200, `{"timezone":"America/New_York","points":0}`)
}
