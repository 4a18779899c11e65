// Package prizepages serves the catalogue of prizes, their codes and their winners.
package prizepages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/prize"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/internal/importer"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views/prizeui"
	"github.com/punchcard-app/punchcard/views/ui"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/prizes", access.Viewer, p.prizes),
		site.Post("/prizes", access.Operator, p.add),
		site.Get("/prizes/one", access.Viewer, p.prize),
		site.Post("/prizes/save", access.Operator, p.save),
		site.Post("/prizes/codes", access.Operator, p.addCodes),
		site.Post("/prizes/codes/remove", access.Operator, p.removeCodes),
		site.Post("/prizes/sent", access.Operator, p.markSent),
		site.Post("/prizes/delete", access.Operator, p.delete),
	}
}

func (p *pages) prizes(c echo.Context) error {
	levels, err := p.Store.Prizes.List(site.Ctx(c))
	if err != nil {
		return err
	}
	programs, err := p.Store.Programs.List(site.Ctx(c))
	var unlisted []string
	for _, program := range programs {
		for _, key := range program.PrizeKeys() {
			isListed := slices.ContainsFunc(levels, func(l prize.Level) bool { return l.Key == key })
			if !isListed && !program.HasEnded(p.Store.Today()) && !slices.Contains(unlisted, key) {
				unlisted = append(unlisted, key)
			}
		}
	}
	return p.Show(c, prizeui.Prizes(levels, unlisted), err)
}

func (p *pages) prize(c echo.Context) error { return p.prizeWith(c, nil) }

// prizeWith shows a draft in place of the saved settings, if there is one.
func (p *pages) prizeWith(c echo.Context, draft *prize.Prize) (err error) {
	ctx, key := site.Ctx(c), c.QueryParam("key")
	var d prizeui.PrizeData
	d.Level, err = p.Store.Prizes.Get(ctx, key)
	if err != nil {
		return err
	}
	if site.WantsCSV(c) {
		return site.Download(c, "winners "+key, tables.Winners(ctx, p.Store.Prizes, key, ui.May(p.PageContext(c), access.Operator)))
	}
	d.Draft = *cmp.Or(draft, &d.Prize)
	d.Page, err = site.PageOf(c)
	if err != nil {
		return err
	}
	d.Lookup.Programs, err = p.Store.Programs.List(ctx)
	if err != nil {
		return err
	}
	d.Winners, d.Given, err = p.Store.Prizes.Winners(ctx, key, d.Page)
	return p.Show(c, prizeui.Prize(d), err)
}

func readPrize(c echo.Context, p prize.Prize) (_ prize.Prize, err error) {
	p.Name = strings.TrimSpace(c.FormValue("name"))
	p.ChineseName = strings.TrimSpace(c.FormValue("name_zh"))
	p.Stock = new(0)
	for _, field := range []struct {
		name  string
		value *int
	}{{"stock", p.Stock}, {"daily_stock", &p.DailyStock}, {"else_points", &p.ElsePoints}, {"low_at", &p.LowAt}} {
		*field.value, err = params.Int(field.name, strings.TrimSpace(c.FormValue(field.name)))
		if err != nil {
			return p, err
		}
	}
	if strings.TrimSpace(c.FormValue("stock")) == "" {
		p.Stock = nil
	}
	return p, nil
}

func (p *pages) add(c echo.Context) error {
	key := strings.TrimSpace(c.FormValue("key"))
	err := p.Store.Prizes.Update(site.Ctx(c), key, func(current *prize.Prize, exists bool) (err error) {
		if exists {
			return fault.Input("key", "prize_key_in_use", "a prize with the key %q exists already; choose another key", key)
		}
		*current, err = readPrize(c, *current)
		return err
	})
	return p.Finish(c, err, p.prizes, prizeui.Link(key), site.Say(c, "Added the prize."))
}

func mergePrize(changes *merge.Changes, seen, mine, theirs prize.Prize) prize.Prize {
	merged := theirs
	merged.Name = merge.Value(changes, "name", seen.Name, mine.Name, theirs.Name)
	merged.ChineseName = merge.Value(changes, "name_zh", seen.ChineseName, mine.ChineseName, theirs.ChineseName)
	merged.DailyStock = merge.Value(changes, "daily_stock", seen.DailyStock, mine.DailyStock, theirs.DailyStock)
	merged.ElsePoints = merge.Value(changes, "else_points", seen.ElsePoints, mine.ElsePoints, theirs.ElsePoints)
	merged.LowAt = merge.Value(changes, "low_at", seen.LowAt, mine.LowAt, theirs.LowAt)
	stock := prizeui.StockText(mine.Stock)
	if merge.Value(changes, "stock", prizeui.StockText(seen.Stock), stock, prizeui.StockText(theirs.Stock)) == stock {
		merged.Stock = mine.Stock
	}
	return merged
}

