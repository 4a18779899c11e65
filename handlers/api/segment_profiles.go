package api

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
)

// segmentProfile has the declared properties among a message's traits and context. A value that is no text is noted as a drop.
func (s *server) segmentProfile(raw []byte, user string, isIdentify bool) activity.Profile {
	profile := activity.Profile{User: user, Values: map[string]string{}}
	declared := s.store.Properties.Declared()
	if len(declared) == 0 {
		return profile
	}
	context := gjson.GetBytes(raw, "context")
	traits := []map[string]gjson.Result{nil, context.Get("traits").Map()}
	if isIdentify {
		traits[0] = gjson.GetBytes(raw, "traits").Map()
	}
	for _, p := range declared {
		inContext := context
		for key := range strings.SplitSeq(strings.TrimPrefix(p.Context, "context."), ".") {
			inContext = inContext.Get(gjson.Escape(key))
		}
		values := []gjson.Result{traits[0][p.Name], traits[1][p.Name], inContext}
		if at := slices.IndexFunc(values, func(v gjson.Result) bool { return strings.TrimSpace(v.String()) != "" }); at >= 0 && values[at].Type == gjson.JSON {
			s.store.Drops.Note(upkeep.DroppedPropertyValue, 1, p.Name)
		} else if at >= 0 {
			profile.Values[p.Name] = values[at].String()
		}
	}
	return profile
}

// inOrder sorts a batch by time, as that decides which value is the first and which the latest.
func inOrder(batch []activity.Profile) []activity.Profile {
	slices.SortStableFunc(batch, func(a, b activity.Profile) int { return a.Time.Compare(b.Time) })
	return batch
}
