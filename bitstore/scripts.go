package bitstore

import (
	"context"
	"embed"
	"regexp"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
)

//go:embed lua
var luaFiles embed.FS

var includeLine = regexp.MustCompile(`(?m)^ *--#include \S+$`)

// script loads lua/name.lua, with each "--#include file" line replaced by that file.
func script(name string) *conn.Script {
	return conn.NewScript(includeLine.ReplaceAllStringFunc(luaFile(name+".lua"), func(line string) string {
		return luaFile(strings.Fields(line)[1])
	}))
}

func luaFile(name string) string {
	source, err := luaFiles.ReadFile("lua/" + name)
	if err != nil {
		panic(err)
	}
	return string(source)
}

// call is one run of a script.
type call struct {
	script *conn.Script
	keys   []string
	args   []any
}

// callsATrip keeps a pipeline short enough for check-ins to get their turn between two of them.
const callsATrip = 64

// runAll runs calls whose results do not matter, in no particular order.
func (s *Store) runAll(ctx context.Context, calls []call) error {
	for chunk := range slices.Chunk(calls, callsATrip) {
		err := s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, c := range chunk {
				c.script.Queue(ctx, p, c.keys, c.args...)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
