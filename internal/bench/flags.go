package bench

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

func (l *lab) flags(ctx context.Context) error {
	plain := rollout.FlagSettings{Enabled: true, Percent: 30}
	if err := l.oneFlag(ctx, "Flag evaluations over HTTP, exposure recorded", "≥ 0.7×", plain); err != nil {
		return err
	}
	if err := l.oneFlag(ctx, "The same with 5 rules and 3 variants", "≥ 1×", targetedFlag()); err != nil {
		return err
	}
	return l.manyFlags(ctx)
}

// attributes pass the first condition of every rule of [targetedFlag], and the second of only its last.
const attributes = `"platform":"android","app_version":"2.3.1"`

func targetedFlag() rollout.FlagSettings {
	s := rollout.FlagSettings{Enabled: true}
	for _, version := range []string{"6.0", "5.0", "4.0", "3.0", "2.3"} {
		s.Targeting = append(s.Targeting, rollout.Targeting{Percent: 30, Conditions: []rollout.Condition{
			{Attribute: "platform", Op: "in", Values: []string{"ios", "android"}},
			{Attribute: "app_version", Op: "semver_gte", Values: []string{version}},
		}})
	}
	for _, key := range []string{"a", "b", "c"} {
		s.Variants = append(s.Variants, rollout.Variant{Key: key, Weight: 1, Value: []byte("true")})
	}
	return s
}

func (l *lab) oneFlag(ctx context.Context, name, target string, settings rollout.FlagSettings) error {
	each := min(l.users/50, 20_000) // a round, each for users not evaluated before
	return with(ctx, l.options(fmt.Sprint("flags", len(settings.Targeting))), func(store *bitstore.Store) error {
		key, err := l.prepareFlag(ctx, store, settings, rounds*each)
		if err != nil {
			return err
		}
		ours, theirs := serve(store), httptest.NewServer(l.usualFlagServer())
		defer ours.Close()
		defer theirs.Close()
		client := newClient()
		var on [2]atomic.Int64
		evaluate := func(side int, url string) func(int) error {
			return func(round int) error {
				err := concurrently(round*each, (round+1)*each, func(n int) error {
					body := `{"context":{` + attributes + `,"targetingKey":"` + userID(n) + `"}}`
					reply, err := fetch(ctx, client, http.MethodPost, url+"/ofrep/v1/evaluate/flags/f", key, body)
					if strings.Contains(reply, `"value":true`) {
						on[side].Add(1)
					}
					return err
				})
				if err != nil {
					return err
				}
				return store.Flags.Flush(ctx) // so that recording exposure is inside the time
			}
		}
		times, err := race(rounds, evaluate(0, ours.URL), evaluate(1, theirs.URL))
		if err != nil {
			return err
		}
		served, err := store.Flags.Exposure(ctx, "f")
		if err != nil {
			return err
		}
		l.row(name, perSecond(each, times[0]), perSecond(each, times[1]), ratio(times[1], times[0]), target)
		if err := agree("the users with the flag", on[0].Load(), on[1].Load()); err != nil {
			return err
		}
		withFlag := int(on[1].Load())
		want := []rollout.Served{{Date: store.Today(), On: withFlag, Off: rounds*each - withFlag}}
		return agree("the exposure", fmt.Sprint(served), fmt.Sprint(want))
	})
}

// prepareFlag sets up a rollout, and the bitmap of the same users for the baseline. It returns an API key.
func (l *lab) prepareFlag(ctx context.Context, store *bitstore.Store, settings rollout.FlagSettings, users int) (string, error) {
	if _, _, err := store.Flags.Save(ctx, rollout.FlagChange{Key: "f", Settings: settings}); err != nil {
		return "", err
	}
	if err := loadActive(ctx, store, users); err != nil {
		return "", err
	}
	err := concurrently(0, users, func(n int) error {
		decisions, err := store.Flags.Explain(ctx, rollout.Evaluation{User: userID(n), Flag: "f", Context: "{" + attributes + "}"})
		if err != nil || !decisions[0].On {
			return err
		}
		offset, _ := strconv.ParseInt(userID(n), 10, 64)
		return l.redis.SetBit(ctx, "feature:f", offset, 1).Err()
	})
	if err != nil {
		return "", err
	}
	return store.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeEvaluate}})
}

func (l *lab) usualFlagServer() http.Handler {
	e := echo.New()
	e.POST("/ofrep/v1/evaluate/flags/:key", func(c echo.Context) error {
		var request struct {
			Context struct {
				User int64 `json:"targetingKey,string"`
			} `json:"context"`
		}
		if err := c.Bind(&request); err != nil {
			return err
		}
		bit, err := l.redis.GetBit(c.Request().Context(), "feature:"+c.Param("key"), request.Context.User).Result()
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, map[string]bool{"value": bit == 1})
	})
	return e
}
