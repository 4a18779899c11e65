package site

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/views/reportui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *Pages) MemberPage(c echo.Context, rule rule.Rule, program string) (m ui.MemberPage, err error) {
	if m.Page, err = PageOf(c); err != nil {
		return m, err
	}
	selection, err := p.Store.Audiences.Select(Ctx(c), rule)
	if err != nil {
		return m, err
	}
	m.Rule, m.Size, m.Program = rule, selection.Size(), program
	m.Users, err = selection.In(program).Page(Ctx(c), m.Page)
	return m, err
}

func (p *Pages) Lookup(c echo.Context) (lookup ui.Lookup, err error) {
	err = Gather(
		func() (err error) { lookup.Events, err = p.Store.Activity.Names(Ctx(c)); return },
		func() (err error) { lookup.Programs, err = p.Store.Programs.List(Ctx(c)); return },
		func() (err error) { lookup.Properties, err = p.Store.Properties.List(Ctx(c)); return },
		func() (err error) { lookup.Marks, err = p.Store.Marks.Names(Ctx(c)); return },
		func() (err error) { lookup.Audiences, err = p.Store.Audiences.List(Ctx(c)); return },
	)
	return lookup, err
}

// Happenings returns what may explain a bend in a chart of some days.
func (p *Pages) Happenings(c echo.Context, from, to civil.Day) (h reportui.Happenings, err error) {
	h.Last = to
	if h.Programs, err = p.Store.Programs.List(Ctx(c)); err == nil {
		h.Flags, err = p.Store.Flags.ChangesIn(Ctx(c), civil.Run{Start: from, End: to})
	}
	return h, err
}
