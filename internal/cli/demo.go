package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/localredis"
	"github.com/punchcard-app/punchcard/internal/sample"
	"github.com/punchcard-app/punchcard/views/checkinui"
	"github.com/punchcard-app/punchcard/views/ui"
	"github.com/punchcard-app/punchcard/web"
)

type demoCommand struct {
	listenFlag
	Timezone string `help:"The zone that days are counted in (default: UTC)." placeholder:"ZONE"`
	// Every command takes these, but sample data must never land in a store that is kept.
	Redis string `hidden:""`
	Data  string `hidden:""`
}

// demoShards is few, because the stand-in for Redis is slow.
const demoShards = 4

func (c *demoCommand) Run(ctx context.Context) error {
	if c.Redis != "" {
		slog.Warn("the demo starts a Redis of its own, and leaves yours alone")
	}
	listener, origin, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	engine, err := localredis.Throwaway()
	if err != nil {
		return err
	}
	options := bitstore.Options{URL: engine.URL, TimeZone: c.Timezone, Shards: demoShards, Timeout: patient, AdminToken: adminToken()}
	err = withOpen(ctx, options, func(store *bitstore.Store) error {
		key, err := prepareDemo(ctx, store, options)
		if err != nil {
			return err
		}
		token, err := store.Tokens.Issue(ctx, key, sample.Visitor, int(7*24*time.Hour/time.Second))
		if err != nil {
			return err
		}
		screen := ui.Link(checkinui.ScreenPath, "program", sample.Campaign) + "#token=" + token.Token
		config := web.Config{Config: handlers.Config{Store: store, DemoToken: rand.Text(), DemoScreen: screen}}
		fmt.Printf("The Punchcard demo is ready. Its data is a sample, and is not kept. "+
			"This link signs you in:\n\n  %s/signin?token=%s\n\n", origin, config.DemoToken)
		fmt.Printf("Or try the API:\n\n  curl -X POST -H 'Authorization: Bearer %s' %s/api/v1/users/ada/checkins\n\n", key, origin)
		return serve(ctx, listener, config)
	})
	return errors.Join(err, engine.Close())
}

// prepareDemo loads the sample, adds the demo's admin, and returns an API key with every scope.
func prepareDemo(ctx context.Context, store *bitstore.Store, options bitstore.Options) (string, error) {
	if err := sample.Load(ctx, options); err != nil {
		return "", err
	}
	ctx = access.WithActor(ctx, "sample data")
	admin := access.NewAccount{Name: handlers.DemoAccount, Password: rand.Text(), Role: access.Admin}
	if _, err := store.Accounts.Create(ctx, admin); err != nil {
		return "", err
	}
	return store.APIKeys.Create(ctx, access.APIKey{Name: "Demo", Scopes: access.Scopes()})
}
