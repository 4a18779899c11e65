package ui

import (
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/words"
)

func Language(ctx context.Context) *words.Language { return ShellOf(ctx).Language }

func Say(ctx context.Context, m words.Message, args ...any) string {
	return Language(ctx).Say(m, args...)
}

func Sentence(ctx context.Context, err error) string { return Language(ctx).Error(err) }

// Among translates a name that the store has in English, if it is one of the known ones.
func Among(ctx context.Context, known []words.Message, name string) string {
	for _, m := range known {
		if string(m) == name {
			return Say(ctx, m)
		}
	}
	return name
}

// Rich shows a message with its links and emphasis. It is no template, as those put spaces between the parts.
func Rich(m words.Message, args ...any) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		var html strings.Builder
		for _, part := range Language(ctx).Parts(m, args...) {
			text := templ.EscapeString(part.Text)
			switch {
			case part.Href != "":
				text = `<a href="` + templ.EscapeString(string(templ.URL(string(part.Href)))) + `"><bdi>` + text + "</bdi></a>"
			case part.Code:
				text = "<code>" + text + "</code>"
			case part.Strong:
				text = "<strong>" + text + "</strong>"
			}
			html.WriteString(text)
		}
		_, err := io.WriteString(w, html.String())
		return err
	})
}

// AdminLink is plain text for those who may not follow it.
func AdminLink(ctx context.Context, path words.Href) words.Href {
	return Either(May(ctx, access.Admin), path, "")
}
