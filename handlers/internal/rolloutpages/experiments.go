package rolloutpages

import (
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/rolloutui"
)

// impactQuery reads a phase, which is a revision and perhaps a rule: "7" or "7.2". A part that cannot be read is 0.
func impactQuery(c echo.Context) (rollout.ImpactQuery, error) {
	revisionText, ruleText, _ := strings.Cut(c.QueryParam("stretch"), ".")
	revision, revisionErr := params.Int("stretch", revisionText)
	rule, ruleErr := params.Int("stretch", ruleText)
	q := rollout.ImpactQuery{Flag: c.Param("key"), Event: c.QueryParam("event"), Phase: revision, Rule: rule}
	if revisionErr != nil {
		return q, revisionErr
	}
	return q, ruleErr
}

func (p *pages) experiment(c echo.Context) (err error) {
	var d rolloutui.ExperimentData
	d.Flag, err = p.Store.Flags.Get(site.Ctx(c), c.Param("key"))
	if err != nil {
		return err
	}
	d.Lookup, err = p.Lookup(c)
	if err != nil {
		return err
	}
	q, unreadable := impactQuery(c)
	d.Experiment, err = p.Store.Flags.Experiment(site.Ctx(c), rollout.ExperimentQuery{ImpactQuery: q, By: c.QueryParam("by")})
	if unreadable != nil { // the page still shows what the rest of the query gives
		err = unreadable
	}
	if err != nil || !site.WantsCSV(c) {
		return p.Show(c, rolloutui.Experiment(d), site.NoteIfFixable(c, err))
	}
	return site.Download(c, q.Flag, tables.Experiment(d.Experiment))
}

// forecast answers the form on the list of flags, if it was sent.
func (p *pages) forecast(c echo.Context) (*rollout.Forecast, error) {
	if !c.QueryParams().Has("effect") {
		return nil, nil
	}
	percent, err := readPercent(c.QueryParam("share"))
	if err != nil {
		return nil, fault.OnField("share", err)
	}
	effect, err := readPercent(c.QueryParam("effect"))
	if err != nil {
		return nil, fault.OnField("effect", err)
	}
	variants, err := params.Int("variants", c.QueryParam("variants"))
	if err != nil {
		return nil, err
	}
	q := rollout.PlanQuery{Event: c.QueryParam("event"), Percent: percent, Effect: effect, Variants: variants}
	found, err := p.Store.Flags.Forecast(site.Ctx(c), q)
	if err != nil {
		return nil, err
	}
	return &found, nil
}
