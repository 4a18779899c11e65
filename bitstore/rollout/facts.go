package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// userState is all that is known of a user in one evaluation.
type userState struct {
	user    string
	context string     // a JSON object, or ""
	facts   *userFacts // nil when they cannot be read
	config  *config.Config
	now     time.Time
}

// userFacts is what a flag can ask the store about a user.
type userFacts struct {
	streaks    map[string]int // by FlagSettings.StreakProgram
	audiences  []string
	properties map[string]string
}

func (s *userState) inContext(attribute string) (text string, found bool) {
	if attribute == "targetingKey" {
		return s.user, s.user != ""
	}
	if value := gjson.Get(s.context, gjson.Escape(attribute)); value.Type != gjson.Null {
		return value.String(), true
	}
	if attribute == currentTime {
		return s.now.Format(time.RFC3339Nano), true
	}
	return "", false
}

func (s *userState) attribute(name string) (text string, found bool) {
	text, found = s.inContext(name)
	if !found && s.facts != nil {
		text, found = s.facts.properties[name]
	}
	return text, found
}

func (s *userState) meets(c Condition) (holds, isKnown bool) {
	if c.Op == audienceOp {
		if s.facts == nil {
			return false, false
		}
		isMember := slices.ContainsFunc(c.Values, func(id string) bool { return slices.Contains(s.facts.audiences, id) })
		return isMember != c.Negate, true
	}
	if value := gjson.Get(s.context, gjson.Escape(c.Attribute)); value.Type == gjson.JSON && c.Attribute != "targetingKey" {
		return c.fitsAnyOf(value) != c.Negate, true
	}
	text, found := s.attribute(c.Attribute)
	if !found && s.facts == nil && (c.Attribute == "targetingKey" || events.PropertySection.Has(s.config, c.Attribute)) {
		return false, false
	}
	return (found && c.fits(text)) != c.Negate, true
}

// factList is what some flags ask the store about a user.
type factList struct {
	programs, audiences []string
	properties          []events.StoredProperty
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (l *factList) add(f *FlagSettings, s *userState) {
	if !f.Enabled {
		return
	}
	if f.MinStreak > 0 {
		l.programs = appendNew(l.programs, f.StreakProgram)
	}
	for _, id := range append(f.audiences(), f.Audience) {
		if id != "" {
			l.audiences = appendNew(l.audiences, id)
		}
	}
	for c := range f.conditions {
		if p, isDeclared := events.PropertySection.Get(s.config, c.Attribute); isDeclared {
			if _, isGiven := s.inContext(c.Attribute); !isGiven {
				l.properties = appendNew(l.properties, p)
			}
		}
	}
}

// forVisitors keeps what an app could say of anyone. As anyone may make a link, it must not open a flag that the user has earned.
func (l factList) forVisitors() factList {
	return factList{properties: slices.DeleteFunc(l.properties, func(p events.StoredProperty) bool { return !p.FromApps })}
}

func (l factList) isEmpty() bool { return len(l.programs)+len(l.audiences)+len(l.properties) == 0 }

func (l factList) queue(ctx context.Context, p redis.Pipeliner, c *config.Config, sh *keyspace.Shard, user string) *redis.Cmd {
	keys := []string{directory.IDs(sh, user)}
	args := []any{user, len(l.properties)}
	for _, program := range l.programs {
		keys = append(keys, member.Records.In(sh, cmp.Or(program, streak.DefaultProgram)))
		args = append(args, program)
	}
	for _, property := range l.properties {
		keys = append(keys, property.Keys(sh)...)
	}
	for _, id := range l.audiences {
		keys = append(keys, membersOf(c, id).Keys(sh, id)...)
	}
	return userFactsScript.Queue(ctx, p, keys, args...)
}

// aliasIn returns what the script has found in place of an offset, if it has run.
func aliasIn(reply *redis.Cmd) directory.Alias {
	if reply == nil {
		return directory.Alias{}
	}
	text, _ := reply.Val().(string)
	return directory.ParseAlias(text)
}

func (f *Flags) parseFacts(ctx context.Context, l factList, reply *redis.Cmd, s *userState) (_ *userFacts, err error) {
	facts := &userFacts{}
	if reply == nil {
		return facts, nil
	}
	texts, _ := reply.StringSlice()
	if len(texts) == 0 {
		return facts, nil
	}
	facts.streaks = make(map[string]int, len(l.programs))
	facts.properties = make(map[string]string, len(l.properties))
	for _, program := range l.programs {
		facts.streaks[program] = member.ParseRecord(texts[0]).Streak(streak.MomentOf(s.now))
		texts = texts[1:]
	}
	for _, p := range l.properties {
		if code := events.CodeOf(texts[0], texts[1]); code != 0 {
			facts.properties[p.Name], err = f.selector.Values.Text(ctx, s.config, p, code)
			if err != nil {
				return nil, err
			}
		}
		texts = texts[2:]
	}
	for i, id := range l.audiences {
		if texts[i] == "1" {
			facts.audiences = append(facts.audiences, id)
		}
	}
	return facts, nil
}
