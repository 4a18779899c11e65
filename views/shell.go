// Package views renders the dashboard's pages. It serves the punchcard program, and is not a library.
package views

import (
	"context"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/words"
)

// Shell is what every page knows about its request.
type Shell struct {
	Account    bitstore.Account // zero before signing in
	Language   *words.Language
	Demo       bool
	DemoScreen string // the address of its check-in page
	URL        *url.URL
	Origin     string // such as http://127.0.0.1:8080, for commands to paste
	Now        time.Time
	Notices
	// Token is new for each page, and Page is the address that its forms lead back to.
	Token, Page string
	AnswersForm bool
	// Form is what was typed, and Problem why it was refused.
	Form    url.Values
	Problem *bitstore.Error

	problemShown bool
}

// Notices are what a page says about the form that led to it.
type Notices struct {
	Flash   string // what was done
	Warning string // what needs a look
}

// OnceField is the name under which a form sends its page's token and address.
const OnceField = "once"

type shellKey struct{}

// WithShell returns the context to render a page with.
func WithShell(ctx context.Context, shell *Shell) context.Context {
	return context.WithValue(ctx, shellKey{}, shell)
}

func shell(ctx context.Context) *Shell { return ctx.Value(shellKey{}).(*Shell) }

func may(ctx context.Context, role bitstore.Role) bool { return shell(ctx).Account.Role.Includes(role) }

func today(ctx context.Context) bitstore.Day { return bitstore.DayOf(shell(ctx).Now) }

func zone(ctx context.Context) string { return shell(ctx).Now.Location().String() }

// typed returns what the refused form held in a field, or else its usual value.
func typed(ctx context.Context, name, usual string) string {
	if form := shell(ctx).Form; form.Has(name) {
		return form.Get(name)
	}
	return usual
}

// sentRow reports whether the form that was sent is the one whose hidden field has this value.
func sentRow(ctx context.Context, field, value string) bool {
	form := shell(ctx).Form
	return form.Has(field) && form.Get(field) == value
}

// problemWith returns the message to show beside a field, if the problem is with that one.
func problemWith(ctx context.Context, name string) string {
	s := shell(ctx)
	if s.Problem == nil || s.Problem.Field != name {
		return ""
	}
	s.problemShown = true
	return sentence(ctx, s.Problem)
}

// render renders a page's body ahead of its frame, which has to know whether a field showed the problem.
func render(ctx context.Context, body templ.Component) templ.Component {
	var html strings.Builder
	err := body.Render(ctx, &html)
	return templ.Raw(html.String(), err)
}

// page frames its children with the sidebar, or centres them for someone who has not signed in.
func page(title, lead string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		children := templ.GetChildren(ctx)
		ctx = templ.ClearChildren(ctx)
		return frame(title, lead, render(ctx, children)).Render(ctx, w)
	})
}
