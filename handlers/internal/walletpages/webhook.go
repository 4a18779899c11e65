package walletpages

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/internal/webhook"
	"github.com/punchcard-app/punchcard/views/walletui"
)

func (p *pages) webhook(c echo.Context) error {
	hooks, d := p.Store.Webhooks, walletui.WebhookData{}
	err := site.Gather(
		func() (err error) { d.Hook, err = hooks.Get(site.Ctx(c)); return },
		func() (err error) { d.Subscription, err = hooks.Subscription(site.Ctx(c)); return },
		func() (err error) { d.Backlog, err = hooks.Backlog(site.Ctx(c)); return },
		func() (err error) { d.Reminders, err = hooks.ReminderBacklog(site.Ctx(c)); return },
		func() (err error) { d.Deliveries, err = hooks.Deliveries(site.Ctx(c)); return },
	)
	return p.Show(c, walletui.Webhook(d), err)
}

func (p *pages) saveWebhook(c echo.Context) error {
	hook, err := p.Store.Webhooks.Get(site.Ctx(c))
	if err != nil {
		return err
	}
	form, address := c.Request().Form, strings.TrimSpace(c.FormValue("url"))
	var changes merge.Changes
	if form.Has("seen_url") {
		address = merge.Value(&changes, "url", form.Get("seen_url"), address, hook.URL)
		form.Del("seen_url") // they are told now
		p.TellOfChanges(c, changes)
	}
	if err = site.ClashIn(changes); err == nil {
		_, err = p.Store.Webhooks.Set(site.Ctx(c), address)
	}
	return p.Finish(c, err, p.webhook, "/webhook", site.Say(c, "Saved the webhook."))
}

func (p *pages) subscribe(c echo.Context) error {
	var seen wallet.Subscription
	var changes merge.Changes
	var bad error
	isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
	_, err := p.Store.Webhooks.Subscribe(site.Ctx(c), func(s *wallet.Subscription) {
		if changes = nil; !isFromPage {
			seen = *s
		}
		number := func(field string, seen, theirs int) int {
			mine, err := site.RequiredInt(c, field, seen)
			bad = cmp.Or(bad, err)
			return merge.Value(&changes, field, seen, mine, theirs)
		}
		merged := wallet.Subscription{
			Types:     merge.Set(&changes, "types", seen.Types, c.Request().Form["types"], s.Types),
			MinStreak: number("min_streak", seen.MinStreak, s.MinStreak), HoursBefore: number("hours_before", seen.HoursBefore, s.HoursBefore),
			QuietFrom: number("quiet_from", seen.QuietFrom, s.QuietFrom), QuietUntil: number("quiet_until", seen.QuietUntil, s.QuietUntil),
		}
		if bad == nil && changes.Clash() == "" {
			*s = merged
		}
	})
	if err = cmp.Or(bad, err); err == nil {
		p.TellOfChanges(c, changes)
		clear(c.Request().Form) // after a clash, the form shows what is saved
		err = site.ClashIn(changes)
	}
	return p.Finish(c, err, p.webhook, "/webhook", site.Say(c, "Saved the messages."))
}

func (p *pages) testWebhook(c echo.Context) error {
	tried, err := p.Store.Webhooks.SendTest(site.Ctx(c), webhook.Post)
	return p.FinishTest(c, err, tried.Failure, p.webhook, "/webhook")
}

func (p *pages) retryWebhook(c echo.Context) error {
	return p.Finish(c, p.Store.Webhooks.RetryNow(site.Ctx(c)), p.webhook, "/webhook", site.Say(c, "The waiting messages are being sent now. Reload this page to see the result."))
}
