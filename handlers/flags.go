package handlers

import (
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) flags(c echo.Context) error {
	var d views.FlagsData
	err := gather(
		func() (err error) { d.Flags, err = p.Store.Flags.List(ctx(c)); return },
		func() (err error) { d.Ramps, err = p.Store.Flags.RampStates(ctx(c)); return },
		func() (err error) { d.Stale, err = p.Store.Flags.Stale(ctx(c)); return },
		func() (err error) { d.Catalog, err = p.catalog(c); return },
		func() (err error) { d.Forecast, err = p.forecast(c); return noteIfFixable(c, err) },
	)
	return p.show(c, views.Flags(d), err)
}

func (p *pages) createFlag(c echo.Context) error {
	flag, _, err := p.Store.Flags.Save(ctx(c), bitstore.FlagChange{
		Key: strings.TrimSpace(c.FormValue("key")), IfRevision: new(0),
		Settings: bitstore.FlagSettings{Enabled: true, Description: c.FormValue("description")},
	})
	return p.finish(c, err, p.flags, "/flags/"+flag.Key, say(c, "Created %s. Nobody gets it yet.", flag.Key))
}

// switchFlag carries no revision: a kill switch has to work whatever else has changed.
func (p *pages) switchFlag(c echo.Context) error {
	d, err := p.editFlag(c, func(s *bitstore.FlagSettings) error {
		s.Enabled = c.FormValue("enabled") == "true"
		return nil
	})
	flag := d.saved
	message := say(c, "%s is off for everyone.", flag.Key)
	if flag.Enabled && len(flag.Rules) > 0 {
		message = say(c, "%s is on, with its rules.", flag.Key)
	} else if flag.Enabled {
		message = say(c, "%s is on, at %v%%.", flag.Key, flag.Percent)
	}
	return p.finish(c, err, p.flags, localPath(c.QueryParam("next")), message)
}

func readPercent(text string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fault.Input("percent", "percent_unreadable", "the percentage must be a number, not %.40q", text)
	}
	return percent, nil
}

func (p *pages) setPercent(c echo.Context) error {
	d, err := p.editFlag(c, func(s *bitstore.FlagSettings) (err error) {
		s.Percent, err = readPercent(c.FormValue("percent"))
		return err
	})
	return p.finish(c, err, p.flags, "/flags", andIfOff(c, say(c, "%s is at %v%%.", d.saved.Key, d.saved.Percent), d.saved))
}

// andIfOff keeps a saved percentage from being taken for a rollout.
func andIfOff(c echo.Context, message string, flag bitstore.Flag) string {
	if flag.Enabled {
		return message
	}
	return language(c).Sentences(message, say(c, "The flag is switched off, so nobody gets it until you switch it on."))
}
