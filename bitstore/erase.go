package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

var (
	eraseUserScript = script("erase_user")
	eraseDaysScript = script("erase_days")
)

// Erase removes a user: their ID, bits, record, notes and waiting rewards, and their name from flags' lists
// and from the audit log. Counts, boards and reports follow. Only a digest of the ID stays, so that a write
// which waited out an outage cannot bring them back. The ID may be used again, as a new user.
//
// It goes on if ctx is cancelled. If it fails part of the way, calling it again does the rest.
func (u *Users) Erase(ctx context.Context, id string) error {
	if err := checkUser(id); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	sh, hash := u.s.shardOf(id), digest(id)
	k := sh.keys
	// The record is not left blank, so that an amendment which read it before cannot commit.
	tombstone := parseRecord("")
	tombstone.token = newToken()
	pending, err := u.s.db.Run(ctx, eraseUserScript, []string{
		k.ids(id), k.names(), k.records(), k.changes(), k.board(CurrentStreak), k.board(LongestStreak), k.board(DaysThisMonth), k.erased(), k.erasing(),
	}, id, hash, u.s.Now().UnixMilli(), tombstone.bytes()).Text()
	if err != nil {
		return err
	}
	c, err := u.s.freshConfig(ctx)
	if err != nil {
		return err
	}
	lists := func(flag Flag) bool { return listed(flag.Allow, id) || listed(flag.Deny, id) }
	if pending == "" && !slices.ContainsFunc(slices.Collect(maps.Values(c.flags)), lists) {
		return fail(NotFound, "user %q has never been seen", id)
	}
	for text := range strings.FieldsSeq(pending) {
		offset, _ := strconv.Atoi(text) // the script wrote it
		if err := sh.clearOffset(ctx, offset); err != nil {
			return err
		}
	}
	for _, forget := range []func(context.Context, string) error{sh.dropGrants, u.s.Flags.unlist, u.s.Audit.forget} {
		if err := forget(ctx, id); err != nil {
			return err
		}
	}
	u.s.Audit.record(ctx, AuditEntry{Action: "user.erase", Subject: "SHA-256 " + hash[:16] + "…", Before: "stored", After: "erased"})
	return u.s.db.Pipe(ctx, func(p redis.Pipeliner) { p.HDel(ctx, k.erasing(), hash) })
}

func (sh *shard) clearOffset(ctx context.Context, offset int) error {
	c, err := sh.s.freshConfig(ctx)
	if err != nil {
		return err
	}
	indexes, err := sh.indexes(ctx, c.allSeries())
	if err != nil {
		return err
	}
	var calls []call
	for s, ix := range indexes {
		// There is one call even without days, for the first day that outlives them.
		for chunk := range slices.Chunk(append(ix.tallies, tally{}), 400) {
			keys, args := []string{sh.keys.tallies(s), sh.keys.firsts(s)}, []any{offset, newToken()}
			for _, t := range chunk {
				keys, args = append(keys, sh.keys.bits(s, t.day)), append(args, int(t.day))
			}
			calls = append(calls, call{eraseDaysScript, keys, args})
		}
	}
	for keys := range slices.Chunk(sh.plainBitmaps(c), 400) {
		calls = append(calls, call{clearBitsScript, keys, []any{offset}})
	}
	if err := cmp.Or(sh.s.runAll(ctx, calls), sh.erasePast(ctx, offset)); err != nil {
		return err
	}
	return sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, t := range indexes[checkinSeries].tallies {
			p.HDel(ctx, sh.keys.notes(t.day), strconv.Itoa(offset))
		}
	})
}

func (sh *shard) dropGrants(ctx context.Context, user string) error {
	return eachEntry(ctx, sh.s.db, sh.keys.outbox(), func(entries []redis.XMessage) error {
		return sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, entry := range entries {
				if entry.Values["user"] == user {
					sh.keys.forgetGrant(ctx, p, entry.ID)
				}
			}
		})
	})
}

// unlist takes a user off every list of every revision. That is no change of settings, and adds no revision.
func (f *Flags) unlist(ctx context.Context, user string) error {
	without := func(flag Flag) Flag {
		flag = flag.clone()
		isUser := func(id string) bool { return id == user }
		flag.Allow, flag.Deny = slices.DeleteFunc(flag.Allow, isUser), slices.DeleteFunc(flag.Deny, isUser)
		return flag
	}
	err := f.s.configure(ctx, func(c *config, e *edit) error {
		for key, flag := range c.flags {
			if listed(flag.Allow, user) || listed(flag.Deny, user) {
				put(e, flagSection, key, without(flag))
			}
		}
		return nil
	})
	for key := range f.s.config.Load().flags {
		if err == nil {
			err = rewriteLog(ctx, f.s, f.s.meta.flagHistory(key), without)
		}
	}
	return err
}

// forget keeps the entries about a user, without the ID.
func (a *Audit) forget(ctx context.Context, user string) error {
	unlist := func(fields string) string {
		lines := strings.Split(fields, "\n")
		for i, line := range lines {
			name, value, _ := strings.Cut(line, ": ")
			if users, _ := decode[[]string](value); (name == "allow" || name == "deny") && slices.Contains(users, user) {
				users[slices.Index(users, user)] = "(erased)"
				lines[i] = name + ": " + encode(users)
			}
		}
		return strings.Join(lines, "\n")
	}
	return rewriteLog(ctx, a.s, a.s.meta.audit(), func(e AuditEntry) AuditEntry {
		if e.User == user {
			e.User, e.Subject, e.Reason = "", strings.TrimSpace("(an erased user) "+e.Subject), ""
		}
		e.Before, e.After = unlist(e.Before), unlist(e.After)
		return e
	})
}

// rewriteLog replaces the entries of a log that change makes different.
func rewriteLog[T any](ctx context.Context, s *Store, key string, change func(T) T) error {
	return eachScored(ctx, s.db, key, func(entries []redis.Z) error {
		return s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, z := range entries {
				if entry, err := decode[T](z.Member.(string)); err == nil && encode(change(entry)) != encode(entry) {
					p.ZAdd(ctx, key, redis.Z{Score: z.Score, Member: encode(change(entry))})
					p.ZRem(ctx, key, z.Member)
				}
			}
		})
	})
}
