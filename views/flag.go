package views

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/views/internal/charts"
)

// FlagData is all that a flag's page shows.
type FlagData struct {
	bitstore.Flag
	Catalog Catalog
	Preview *bitstore.Preview
	Why     []bitstore.Decision // of the user who was asked about
	Served  []bitstore.Served
	Impact  bitstore.Impact
	Page    bitstore.Page
	History []bitstore.Flag
}

func (d FlagData) path() string { return "/flags/" + d.Key }

func (c Catalog) snapshotOptions() []option {
	c.Audiences = slices.DeleteFunc(slices.Clone(c.Audiences), func(a bitstore.Audience) bool { return !a.Snapshot })
	return c.audienceOptions("Everyone")
}

func (d FlagData) stretchOptions(ctx context.Context) (options []option) {
	for _, s := range d.Impact.Stretches {
		options = append(options, option{fmt.Sprint(s.Revision), decimal(s.Percent) + "% from " + moment(ctx, s.Began)})
	}
	return options
}

func (c Catalog) flagSummary(f bitstore.Flag) string {
	parts := []string{either(f.Enabled, "On", "Off"), decimal(f.Percent) + "%"}
	for _, part := range []struct {
		applies bool
		text    string
	}{
		{f.Archived, "archived"}, {f.Audience != "", "within “" + c.audienceName(f.Audience) + "”"},
		{f.MinStreak > 0, "a streak of " + number(f.MinStreak) + " or more"},
		{len(f.Allow) > 0, number(len(f.Allow)) + " allowed"}, {len(f.Deny) > 0, number(len(f.Deny)) + " denied"},
	} {
		if part.applies {
			parts = append(parts, part.text)
		}
	}
	return strings.Join(parts, ", ")
}

func reasonText(d bitstore.Decision) string {
	switch d.Reason {
	case bitstore.ReasonDisabled:
		return "The flag is switched off."
	case bitstore.ReasonDenied:
		return "They are on the deny list."
	case bitstore.ReasonAllowed:
		return "They are on the allow list."
	case bitstore.ReasonAudience:
		return "They are not in the flag's audience."
	case bitstore.ReasonStreak:
		return "Their current streak is below the flag's minimum."
	case bitstore.ReasonUnavailable:
		return "This cannot be told while Redis is unavailable."
	default:
		return "Their place in the rollout is " + decimal(d.Position) + ", which is " + either(d.On, "", "not ") + "below the percentage."
	}
}

func points(share float64) string { return fmt.Sprintf("%+.1f", share*100) }

func groupShare(g bitstore.Group) string {
	return either(g.Users == 0, "–", percent(float64(g.Did)/float64(max(g.Users, 1))))
}

// verdictText says in one plain sentence what a comparison shows.
func verdictText(event string, c bitstore.Comparison) string {
	outcome := fmt.Sprintf("%s on day %d", didPhrase(event), c.Day)
	switch c.Verdict {
	case bitstore.Higher, bitstore.Lower:
		return fmt.Sprintf("With the flag, %s users %s: %.1f points %s.", either(c.Difference > 0, "more", "fewer"), outcome, math.Abs(c.Difference*100), c.Verdict)
	case bitstore.NoDifference:
		return "There is no clear difference in how many users " + outcome + "."
	default:
		return "It is too early to tell whether more or fewer users " + outcome + "."
	}
}

func servedChart(key string, days []bitstore.Served) charts.Chart {
	c := plot("Users served each day", "Day", []string{"On", "Off"}, days, func(_ int, s bitstore.Served) (string, []charts.Point) {
		rule := func(on bool) bitstore.Rule {
			return bitstore.Rule{Op: bitstore.OpExposed, Name: key, On: on, From: s.Date, To: s.Date}
		}
		return s.Date.String(), []charts.Point{users(s.On, rule(true)), users(s.Off, rule(false))}
	})
	c.Bars = true
	return c
}
