package api

import (
	"strings"

	"github.com/punchcard-app/punchcard/internal/bodies"
	"github.com/punchcard-app/punchcard/internal/browsers"
)

const maxBodyBytes = 8 << 20

// bodyLimit fits the largest request that a route takes, with every character escaped.
func bodyLimit(method, route string) bodies.Limit {
	path := strings.TrimPrefix(route, basePath)
	switch {
	case browsers.TakesTokens(method, route):
		return bodies.Limit{Bytes: 16 << 10}
	case path == "/audiences":
		return bodies.Limit{Bytes: maxBodyBytes, Values: 1_100_000}
	case path == "/events", path == "/flags/:key", path == "/flags/:key/preview", path == "/members", path == "/members.csv":
		return bodies.Limit{Bytes: maxBodyBytes, Values: 250_000}
	case path == "/calendars", strings.HasSuffix(path, "/among"):
		return bodies.Limit{Bytes: 2 << 20, Values: 10_000}
	}
	return bodies.Limit{Bytes: 256 << 10, Values: 10_000}
}
