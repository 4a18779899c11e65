package site

import (
	"encoding/json"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views/ui"
)

// MergedForm saves settings that a colleague may have changed while the form was open.
// The form's field "seen" has the settings that it was made from.
type MergedForm[T any] struct {
	// Read returns what was typed. A field that the form lacks keeps the value that was seen.
	Read  func(c echo.Context, seen T) (T, error)
	Merge func(changes *merge.Changes, seen, mine, theirs T) T
	// Update lets change edit the saved settings, and saves them.
	Update func(change func(*T)) error
	// Page shows a draft in place of the saved settings, if there is one.
	Page          func(c echo.Context, draft *T) error
	Next, Message string
}

// Save saves both people's changes. If they clash it saves nothing, and shows the form with both.
func (f MergedForm[T]) Save(p *Pages, c echo.Context) error {
	asTyped := func(c echo.Context) error { return f.Page(c, nil) }
	var seen T
	if err := json.Unmarshal([]byte(c.FormValue("seen")), &seen); err != nil {
		return echo.ErrBadRequest
	}
	mine, err := f.Read(c, seen)
	if err != nil {
		return p.Finish(c, err, asTyped, "", "")
	}
	var merged T
	var changes merge.Changes
	err = f.Update(func(saved *T) {
		changes = nil
		merged = f.Merge(&changes, seen, mine, *saved)
		if changes.Clash() == "" {
			*saved = merged
		}
	})
	if err != nil {
		return p.Finish(c, err, asTyped, "", "")
	}
	p.TellOfChanges(c, changes)
	clear(c.Request().Form) // the draft has what was typed
	return p.Finish(c, ClashIn(changes), func(c echo.Context) error { return f.Page(c, &merged) }, f.Next, f.Message)
}

// ClashIn refuses a form that changes what a colleague has changed too.
func ClashIn(changes merge.Changes) error {
	if changes.Clash() == "" {
		return nil
	}
	return fault.New(fault.Stale, "settings_changed",
		"nothing was saved, because someone else changed the same setting while you were editing it")
}

func (p *Pages) TellOfChanges(c echo.Context, changes merge.Changes) {
	p.Warn(c, ui.Colleague{Changes: changes}.Text(p.PageContext(c), ui.Lookup{}))
}
