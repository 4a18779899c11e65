package conn

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// ErrUnavailable wraps failures that may pass: Redis is down, slow, full or changing its master.
var ErrUnavailable error = unavailable{}

type unavailable struct{}

func (unavailable) Error() string { return "redis is unavailable" }

// Unwrap gives the message that is safe to show. The cause is only for the log.
func (unavailable) Unwrap() error {
	return fault.New(fault.Unavailable, "redis_unavailable", "Redis is unavailable; try again shortly")
}

func firstFailure(ctx context.Context, cmds []redis.Cmder) error {
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return classify(ctx, err)
		}
	}
	return nil
}

func isReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}

func classify(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !isReply(err) || mayPass(err) {
		return asOutage(err)
	}
	return fmt.Errorf("redis: %w", err)
}

// Redis before 7.0 buries the code of an error raised inside a script, so the whole text is searched.
var passingCodes = regexp.MustCompile(
	`\b(LOADING|READONLY|CLUSTERDOWN|TRYAGAIN|MASTERDOWN|NOREPLICAS|OOM|MISCONF|BUSY|NOAUTH|WRONGPASS|MOVED|ASK|UNCONFIRMED|UNBLOCKED)\b` +
		`|max number of clients|unauthenticated`)

var (
	// These are the words of managed services, such as Upstash.
	overQuota = regexp.MustCompile(`(?i)capacity quota exceeded|max (daily )?requests? limit exceeded|max concurrent connections exceeded`)
	// These are the words of Alibaba Cloud's proxy.
	scriptRefused = regexp.MustCompile(`(?i)bad lua script|keys that the script uses`)
)

func mayPass(err error) bool {
	text := err.Error()
	return passingCodes.MatchString(text) || overQuota.MatchString(text) || scriptRefused.MatchString(text)
}

// ErrScriptsRefused says that Redis, or a proxy in front of it, does not run the store's scripts.
var ErrScriptsRefused = fault.New(fault.Unavailable, "redis_refuses_scripts",
	"this Redis, or its proxy, refuses Punchcard's Lua scripts; "+
		"allow scripts whose keys are not literal (on Alibaba Cloud, set script_check_enable to 0)")

func isLoading(err error) bool { return redis.HasErrorPrefix(err, "LOADING") }

// asOutage is an error of the kind [fault.Unavailable]. It names the cause where waiting alone will not help.
func asOutage(cause error) error {
	var named error
	switch code := passingCodes.FindString(cause.Error()); {
	case code == "OOM":
		named = fault.New(fault.Unavailable, "redis_full",
			"Redis is full; raise its maxmemory (--redis-max-mb for the private one), or delete an event")
	case code == "MISCONF":
		named = fault.New(fault.Unavailable, "redis_disk_failing", "Redis cannot write to its disk, which may be full")
	case code == "UNCONFIRMED":
		named = fault.New(fault.Unavailable, "write_unconfirmed",
			"a replica of Redis has not confirmed this write, so it may or may not be kept; send it again shortly")
	case overQuota.MatchString(cause.Error()):
		named = fault.New(fault.Unavailable, "redis_over_quota",
			"the Redis service says that a quota is used up; raise it with your provider")
	case scriptRefused.MatchString(cause.Error()):
		named = ErrScriptsRefused
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, cause)
	}
	return fmt.Errorf("%w (%w)", named, cause)
}
