package bitstore

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/redis/go-redis/v9"
)

// SetDriverLogger sends the Redis driver's messages to log, at debug level, instead of to standard error.
// It affects every go-redis client in the process.
func SetDriverLogger(log *slog.Logger) { redis.SetLogger(driverLogger{log}) }

type driverLogger struct{ log *slog.Logger }

func (l driverLogger) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, "redis driver", "message", fmt.Sprintf(format, args...))
}
