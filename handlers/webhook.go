package handlers

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/internal/webhook"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) webhook(c echo.Context) error {
	hooks, d := p.Store.Webhooks, views.WebhookData{}
	err := gather(
		func() (err error) { d.Hook, err = hooks.Get(ctx(c)); return },
		func() (err error) { d.Subscription, err = hooks.Subscription(ctx(c)); return },
		func() (err error) { d.Backlog, err = hooks.Backlog(ctx(c)); return },
		func() (err error) { d.Reminders, err = hooks.ReminderBacklog(ctx(c)); return },
		func() (err error) { d.Deliveries, err = hooks.Deliveries(ctx(c)); return },
	)
	return p.show(c, views.Webhook(d), err)
}

func (p *pages) saveWebhook(c echo.Context) error {
	hook, err := p.Store.Webhooks.Get(ctx(c))
	if err != nil {
		return err
	}
	form, address := c.Request().Form, strings.TrimSpace(c.FormValue("url"))
	var changes merge.Changes
	if form.Has("seen_url") {
		address = merge.Value(&changes, "url", form.Get("seen_url"), address, hook.URL)
		form.Del("seen_url") // they are told now
		p.tellOfChanges(c, changes)
	}
	if err = clashIn(changes); err == nil {
		_, err = p.Store.Webhooks.Set(ctx(c), address)
	}
	return p.finish(c, err, p.webhook, "/webhook", say(c, "Saved the webhook."))
}

func (p *pages) subscribe(c echo.Context) error {
	var seen wallet.Subscription
	var changes merge.Changes
	var bad error
	isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
	_, err := p.Store.Webhooks.Subscribe(ctx(c), func(s *wallet.Subscription) {
		if changes = nil; !isFromPage {
			seen = *s
		}
		number := func(field string, seen, theirs int) int {
			mine, err := requiredInt(c, field, seen)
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
		p.tellOfChanges(c, changes)
		clear(c.Request().Form) // after a clash, the form shows what is saved
		err = clashIn(changes)
	}
	return p.finish(c, err, p.webhook, "/webhook", say(c, "Saved the messages."))
}

func (p *pages) testWebhook(c echo.Context) error {
	tried, err := p.Store.Webhooks.SendTest(ctx(c), webhook.Post)
	return p.finishTest(c, err, tried.Failure, p.webhook, "/webhook")
}

func (p *pages) retryWebhook(c echo.Context) error {
	return p.finish(c, p.Store.Webhooks.RetryNow(ctx(c)), p.webhook, "/webhook", say(c, "The waiting messages are being sent now. Reload this page to see the result."))
}
