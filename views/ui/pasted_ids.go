package ui

import (
	"context"

	"github.com/punchcard-app/punchcard/internal/words"
)

const IDsHint words.Message = "One per line, or separated by commas."

// some quotes the first few of a list.
func some(ctx context.Context, items []string) string {
	const shown = 10
	text := Language(ctx).List(Mapped(items[:min(len(items), shown)], func(item string) string { return "“" + item + "”" })...)
	return Either(len(items) > shown, Say(ctx, "%s and %d more", text, len(items)-shown), text)
}

// NeverSeen says which IDs belong to no known user, as they may be mistyped. It returns "" for none.
func NeverSeen(ctx context.Context, ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return Say(ctx, "%d {ID has|IDs have} never been seen: %s.", len(ids), some(ctx, ids))
}
