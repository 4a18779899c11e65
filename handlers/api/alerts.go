package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/internal/chat"
)

type noticeList struct {
	Alerts []alert.Notice `json:"alerts" doc:"Of the last 90 days, newest first."`
}

type channelList struct {
	Channels []alert.ChannelState `json:"channels"`
}

type addedChannel struct {
	alert.Channel
	Secret string `json:"secret,omitempty" doc:"For a webhook: its signing secret, which is given only this once."`
}

func (s *server) mountAlerts() {
	alerts := s.store.Alerts
	handle(s, "GET /alerts", access.ScopeRead, "List alerts and digests", func(ctx context.Context, _ *none) (*reply[noticeList], error) {
		all, err := alerts.Recent(ctx)
		return ok(noticeList{all}, err)
	})
	handle(s, "GET /alerts/settings", access.ScopeAdmin, "Get the settings of alerts",
		func(ctx context.Context, _ *none) (*reply[alert.Choices], error) {
			return ok(alerts.Settings(ctx))
		})
	handle(s, "PATCH /alerts/settings", access.ScopeAdmin, "Change the settings of alerts", func(ctx context.Context, in *struct {
		Body    alert.Choices
		RawBody []byte
	},
	) (*reply[alert.Choices], error) {
		return ok(alerts.UpdateSettings(ctx, func(next *alert.Choices) {
			_ = json.Unmarshal(in.RawBody, next) // it has just been read as Body
		}))
	})
	handle(s, "GET /alerts/channels", access.ScopeAdmin, "List channels", func(ctx context.Context, _ *none) (*reply[channelList], error) {
		all, err := alerts.Channels(ctx)
		return ok(channelList{all}, err)
	})
	handle(s, "POST /alerts/channels", access.ScopeAdmin, "Add a channel",
		func(ctx context.Context, in *struct{ Body alert.Destination }) (*created[addedChannel], error) {
			added, secret, err := alerts.AddChannel(ctx, in.Body)
			return &created[addedChannel]{Status: http.StatusCreated, Body: addedChannel{Channel: added, Secret: secret}}, err
		}, http.StatusCreated)
	handle(s, "POST /alerts/channels/{id}/test", access.ScopeAdmin, "Test a channel",
		func(ctx context.Context, in *idPath) (*reply[alert.ChannelState], error) {
			return ok(alerts.SendTest(ctx, in.ID, chat.Poster("")))
		})
	handle(s, "DELETE /alerts/channels/{id}", access.ScopeAdmin, "Remove a channel", func(ctx context.Context, in *idPath) (*none, error) {
		return nil, alerts.RemoveChannel(ctx, in.ID)
	})
}
