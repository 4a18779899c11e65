package rolloutpages

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/rolloutui"
)

// impactQuery reads a phase, which is a revision and perhaps a rule: "7" or "7.2".
func impactQuery(c echo.Context) (rollout.ImpactQuery, error) {
	revisionText, ruleText, _ := strings.Cut(c.QueryParam("stretch"), ".")
	revision, revisionErr := params.Int("stretch", revisionText)
	rule, err := params.Int("stretch", ruleText)
	return rollout.ImpactQuery{Flag: c.Param("key"), Event: c.QueryParam("event"), Phase: revision, Rule: rule}, cmp.Or(revisionErr, err)
}

func (p *pages) experiment(c echo.Context) error {
	flags, d := p.Store.Flags, rolloutui.ExperimentData{}
	q, unreadable := impactQuery(c)
	err := site.Gather(
		func() (err error) { d.Flag, err = flags.Get(site.Ctx(c), q.Flag); return },
		func() (err error) { d.Lookup, err = p.Lookup(c); return },
	)
	if err != nil {
		return err
	}
	d.Experiment, err = flags.Experiment(site.Ctx(c), rollout.ExperimentQuery{ImpactQuery: q, By: c.QueryParam("by")})
	err = cmp.Or(unreadable, err)
	if err == nil && site.WantsCSV(c) {
		return site.Download(c, q.Flag, tables.Experiment(d.Experiment))
	}
	return p.Show(c, rolloutui.Experiment(d), site.NoteIfFixable(c, err))
}

// forecast answers the form on the list of flags, if it was sent.
func (p *pages) forecast(c echo.Context) (*rollout.Forecast, error) {
	if !c.QueryParams().Has("effect") {
		return nil, nil
	}
	percent, percentErr := readPercent(c.QueryParam("share"))
	effect, effectErr := readPercent(c.QueryParam("effect"))
	variants, err := params.Int("variants", c.QueryParam("variants"))
	if err = cmp.Or(fault.OnField("share", percentErr), fault.OnField("effect", effectErr), err); err != nil {
		return nil, err
	}
	found, err := p.Store.Flags.Forecast(site.Ctx(c), rollout.PlanQuery{Event: c.QueryParam("event"), Percent: percent, Effect: effect, Variants: variants})
	if err != nil {
		return nil, err
	}
	return &found, nil
}
