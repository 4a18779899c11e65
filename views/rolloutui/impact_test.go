package rolloutui

import (
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/words"
	"github.com/punchcard-app/punchcard/views/ui"
)

func TestTheImpactAgreesWithItsShares(t *testing.T) {
	c := rollout.Comparison{ // 10.04% is shown as 10.0%, and 5.06% as 5.1%
		Day: 1, On: rollout.Group{Users: 10_000, Did: 1004}, Off: rollout.Group{Users: 10_000, Did: 506}, Difference: 0.0498,
		Verdict: rollout.Higher,
	}
	ctx := ui.WithShell(t.Context(), &ui.Shell{Language: words.English})
	if got := verdictText(ctx, "active", c); !strings.Contains(got, " 4.9 points higher") {
		t.Error(got)
	}
}