func (p *pages) save(c echo.Context) error {
	key := c.QueryParam("key")
	if _, err := p.Store.Prizes.Get(site.Ctx(c), key); err != nil { // it may have been deleted while the page was open
		return err
	}
	return site.MergedForm[prize.Prize]{
		Read:  readPrize,
		Merge: mergePrize,
		Update: func(change func(*prize.Prize)) error {
			return p.Store.Prizes.Update(site.Ctx(c), key, func(current *prize.Prize, _ bool) error {
				change(current)
				return nil
			})
		},
		Page:    p.prizeWith,
		Next:    prizeui.Link(key),
		Message: site.Say(c, "Saved the prize."),
	}.Save(p.Pages, c)
}

func readCodes(c echo.Context) ([]string, error) {
	codes, err := importer.ReadCodes(strings.NewReader(c.FormValue("codes")))
	if err != nil {
		return nil, fault.OnField("codes", err)
	}
	file, _, missing := c.Request().FormFile("file")
	if missing != nil {
		return codes, nil // the file is optional
	}
	defer file.Close()
	listed, err := importer.ReadCodes(file)
	return append(codes, listed...), fault.OnField("file", err)
}

func (p *pages) addCodes(c echo.Context) error {
	key := c.QueryParam("key")
	codes, err := readCodes(c)
	if err != nil {
		return p.Finish(c, err, p.prize, "", "")
	}
	done, err := p.Store.Prizes.AddCodes(site.Ctx(c), key, codes)
	message := site.Language(c).Sentences(site.Say(c, "Added %d {code|codes}.", done.Added),
		ui.Either(done.Repeated > 0, site.Say(c, "%d {was|were} there already, won before, or given twice.", done.Repeated), ""))
	return p.Finish(c, err, p.prize, prizeui.Link(key), message)
}

func (p *pages) removeCodes(c echo.Context) error {
	key := c.QueryParam("key")
	if !site.Confirmed(c) {
		effect := site.Say(c, "Nobody can win the prize until you add others. Winners keep their codes.")
		return p.Show(c, ui.Confirm(site.Say(c, "Remove the codes that are left?"), effect, "Remove the codes", prizeui.Link(key)), nil)
	}
	removed, err := p.Store.Prizes.RemoveCodes(site.Ctx(c), key)
	return p.Finish(c, err, p.prize, prizeui.Link(key), site.Say(c, "Removed %d {code|codes}.", removed))
}

func (p *pages) markSent(c echo.Context) error {
	key, win, sent := c.QueryParam("key"), c.FormValue("win"), c.FormValue("sent")
	back := ui.Link("/prizes/one", "key", key, "offset", c.QueryParam("offset"))
	if p.MayBeDoubleTap(c, win+sent) {
		p.Warn(c, site.Say(c, "You marked a prize a moment ago, and that worked. This may have been a double tap, so it did nothing."))
		return p.Finish(c, nil, p.prize, back, "")
	}
	err := p.Store.Prizes.MarkSent(site.Ctx(c), key, win, sent == "true")
	p.NoteTap(c, win+sent)
	return p.Finish(c, err, p.prize, back, "")
}

func (p *pages) delete(c echo.Context) error {
	level, err := p.Store.Prizes.Get(site.Ctx(c), c.QueryParam("key"))
	if err != nil {
		return err
	}
	if !site.Confirmed(c) {
		effect := site.Say(c, "This removes its list of %d {winner|winners} and its %d {code|codes}. "+
			"Winners can no longer see their codes.", level.Given, level.Codes)
		return p.Show(c, ui.Confirm(site.Say(c, "Delete “%s”?", level.Name), effect, "Delete the prize", prizeui.Link(level.Key)), nil)
	}
	return p.Finish(c, p.Store.Prizes.Delete(site.Ctx(c), level.Key), p.prize, "/prizes", site.Say(c, "Deleted “%s”.", level.Name))
}
