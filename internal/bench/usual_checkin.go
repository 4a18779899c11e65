package bench

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
)

// usualScript is the check-in that a careful engineer would write: one round trip, and atomic.
var usualScript = redis.NewScript(`
local month, stats, board = unpack(KEYS)
local day_of_month, day, user = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local last, streak = unpack(redis.call('HMGET', stats, 'last', 'streak'))
if redis.call('SETBIT', month, day_of_month, 1) == 1 then return tonumber(streak) end
streak = tonumber(last) == day - 1 and streak + 1 or 1
redis.call('HSET', stats, 'last', ARGV[2], 'streak', streak)
redis.call('ZADD', board, streak, user)
return streak`)

func (l *lab) usualCheckIn(ctx context.Context, user string) (streak int, err error) {
	now := l.now()
	keys := []string{"sign:" + user + ":" + now.Format("200601"), "stats:" + user, "board"}
	return usualScript.Run(ctx, l.redis, keys, now.Day()-1, int(civil.DayOf(now)), user).Int()
}

func (l *lab) usualCheckInServer() http.Handler {
	e := echo.New()
	e.POST("/api/v1/users/:id/checkins", func(c echo.Context) error {
		streak, err := l.usualCheckIn(c.Request().Context(), c.Param("id"))
		if err != nil {
			return err
		}
		return c.JSON(http.StatusCreated, map[string]int{"streak": streak})
	})
	return e
}
